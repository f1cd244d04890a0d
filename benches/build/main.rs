//! Times hip-build against `cc`, CMake and BLT on the same sources, flags, compiler and job count.
//!
//! `scripts/bench --help` lists the options.

// A benchmark is no build script: it reads its own environment and starts its own processes.
#![allow(clippy::disallowed_methods)]

mod chart;
#[path = "../common/mod.rs"]
mod common;
mod compile_cost;
mod edit;
mod generated;
#[allow(dead_code)]
#[path = "../../tests/support/images.rs"]
mod images;
mod library;
mod options;
mod project;
mod quality;
mod real;
mod recipes;
mod released;
mod report;
mod results;
mod stress;
mod with_cargo;
mod with_ninja;
mod workload;

use std::path::PathBuf;
use std::process::ExitCode;

use hip_build::Toolchain;
use pico_args::Arguments;

use common::{Finished, Result, command, run, write};
use edit::Edit;
use library::Library;
use options::{Case, Contender, Options, Workload};
use project::{BuildSystem, Project, cold_program};
use results::{Results, Row};
use with_cargo::{WithCargo, count_steps};
use with_ninja::WithNinja;

/// A start takes a fraction of a second, so each run can afford several.
const STARTS_PER_RUN: usize = 5;

fn main() -> ExitCode {
    common::start(options::HELP, benchmark)
}

fn benchmark(arguments: Arguments) -> Result {
    let options = Options::parse(arguments)?;
    let mut results = Results::load(options.series_folder().join("results.tsv"))?;
    if !options.report {
        let toolchain = Toolchain::find()?;
        let clang = common::clang_major(&toolchain)?;
        let folder = options.series_folder().join(format!("clang-{clang}"));
        Bench { options: &options, toolchain, clang, folder, results: &mut results }.measure()?;
    }
    let all = results.by_clang();
    if !options.prepare {
        all.iter().for_each(|series| report::print(series, &options));
    }
    options.chart.as_ref().map_or(Ok(()), |file| write(file, &chart::svg(&all)))
}

struct Bench<'a> {
    options: &'a Options,
    toolchain: Toolchain,
    clang: u32,
    /// Holds this compiler's builds.
    folder: PathBuf,
    results: &'a mut Results,
}

impl Bench<'_> {
    fn measure(&mut self) -> Result {
        let options = self.options;
        for &workload in &options.workloads {
            self.race(workload)?;
            if options.cases.contains(&Case::Quality) && !options.prepare {
                for contender in [Contender::HipBuild, Contender::Incremental] {
                    self.compare_kernels(workload, contender)?;
                }
            }
        }
        if options.cases.contains(&Case::Compile) {
            self.measure_compile_cost()?;
        }
        Ok(())
    }

    fn race(&mut self, workload: Workload) -> Result {
        let options = self.options;
        let mut contenders = options.contenders.clone();
        contenders.retain(|&it| options.cases.iter().any(|&case| workload.has(case, it)));
        if contenders.is_empty() {
            return Ok(());
        }
        let libraries = workload.libraries(options, &self.toolchain)?;
        let projects = contenders.iter().map(|&it| self.open(workload, it, &libraries));
        let projects = projects.collect::<Result<Vec<_>>>()?;
        if options.prepare {
            return projects.iter().try_for_each(|project| self.prepare(project));
        }
        let mut is_edited = false;
        for &case in &options.cases {
            let entrants = projects.iter().filter(|it| workload.has(case, it.contender));
            if let Some(edit) = Edit::of(workload, case).filter(|_| !is_edited) {
                is_edited = true;
                let ours = || entrants.clone().filter(|it| it.contender.is_ours());
                // A cold build may as well be a sample. It removes every precompiled header.
                for project in ours().filter(|it| !cold_program(&it.folder).exists()) {
                    self.time_cold(project)?;
                }
                ours().try_for_each(|project| self.time_first_edit(project, &edit))?;
            }
            // Contenders take turns, so that a drift in the machine's speed touches them alike.
            for project in std::iter::repeat_n(entrants, options.runs).flatten() {
                self.sample(case, project)?;
            }
        }
        Ok(())
    }

    fn project_folder(&self, workload: Workload, contender: Contender) -> PathBuf {
        self.folder.join(workload.name()).join(contender.name())
    }

    fn open<'a>(
        &self,
        workload: Workload,
        contender: Contender,
        libraries: &'a [Library],
    ) -> Result<Project<'a>> {
        let folder = self.project_folder(workload, contender);
        let system: Box<dyn BuildSystem> = match contender {
            Contender::Cmake => Box::new(WithNinja::cmake(self, workload, libraries, &folder)?),
            Contender::Blt => Box::new(WithNinja::blt(self, workload, libraries, &folder)?),
            _ => Box::new(WithCargo::open(self, workload, contender, libraries, &folder)?),
        };
        Ok(Project { workload, contender, folder, libraries, system })
    }

    /// Makes the base that the cases need, where no timed cold build will.
    fn prepare(&self, project: &Project) -> Result {
        let &Project { workload, contender, .. } = project;
        let is_wanted = |case| self.options.cases.contains(&case) && workload.has(case, contender);
        if is_wanted(Case::Startup) {
            project.system.build()?;
        } else if !is_wanted(Case::Cold) && !contender.is_ours() {
            project.system.settle()?;
        }
        Ok(())
    }

    fn sample(&mut self, case: Case, project: &Project) -> Result {
        if let Some(edit) = Edit::of(project.workload, case) {
            return self.record_build(project, case.name(), &project.edit(&edit)?);
        }
        match case {
            Case::Cold => self.time_cold(project),
            Case::Startup => self.time_starts(project),
            Case::Clippy => self.count_compiles_of_clippy(project),
            _ => {
                if !cold_program(&project.folder).exists() {
                    self.time_cold(project)?;
                }
                self.record_build(project, case.name(), &project.rebuild()?)
            }
        }
    }

    fn time_cold(&mut self, project: &Project) -> Result {
        let build = project.cold()?;
        self.record_build(project, Case::Cold.name(), &build)?;
        let &Project { workload, contender, libraries, .. } = project;
        if contender.is_ours() {
            let memory = with_cargo::script_memory(&build, workload, contender, libraries)?;
            self.record(project.row("memory"), memory, "MB", "")?;
        }
        self.record_contents(project, &build)
    }

    /// The first edit of a source also precompiles its preamble, so it has a row of its own.
    fn time_first_edit(&mut self, project: &Project, edit: &Edit) -> Result {
        let build = project.edit(edit)?;
        if count_steps(&build, "precompiled the preamble") == 0.0 {
            return Ok(());
        }
        self.record_build(project, "first-edit", &build)
    }

    fn time_starts(&mut self, project: &Project) -> Result {
        let simulator = self.options.simulator.as_ref();
        let simulator = simulator.ok_or("startup needs --simulator, which scripts/bench gives")?;
        self.record_contents(project, &project.system.build()?)?;
        // `LD_PRELOAD` cannot hold a path with spaces.
        let folders = simulator.parent().into_iter().chain([self.toolchain.library_dir()]);
        let mut program = command(project.system.program());
        program.env("LD_LIBRARY_PATH", std::env::join_paths(folders)?);
        program.env("LD_PRELOAD", simulator.file_name().unwrap_or_default());
        // This start reads the libraries from the disk.
        run(&mut program)?;
        for _ in 0..STARTS_PER_RUN {
            self.record(project.row("startup"), run(&mut program)?.seconds * 1e3, "ms", "")?;
        }
        Ok(())
    }

    fn count_compiles_of_clippy(&mut self, project: &Project) -> Result {
        let &Project { workload, contender, libraries, .. } = project;
        let cargo = WithCargo::open(self, workload, contender, libraries, &project.folder)?;
        let clippy = cargo.clippy_after_check()?;
        self.record(project.row("clippy"), count_steps(&clippy, "compiled"), "compiles", "")
    }

    fn record_build(&mut self, project: &Project, measure: &str, build: &Finished) -> Result {
        write(&project.folder.join(measure).with_extension("log"), &build.output)?;
        self.record(project.row(measure), build.seconds, "s", &project.system.note())
    }

    /// What a whole build made. Cargo repeats a script's log in later builds.
    fn record_contents(&mut self, project: &Project, build: &Finished) -> Result {
        let images = images::images(project.system.program());
        let bytes = images.iter().flat_map(|image| image.code_objects.values()).map(Vec::len);
        self.record(project.row("device-bytes"), bytes.sum::<usize>() as f64, "bytes", "")?;
        if project.contender.is_ours() {
            self.record(project.row("uncut"), count_steps(build, "uncut"), "units", "")?;
        }
        Ok(())
    }

    fn compare_kernels(&mut self, workload: Workload, contender: Contender) -> Result {
        let [ours, whole] = [contender, workload.peer()]
            .map(|contender| cold_program(&self.project_folder(workload, contender)));
        if !(ours.exists() && whole.exists()) {
            return Ok(());
        }
        let comparisons = quality::compare(self.toolchain.llvm_bin_dir(), &ours, &whole)?;
        for (metric, comparison) in quality::METRICS.into_iter().zip(comparisons) {
            let quality::Comparison { change, worst_kernel } = comparison;
            let figures =
                [("best", change.least), ("median", change.median), ("worst", change.most)];
            for (which, percent) in figures {
                let row = [workload.name(), &format!("{which} {metric}"), contender.name()];
                self.results.forget(self.clang, row);
                self.record(row, percent, "%", if which == "worst" { &worst_kernel } else { "" })?;
            }
        }
        Ok(())
    }

    fn measure_compile_cost(&mut self) -> Result {
        let runs = if self.options.prepare { 0 } else { self.options.runs };
        for (name, dependency) in compile_cost::DEPENDENCIES {
            let root = self.folder.join("compile").join(name);
            let workspace = compile_cost::prepare(&root, dependency, self.options.jobs)?;
            for _ in 0..runs {
                let seconds = compile_cost::cpu_seconds(&workspace)?;
                self.record(["rust", "compile", name], seconds, "s of CPU", "")?;
            }
        }
        Ok(())
    }

    fn record(&mut self, row: Row, value: f64, unit: &str, note: &str) -> Result {
        eprintln!("clang {}, {}: {value:.2} {unit}", self.clang, row.join(", "));
        if !self.options.add {
            self.results.renew(self.clang, row);
        }
        self.results.add(self.clang, row, value, note)
    }
}
