//! Generated graphs of crates print the same as one plain `clang -fgpu-rdc` link of their sources.
//!
//! `DIFFERENTIAL_SEEDS=0..200 cargo test --test differential graphs -- --nocapture` runs more.

#![allow(clippy::disallowed_methods, reason = "tests read variables and start processes")]

mod generate;
mod graph;
mod model;
mod nvcc;
mod random;
#[path = "../support/mod.rs"]
mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::{env, fs, panic};

use generate::{FEATURES, generate};
use graph::Graph;
use support::{Linker, Outcome, Workspace, simulated};

const DEFAULT_SEEDS: Range<u64> = 0..6;

#[derive(Debug, PartialEq)]
enum Verdict {
    Equal,
    /// The model expected it, and the output is equal once the program calls `compile`.
    Refused,
    Different {
        expected: Vec<i32>,
        actual: Vec<i32>,
    },
}

impl Verdict {
    fn of(expected: Vec<i32>, actual: Vec<i32>, is_refused: bool) -> Self {
        match (expected == actual, is_refused) {
            (true, false) => Self::Equal,
            (true, true) => Self::Refused,
            (false, _) => Self::Different { expected, actual },
        }
    }
}

/// Counts the verdicts by their seeds. A seed that failed has none.
fn conclude(verdicts: BTreeMap<u64, Option<Verdict>>) {
    let (mut equal, mut refused, mut different) = (0, 0, Vec::new());
    for (seed, verdict) in verdicts {
        match verdict {
            Some(Verdict::Equal) => equal += 1,
            Some(Verdict::Refused) => refused += 1,
            _ => different.push(seed),
        }
    }
    println!("{equal} equal, {refused} refused as the design says, {} different", different.len());
    assert!(different.is_empty(), "these seeds differ or fail: {different:?}");
}

fn reference_output(graph: &Graph, workspace: &Workspace) -> Vec<i32> {
    let mut arguments = vec!["-nogpuinc".into()];
    for id in 0..graph.crates.len() {
        arguments.extend(["-I".into(), workspace.path(&graph.name(id)).join("include")]);
    }
    arguments.extend(graph.sources().map(|source| workspace.path(&source)));
    let program =
        workspace.scratch.link_with_clang(arguments, graph.calls.iter().map(String::as_str));
    let values = Outcome::of(&mut simulated(program)).succeeds().values();
    assert_eq!(values.len(), graph.calls.len());
    values
}

/// Panics if the build fails in a way that the design does not allow, or the program crashes.
fn compare(graph: &Graph, workspace: &mut Workspace, hip_build: &Path) -> Verdict {
    let build = |workspace: &mut Workspace, graph: &Graph| {
        for package in graph.packages() {
            workspace.add(package.using_hip_build(hip_build));
        }
        workspace.try_build("app")
    };
    let mut outcome = build(workspace, graph);
    let is_refused = outcome.link_was_refused()
        && (model::expects_refusal(graph) || model::host_may_carry_pointers(graph, false));
    if is_refused {
        outcome = build(workspace, &graph.joined());
    }
    outcome.succeeds();
    let (expected, actual) =
        (reference_output(graph, workspace), workspace.run_built("app").values());
    Verdict::of(expected, actual, is_refused)
}

/// Removes all that build scripts made, and keeps the compiled scripts.
fn forget_earlier_graph(workspace: &Workspace) {
    for entry in fs::read_dir(workspace.output("build")).unwrap() {
        let folder = entry.unwrap().path();
        // The shared cache lies in the folder of the crate `scratch`. Without that folder, Cargo
        // would compile hip-build again.
        if folder.join("out/hip-build/v1").exists() {
            fs::remove_dir_all(folder.join("out/hip-build")).unwrap();
        } else if folder.join("out/hip-build").exists() {
            fs::remove_dir_all(folder).unwrap();
        }
    }
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("DIFFERENTIAL_SEEDS") else { return DEFAULT_SEEDS };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(parse).expect("DIFFERENTIAL_SEEDS is a range such as 0..200")
}

#[test]
fn graphs_print_the_same_as_clangs_own_link() {
    let (mut verdicts, mut reusable) = (BTreeMap::new(), None);
    for seed in seeds() {
        let mut workspace = reusable.take().unwrap_or_else(|| Workspace::of([]));
        // A panic keeps the seed's folder and prints the reason.
        let verdict = panic::catch_unwind(move || {
            forget_earlier_graph(&workspace);
            workspace.linker(if seed % 2 == 0 { Linker::Default } else { Linker::Gnu });
            workspace.env("HIP_BUILD_INCREMENTAL", if seed / 2 % 2 == 0 { "1" } else { "0" });
            let verdict = compare(&generate(seed), &mut workspace, Path::new(support::PROJECT));
            assert!(!matches!(verdict, Verdict::Different { .. }), "{verdict:?}");
            (verdict, workspace)
        });
        let verdict = verdict.map(|(verdict, workspace)| {
            reusable = Some(workspace);
            verdict
        });
        println!("seed {seed}: {:?}", verdict.as_ref().map_err(|_| "different"));
        verdicts.insert(seed, verdict.ok());
    }
    conclude(verdicts);
}

/// Makes the function whose signature starts with `start` return at once.
fn disable_function(file: &Path, start: &str) {
    let mut text = fs::read_to_string(file).unwrap();
    let signature = text.find(start).unwrap_or_else(|| panic!("no `{start}` in {file:?}"));
    let body = signature + text[signature..].find("{\n").unwrap() + 1;
    text.insert_str(body, " if true { return; }");
    fs::write(file, text).unwrap();
}

#[test]
fn difference_is_found_when_merging_is_switched_off() {
    let mut workspace = Workspace::of([]);
    let broken = workspace.copy_hip_build("9.0.0");
    disable_function(&broken.join("src/plan/ties.rs"), "fn by_state(");
    // Otherwise the markers would make the host link fail on the second copy of a variable.
    disable_function(&broken.join("src/host/wrapper.rs"), "fn add(");
    let verdict = compare(&generate(DEFAULT_SEEDS.start), &mut workspace, &broken);
    assert!(matches!(verdict, Verdict::Different { .. }), "{verdict:?}");
}

#[test]
fn generator_takes_every_feature_across_crates_and_seldom_expects_a_refusal() {
    let graphs: Vec<_> = (0..200).map(generate).collect();
    for feature in FEATURES {
        let count = graphs.iter().filter(|graph| graph.crossing.contains(&feature)).count();
        println!("{feature:?} crosses crates in {count} graphs");
        assert!(count >= 5, "{feature:?}");
    }
    let sizes: BTreeSet<_> = graphs.iter().map(|graph| graph.crates.len()).collect();
    assert_eq!(sizes, (2..=6).collect());
    let refusals = graphs.iter().filter(|graph| model::expects_refusal(graph)).count();
    println!("the model expects {refusals} refusals");
    assert!((20..80).contains(&refusals));
    assert!(!graphs.iter().any(|graph| model::expects_refusal(&graph.joined())));
}
