//! One call of `compile`: what it was asked for, and what it has received from other crates.

use std::path::Path;

use crate::cache::Store;
use crate::cargo::manifest::{Identity, Library};
use crate::cargo::package::Package;
use crate::cargo::report::Report;
use crate::error::Result;
use crate::formats::target::Target;
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::settings::targets::{self, Architectures};
use crate::sys::paths::Roots;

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
        self.received.iter().any(|library| !library.units.is_empty())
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

    /// The targets of the received device code.
    fn inherited_targets(&self) -> Vec<Target> {
        let with_code = self.received.iter().filter(|library| !library.units.is_empty());
        Target::common(&Vec::from_iter(with_code.map(|library| &library.targets[..])))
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
