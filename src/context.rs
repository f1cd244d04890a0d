//! What every stage of a build needs at hand.

use std::path::Path;
use std::time::Instant;

use crate::cache::{Files, Step, Store};
use crate::cargo::manifest::Library;
use crate::cargo::package::Package;
use crate::cargo::report::{Directive, Report};
use crate::error::{ErrorKind, Result};
use crate::formats::digest::Digest;
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::sys::command::{Command, Printed};
use crate::sys::jobs::{Jobs, Priority};
use crate::sys::paths::Roots;
use crate::toolchain::Toolchain;

/// One call of `compile`.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub env: &'a Env,
    pub request: &'a Request,
    pub package: &'a Package,
    pub report: &'a Report,
    pub store: &'a Store,
    /// The libraries of dependencies and of earlier calls.
    pub received: &'a [Library],
}

impl Call<'_> {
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

/// A call that has code to build, and so a toolchain.
pub(crate) struct Context<'a> {
    call: Call<'a>,
    pub toolchain: Toolchain,
    pub jobs: Jobs,
    pub files: Files,
    pub roots: Roots,
    toolchain_identity: Digest,
    verbose: bool,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = Call<'a>;

    fn deref(&self) -> &Call<'a> {
        &self.call
    }
}

impl<'a> Context<'a> {
    pub fn new(call: Call<'a>, library: &Library) -> Result<Self> {
        let toolchain =
            Toolchain::locate(call.env, call.request.compiler.as_deref(), Some(call.store))?;
        toolchain.watched_paths().iter().for_each(|path| call.watch(path));
        let mut roots = Roots::default();
        let exporters = call.received.iter().filter(|other| !other.includes.is_empty());
        for library in [library].into_iter().chain(exporters) {
            let name = if library.package.is_empty() { "." } else { &library.package };
            roots.add(&library.root, name.to_owned());
            roots.add(&library.out_dir, format!("{name}/$OUT_DIR"));
        }
        Ok(Self {
            toolchain_identity: toolchain.identity(call.store)?,
            verbose: call.env.switch("HIP_BUILD_VERBOSE")?.unwrap_or(false),
            jobs: Jobs::new(call.env.unwatched("NUM_JOBS").and_then(|jobs| jobs.parse().ok())),
            files: Files::default(),
            call,
            toolchain,
            roots,
        })
    }

    /// A step that runs a tool. The label says what it did: "compiled a.hip for host".
    pub fn step(&self, label: impl Into<String>) -> Step {
        Step::new(label).input("the toolchain", self.toolchain_identity)
    }

    /// The hash of an input file, which Cargo now watches.
    pub fn input(&self, path: &Path) -> Result<Digest> {
        self.watch(path);
        self.files.digest(self.store, path)
    }

    pub fn explain(&self, line: impl FnOnce() -> String) {
        if self.verbose {
            self.report.warn(format!("hip-build: {}", line()));
        }
    }

    /// Shows what a tool said, whether it ran just now or in an earlier build.
    pub fn replay_warnings(&self, blob: Digest) -> Result<()> {
        if blob != Digest::of("") {
            self.report.warn(self.roots.local(&self.store.read_text(blob)?));
        }
        Ok(())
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
            let result = work()?;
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
    pub fn run(
        &self,
        step: &Step,
        command: &Command,
        kind: ErrorKind,
        failure: &str,
    ) -> Result<Printed> {
        self.perform(step, Priority::Critical, || command.run_text(kind, failure))
    }
}
