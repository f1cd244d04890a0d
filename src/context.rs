//! A call of `compile` together with the toolchain and the targets that it has chosen.

use std::path::PathBuf;
use std::sync::Arc;

use crate::cache;
use crate::call::Call;
use crate::cargo::manifest::{Identity, Library, Variant};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::ir::Summary;
use crate::formats::target::{Platform, Target};
use crate::runner::Runner;
use crate::settings::Settings;
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::sys::once::Once;

/// What code that serves both vendors may know of a toolchain.
#[derive(Clone)]
pub(crate) struct Tools {
    pub platform: Platform,
    /// Its versions, as manifests and messages give them.
    pub name: String,
    /// Changes when any of its programs does.
    pub identity: Digest,
    /// The folders of the runtime's headers.
    pub include_dirs: Vec<PathBuf>,
    /// The folder of the runtime's library, and of others such as BLAS.
    pub library_dir: PathBuf,
}

/// All that a library was built for. One that has only modules may serve both vendors.
#[derive(Clone, Copy)]
pub(crate) struct BuiltFor<'a> {
    pub targets: &'a [Target],
    pub toolchains: &'a [Tools],
}

/// A call that has code to build, and so a toolchain. Only the code that directs a stage takes this.
pub(crate) struct Context<'a> {
    pub env: &'a Env,
    pub request: &'a Request,
    pub library: &'a Identity,
    pub received: &'a [Library],
    pub settings: Settings,
    pub tools: Tools,
    /// Empty if there is no device code.
    pub targets: Vec<Target>,
    /// The summaries of units, by the names of their blobs. Each is read once.
    pub summaries: Once<Digest, Result<Arc<Summary>>>,
    runner: Runner<'a>,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = Runner<'a>;

    fn deref(&self) -> &Runner<'a> {
        &self.runner
    }
}

impl<'a> Context<'a> {
    pub fn new(call: Call<'a>, tools: Tools, targets: Vec<Target>) -> Result<Self> {
        let Call { env, request, library, received, package, .. } = call;
        let settings =
            Settings::resolve(request, env, package.has_links, package.in_build_script())?;
        let runner = Runner::new(call, &settings, tools.identity);
        Ok(Self {
            env,
            request,
            library,
            received,
            settings,
            tools,
            targets,
            summaries: Once::default(),
            runner,
        })
    }

    pub fn summary(&self, library: &Identity, blob: Digest) -> Result<Arc<Summary>> {
        let read = || cache::read_json(&self.store.path_in(&library.blobs, blob)).map(Arc::new);
        self.summaries.get(blob, read)
    }

    /// The summary of a variant that this build made.
    pub fn own_summary(&self, variant: &Variant) -> Result<Arc<Summary>> {
        self.summary(self.library, variant.summary)
    }

    pub fn call(&self) -> Call<'a> {
        let Self { env, request, library, received, .. } = *self;
        let Runner { package, report, store, .. } = self.runner;
        Call { env, request, package, report, store, library, received }
    }
}
