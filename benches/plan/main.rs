//! Shows how hip-build's own work grows with a graph of crates, and with one large source.

// A benchmark is no build script: it reads its own environment and starts its own processes.
#![allow(clippy::disallowed_methods)]

#[allow(dead_code)]
#[path = "../common/mod.rs"]
mod common;
mod graph;
mod growth;

use std::fs::File;
use std::process::ExitCode;
use std::time::SystemTime;

use hip_build::Toolchain;
use pico_args::Arguments;

use common::cargo::{HIP_BUILD, Workspace, reported};
use common::{Finished, Result, Spread, print_table_head, run, verdict};
use graph::{PROGRAM, crate_name};

const HELP: &str = "\
Shows how hip-build's own work grows.

  graph    times the planner at the top of a real Cargo graph, and measures its manifests
  growth   builds one source of many constants, many kernels or a long chain of calls,
           at one and at ten times a size

Usage: cargo bench --bench plan -- [OPTIONS]

  --only PART    graph or growth [default: both]
  --crates N     crates in the graph, at least 4 [default: 40]
  --units N      units in each crate [default: 10]
  --runs N       builds for each figure [default: 5]
  --jobs N       Cargo's jobs [default: all processors]
  --work FOLDER  keeps the builds for the next run [default: target/plan-bench]
";

/// Longer names and numbers make a manifest's entries slightly larger in a larger graph.
const MANIFEST_GROWTH_LIMIT: f64 = 1.1;

fn main() -> ExitCode {
    common::start(HELP, benchmark)
}

fn benchmark(mut arguments: Arguments) -> Result {
    let only: Option<String> = arguments.opt_value_from_str("--only")?;
    let crates = common::count(&mut arguments, "--crates", 40)?;
    let units = common::count(&mut arguments, "--units", 10)?;
    let runs = common::count(&mut arguments, "--runs", 5)?;
    let jobs = common::jobs(&mut arguments)?;
    let work = common::work_folder(&mut arguments, "plan-bench")?;
    common::refuse_unknown(arguments)?;
    if crates < 4 {
        return Err("--crates must be at least 4, to compare a quarter of the graph".into());
    }

    let (with_graph, with_growth) = match only.as_deref() {
        None => (true, true),
        Some("graph") => (true, false),
        Some("growth") => (false, true),
        Some(other) => return Err(format!("--only takes graph or growth, not {other:?}").into()),
    };

    let clang = common::clang_major(&Toolchain::find()?)?;
    let workspace = |name: &str| {
        let root = work.join(format!("clang-{clang}-{name}"));
        Workspace { target: root.join("target"), root, jobs, build_dependency: HIP_BUILD.into() }
    };
    if with_graph {
        println!("## {crates} crates and {} units, clang {clang}, {runs} runs", crates * units);
        measure_graph(&workspace(&format!("crates-{crates}-units-{units}")), crates, units, runs)?;
    }
    if with_growth {
        println!("\n## One large source, clang {clang}, {runs} runs");
        growth::measure(&workspace("growth"), runs)?;
    }
    Ok(())
}

fn measure_graph(workspace: &Workspace, crates: usize, units: usize, runs: usize) -> Result {
    graph::generate(workspace, crates, units)?;
    eprintln!("building {crates} crates in {}", workspace.root.display());
    let first = run(&mut workspace.build_command("release", PROGRAM))?;

    let top = crate_name(crates);
    let reruns = (0..runs).map(|_| rerun(workspace, &top)).collect::<Result<Vec<_>>>()?;
    print_times(&reruns, &top)?;
    print_manifests(&first, crates, units)
}

/// Touches a source, so that the script runs again and finds nothing to compile.
fn rerun(workspace: &Workspace, top: &str) -> Result<Finished> {
    let source = File::options().write(true).open(workspace.folder(top).join("hip/unit_0.hip"))?;
    source.set_modified(SystemTime::now())?;
    let build = run(&mut workspace.build_command("release", PROGRAM))?;
    if !build.output.contains(&format!("Compiling {top} ")) {
        return Err(format!("Cargo did not rerun the script of {top}:\n{}", build.output).into());
    }
    Ok(build)
}

fn print_times(reruns: &[Finished], top: &str) -> Result {
    let spread = |seconds: &dyn Fn(&Finished) -> Result<f64>| -> Result<Spread> {
        let samples = reruns.iter().map(seconds).collect::<Result<Vec<_>>>()?;
        Ok(Spread::of(samples).ok_or("there were no runs")?)
    };
    let planned = reported(&reruns[0], top, "hip-build: planned")?;
    let label = format!("hip-build: planned {planned} units in");
    let planning = spread(&|build| reported(build, top, &label))?;
    let script = spread(&|build| reported(build, top, "script seconds:"))?;
    let cargo = spread(&|build| Ok(build.seconds))?;
    print_table_head(&["Top crate", "Seconds", "Target", "Result"]);
    println!(
        "| Planning {planned} units | {planning} | under 1 | {} |",
        verdict(planning.median < 1.0)
    );
    println!("| Its script's whole rerun | {script} | | |");
    println!("| The whole `cargo build`, with the program's link | {cargo} | | |");
    Ok(())
}

fn print_manifests(build: &Finished, crates: usize, units: usize) -> Result {
    print_table_head(&["Crates", "Units", "Manifest, bytes", "Bytes a unit"]);
    let mut per_unit = Vec::new();
    for seen in [crates / 4, crates / 2, crates] {
        let bytes = reported(build, &crate_name(seen), "manifest bytes:")?;
        let each = bytes / (seen * units) as f64;
        println!("| {seen} | {} | {bytes} | {each:.0} |", seen * units);
        per_unit.push(each);
    }
    let growth = per_unit[2] / per_unit[0];
    let result = verdict(growth <= MANIFEST_GROWTH_LIMIT);
    println!("\nBytes a unit, last row ÷ first: {growth:.2}.");
    println!(
        "Target: no faster than the graph, taken as at most {MANIFEST_GROWTH_LIMIT}: {result}."
    );
    Ok(())
}
