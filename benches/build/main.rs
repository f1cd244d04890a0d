//! Times hip-build against CMake and BLT on the same sources, flags, compiler and job count.
//!
//! `cargo bench --bench build -- --help` lists the options.

// A benchmark is no build script: it reads its own environment and starts its own processes.
#![allow(clippy::disallowed_methods)]

mod chart;
#[path = "../common/mod.rs"]
mod common;
mod compile_cost;
mod generated;
#[allow(dead_code)]
#[path = "../../tests/support/images.rs"]
mod images;
mod options;
mod project;
mod quality;
mod real;
mod recipes;
mod report;
mod results;
mod with_cargo;
mod with_ninja;

use std::path::PathBuf;
use std::process::ExitCode;

use hip_build::Toolchain;
use pico_args::Arguments;

use common::{Result, write};
use generated::Edit;
use options::{Case, Contender, Options, Workload};
use project::{BuildSystem, Library, Project, cold_program};
use results::{Results, Row};
use with_cargo::WithCargo;
use with_ninja::WithNinja;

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
                self.compare_kernels(workload)?;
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
        contenders.retain(|&it| options.cases.iter().any(|case| case.is_timed(workload, it)));
        if contenders.is_empty() {
            return Ok(());
        }
        let libraries = match workload {
            Workload::Independent => generated::libraries(options.units, false),
            Workload::Shared => generated::libraries(options.units, true),
            Workload::Large => generated::libraries(options.units * options.scale, false),
            Workload::Real => real::libraries(&self.toolchain)?,
        };
        let projects = contenders.iter().map(|&it| Ok((it, self.open(workload, it, &libraries)?)));
        let projects = projects.collect::<Result<Vec<_>>>()?;
        if options.prepare {
            return projects
                .iter()
                .try_for_each(|(it, project)| self.prepare(workload, *it, project));
        }
        for &case in &options.cases {
            // Contenders take turns, so that a drift in the machine's speed touches them alike.
            let entrants = projects.iter().filter(|(it, _)| case.is_timed(workload, *it));
            for (contender, project) in std::iter::repeat_n(entrants, options.runs).flatten() {
                self.time(workload, case, *contender, project)?;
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
            Contender::HipBuild => Box::new(WithCargo::open(self, workload, libraries, &folder)?),
            Contender::Cmake => Box::new(WithNinja::cmake(self, libraries, &folder)?),
            Contender::Blt => Box::new(WithNinja::blt(self, libraries, &folder)?),
        };
        Ok(Project { folder, libraries, system })
    }

    /// Makes a base for edits where no timed cold build will.
    fn prepare(&self, workload: Workload, contender: Contender, project: &Project) -> Result {
        let cold =
            self.options.cases.contains(&Case::Cold) && Case::Cold.is_timed(workload, contender);
        if cold || contender == Contender::HipBuild { Ok(()) } else { project.system.settle() }
    }

    fn time(
        &mut self,
        workload: Workload,
        case: Case,
        who: Contender,
        project: &Project,
    ) -> Result {
        let ours = who == Contender::HipBuild;
        if ours && case != Case::Cold && !cold_program(&project.folder).exists() {
            // This case needs a cold build first, which may as well be a sample.
            self.time(workload, Case::Cold, who, project)?;
        }
        let build = match Edit::of(case) {
            Some(edit) => project.edit(&edit)?,
            None if case == Case::Warm => project.rebuild()?,
            None => project.cold()?,
        };
        write(&project.folder.join(case.name()).with_extension("log"), &build.output)?;
        let row = [workload.name(), case.name(), who.name()];
        self.record(row, build.seconds, "s", &project.system.note())?;
        if ours && case == Case::Cold {
            let memory = with_cargo::script_memory(&build, workload, project.libraries)?;
            self.record([workload.name(), "memory", who.name()], memory, "MB", "")?;
        }
        Ok(())
    }

    fn compare_kernels(&mut self, workload: Workload) -> Result {
        let [ours, whole] = [Contender::HipBuild, Contender::Cmake]
            .map(|contender| cold_program(&self.project_folder(workload, contender)));
        if !(ours.exists() && whole.exists()) {
            return Ok(());
        }
        let comparisons = quality::compare(self.toolchain.llvm_bin_dir(), &ours, &whole)?;
        for (metric, comparison) in quality::METRICS.into_iter().zip(comparisons) {
            let quality::Comparison { change, worst_kernel } = comparison;
            for (which, percent) in [("median", change.median), ("worst", change.most)] {
                let row = [workload.name(), metric, which];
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
