//! One call of `compile`: what it was asked for, what it has received, and with which tools it works.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::cache::Store;
use crate::cargo::manifest::{Identity, Library};
use crate::cargo::package::Package;
use crate::cargo::report::Report;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::target::{Platform, Target};
use crate::runner::Runner;
use crate::settings::Settings;
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::settings::targets::{self, Architectures};
use crate::sys::paths::Roots;

/// One call of `compile`.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub env: &'a Env,
    pub request: &'a Request,
    pub package: &'a Package,
    pub report: &'a Report,
    pub store: &'a Store,
    /// The library that this call builds.
    pub library: &'a Identity,
    /// The libraries of dependencies and of earlier calls.
    pub received: &'a [Library],
}

impl Call<'_> {
    /// Whether this call links relocatable device code. Otherwise a dependent does, or nobody.
    pub fn links_now(&self) -> bool {
        let defers = self.request.link.deferred && self.package.has_links;
        !defers && !self.request.device_only
    }

    pub fn receives_units(&self) -> bool {
        self.received.iter().any(|library| !library.contents.units.is_empty())
    }

    /// Whether there is device code to compile or to link.
    pub fn has_device_code(&self) -> bool {
        let has_own = self.request.has_code() || !self.request.modules.is_empty();
        has_own || self.links_now() && self.receives_units()
    }

    /// The targets to build for. There are none without device code.
    pub fn choose_targets(&self, known: &dyn Architectures) -> Result<Vec<Target>> {
        match self.has_device_code() {
            true => targets::choose(self.env, self.request, self.inherited_targets(), known),
            false => Ok(Vec::new()),
        }
    }

    /// The targets that all received device code can serve, or failing any, all that it has.
    pub fn inherited_targets(&self) -> Vec<Target> {
        let contents = self.received.iter().map(|library| &library.contents);
        let lists: Vec<_> =
            contents.filter(|it| !it.units.is_empty()).map(|it| &it.targets).collect();
        let all: BTreeSet<_> = lists.iter().copied().flatten().cloned().collect();
        let all_serve =
            |target: &&Target| lists.iter().all(|list| list.iter().any(|own| own.fits(target)));
        let common: Vec<_> = all.iter().filter(all_serve).cloned().collect();
        if common.is_empty() { all.into_iter().collect() } else { common }
    }

    /// Has Cargo run the script again when `path` changes.
    pub fn watch(&self, path: &Path) {
        self.report.watch(self.package, path);
    }

    /// The folders that messages and cache keys name by their package, so that any checkout agrees.
    pub fn roots(&self) -> Roots {
        let mut roots = Roots::default();
        let exporters = self.received.iter().filter(|other| !other.includes.is_empty());
        for library in [self.library].into_iter().chain(exporters.map(|other| &other.identity)) {
            let name = if library.package.is_empty() { "." } else { &library.package };
            roots.add(&library.root, name.to_owned());
            roots.add(&library.out_dir, format!("{name}/$OUT_DIR"));
        }
        roots
    }
}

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
        let settings = Settings::resolve(request, env, package)?;
        let runner = Runner::new(call, &settings, tools.identity);
        Ok(Self { env, request, library, received, settings, tools, targets, runner })
    }

    pub fn call(&self) -> Call<'a> {
        let Self { env, request, library, received, .. } = *self;
        let Runner { package, report, store, .. } = self.runner;
        Call { env, request, package, report, store, library, received }
    }
}
