//! Runs the steps of a build: in job slots, through the cache, and with Cargo watching their inputs.

use std::fmt::Display;
use std::path::Path;
use std::time::Instant;

use crate::cache::{Files, Step, Store, Task, Warned, blob};
use crate::call::Call;
use crate::cargo::package::Package;
use crate::cargo::report::Report;
use crate::error::{Cause, Result, ToolFailure};
use crate::formats::digest::Digest;
use crate::formats::symbol_name::demangle_within;
use crate::settings::Settings;
use crate::sys::command::{Command, Printed};
use crate::sys::jobs::{Jobs, Priority};
use crate::sys::paths::Roots;

/// It knows nothing of what is being built, so a function that takes it gets that from its caller.
pub(crate) struct Runner<'a> {
    pub package: &'a Package,
    pub report: &'a Report,
    pub store: &'a Store,
    pub jobs: Jobs,
    pub files: Files,
    pub roots: Roots,
    toolchain: Digest,
    verbose: bool,
    hides_warnings: bool,
}

impl<'a> Runner<'a> {
    /// `toolchain` changes when any of the toolchain's programs does.
    pub fn new(call: Call<'a>, settings: &Settings, toolchain: Digest) -> Self {
        let Call { package, report, store, .. } = call;
        Self {
            jobs: Jobs::new(settings.jobs, report.progress.clone()),
            files: Files::default(),
            roots: call.roots(),
            verbose: settings.verbose,
            hides_warnings: call.request.warnings.hidden,
            package,
            report,
            store,
            toolchain,
        }
    }

    /// Like [`Step::new`], for a step whose result depends on the toolchain.
    pub fn step(&self, task: Task, subjects: &[&dyn Display]) -> Step {
        Step::new(task, subjects).input("the toolchain", self.toolchain)
    }

    /// Has Cargo run the script again when `path` changes.
    pub fn watch(&self, path: &Path) {
        self.report.watch(self.package, path);
    }

    /// The hash of an input file, which Cargo now watches.
    pub fn input(&self, path: &Path) -> Result<Digest> {
        self.watch(path);
        self.files.digest(self.store, path)
    }

    /// Prints a line under `HIP_BUILD_VERBOSE`.
    pub fn explain(&self, line: impl FnOnce() -> String) {
        if self.verbose {
            self.report.warn(format!("hip-build: {}", demangle_within(&line())));
        }
    }

    /// Shows what a tool said, whether it ran just now or in an earlier build, and gives what it made.
    pub fn replay_warnings<T>(&self, Warned { warnings, made }: Warned<T>) -> Result<T> {
        if warnings != blob::name_of(b"") && !self.hides_warnings {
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
