//! What every stage of a build needs at hand.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::cache::{Files, Step, Store, Task, Warned, blob};
use crate::cargo::manifest::{Identity, Library};
use crate::cargo::package::Package;
use crate::cargo::report::{Directive, Report};
use crate::error::{Cause, Result, ToolFailure};
use crate::formats::digest::Digest;
use crate::formats::symbol_name::demangle_within;
use crate::formats::target::{Platform, Target};
use crate::settings::Settings;
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::settings::targets::{self, Architectures};
use crate::sys::command::{Command, Printed};
use crate::sys::jobs::{Jobs, Priority};
use crate::sys::paths::Roots;
use crate::sys::progress::Ticker;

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
        let defers = self.request.deferred && self.package.has_links;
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
        if !self.package.generates(path) {
            self.report.add(Directive::WatchPath(path.to_owned()));
        }
    }

    /// Cargo reruns a script for as long as a watched file is missing.
    pub fn rerun_next_time(&self) {
        self.report.add(Directive::WatchPath(self.package.work_dir().join("never-written")));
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

/// A call that has code to build, and so a toolchain.
pub(crate) struct Context<'a> {
    pub call: Call<'a>,
    pub settings: Settings,
    pub tools: Tools,
    /// Empty if there is no device code.
    pub targets: Vec<Target>,
    pub jobs: Jobs,
    pub files: Files,
    pub roots: Roots,
    _ticker: Option<Ticker>,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = Call<'a>;

    fn deref(&self) -> &Call<'a> {
        &self.call
    }
}

impl<'a> Context<'a> {
    pub fn new(call: Call<'a>, tools: Tools, targets: Vec<Target>) -> Result<Self> {
        let settings = Settings::resolve(call.request, call.env, call.package.has_links)?;
        let mut roots = Roots::default();
        let exporters = call.received.iter().filter(|other| !other.includes.is_empty());
        for library in [call.library].into_iter().chain(exporters.map(|other| &other.identity)) {
            let name = if library.package.is_empty() { "." } else { &library.package };
            roots.add(&library.root, name.to_owned());
            roots.add(&library.out_dir, format!("{name}/$OUT_DIR"));
        }
        let jobs = Jobs::new(settings.jobs);
        let display = call.report.progress_display(call.package.in_build_script());
        Ok(Self {
            _ticker: display.map(|display| Ticker::start(jobs.progress.clone(), display)),
            jobs,
            settings,
            targets,
            files: Files::default(),
            call,
            tools,
            roots,
        })
    }

    /// Like [`Step::new`], for a step whose result depends on the toolchain.
    pub fn step(&self, task: Task, subjects: &[&dyn Display]) -> Step {
        Step::new(task, subjects).input("the toolchain", self.tools.identity)
    }

    /// The hash of an input file, which Cargo now watches.
    pub fn input(&self, path: &Path) -> Result<Digest> {
        self.watch(path);
        self.files.digest(self.store, path)
    }

    /// Prints a line under `HIP_BUILD_VERBOSE`.
    pub fn explain(&self, line: impl FnOnce() -> String) {
        if self.settings.verbose {
            self.report.warn(format!("hip-build: {}", demangle_within(&line())));
        }
    }

    /// Shows what a tool said, whether it ran just now or in an earlier build, and gives what it made.
    pub fn replay_warnings<T>(&self, Warned { warnings, made }: Warned<T>) -> Result<T> {
        if warnings != blob::name_of(b"") && !self.request.hide_warnings {
            self.report.warn_for_compiler(&self.roots.local(&self.store.read_text(warnings)?));
        }
        Ok(made)
    }

    /// Does the work of `step` in a job slot, and says so if asked to.
    pub fn perform<T>(
        &self,
        step: &Step,
        priority: Priority,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.jobs.with_slot(priority, || {
            let start = Instant::now();
            let result = self.jobs.progress.running(&format!("{:.120}", step.label()), work)?;
            self.explain(|| {
                format!(
                    "{} in {:.2} s: {}",
                    step.label(),
                    start.elapsed().as_secs_f64(),
                    self.store.why(step)
                )
            });
            Ok(result)
        })
    }

    /// Runs a step that is one command on the critical path.
    pub fn run<C: Into<Cause>>(
        &self,
        step: &Step,
        command: &Command,
        blame: impl FnOnce(ToolFailure) -> C,
    ) -> Result<Printed> {
        self.perform(step, Priority::Critical, || command.run(blame))
    }
}
