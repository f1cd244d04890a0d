//! The same graphs on an NVIDIA GPU, against one plain `nvcc -rdc=true` link.
//!
//! This plays Cargo's part itself. So the test's program can be copied to a machine that has a GPU
//! and nvcc but no Rust, and it builds as many graphs at once as there are cores.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, panic, thread};

use hip_build::{HipBuild, Platform};

use crate::generate::generate_for;
use crate::graph::{CrateId, Graph, Mode};
use crate::support::crate_files::write_if_changed;
use crate::support::{Outcome, cpp_main, hip_source};
use crate::{Verdict, model, seeds};

/// The mode and the sources of the crate that this process is the build script of.
const SETTINGS: &str = "DIFFERENTIAL_CRATE";

#[test]
#[ignore = "the test below starts it as a build script"]
fn build_script() {
    let Ok(settings) = env::var(SETTINGS) else { return };
    let (mode, sources) = settings.split_once('\n').unwrap();
    // The test's name stands on the line before.
    println!();
    let mut build = HipBuild::new();
    build.rdc_sources(sources.lines()).include("..").arch("native").platform(Platform::Nvidia);
    match env::var_os("CARGO_MANIFEST_LINKS") {
        Some(_) => build.export_include("include"),
        None => build.include("include"),
    };
    build.early_rdc(mode != "Deferred").whole_program(mode == "WholeProgram").compile("kernels");
}

/// Runs a crate's script, and gives the names and values of its directives.
fn run_script(graph: &Graph, id: CrateId, root: &Path, seed: u64) -> Vec<(String, String)> {
    let (name, own) = (graph.name(id), &graph.crates[id]);
    let folder = root.join(&name);
    write_if_changed(&folder.join(format!("include/{name}.h")), graph.header(id)).unwrap();
    let mut settings = format!("{:?}\n", own.mode);
    for (file, code) in graph.sources_of(id) {
        write_if_changed(&folder.join("hip").join(&file), hip_source(&code, true)).unwrap();
        settings += &format!("hip/{file}\n");
    }
    if own.mode == Mode::NoScript {
        return Vec::new();
    }
    let mut script = Command::new(env::current_exe().unwrap());
    script.args(["--exact", "nvcc::build_script", "--ignored", "--nocapture"]).current_dir(&folder);
    script.envs(["HOST", "TARGET"].map(|name| (name, "x86_64-unknown-linux-gnu")));
    script.env(SETTINGS, settings).env("OUT_DIR", folder.join("out")).env("NUM_JOBS", "2");
    script.envs([("CARGO_PKG_NAME", &*name), ("CARGO_PKG_VERSION", "0.1.0"), ("DEBUG", "false")]);
    let is_release = seed % 2 == 0;
    script.env("PROFILE", if is_release { "release" } else { "debug" });
    script.env("OPT_LEVEL", if is_release { "3" } else { "0" });
    script.envs((id != graph.program()).then_some(("CARGO_MANIFEST_LINKS", &name)));
    for name in own.dependencies.iter().map(|&id| graph.name(id)) {
        let manifest = root.join(&name).join("out/hip-build/manifest.json");
        script.env(format!("DEP_{}_HIP_BUILD_MANIFEST", name.to_uppercase()), manifest);
    }
    let printed = Outcome::of(&mut script).succeeds().stdout;
    let directives =
        printed.lines().filter_map(|line| line.strip_prefix("cargo:")?.split_once('='));
    directives.map(|(key, value)| (key.trim_start_matches(':').into(), value.into())).collect()
}

/// Builds every crate, and links as rustc does: each crate's libraries after its dependents'.
fn build(graph: &Graph, root: &Path, seed: u64) -> Outcome {
    let crates =
        Vec::from_iter((0..graph.crates.len()).map(|id| run_script(graph, id, root, seed)));
    let mut link = Command::new("c++");
    link.current_dir(root).args(["main.cpp", "-o", "ours"]);
    for (key, value) in crates.iter().rev().flatten() {
        match (key.as_str(), value.rsplit_once('=')) {
            ("rustc-link-search", Some((_, folder))) => link.args(["-L", folder]),
            ("rustc-link-lib", Some((kind, name))) if kind.contains("+whole-archive") => {
                link.args(["-Wl,--whole-archive", "-l", name, "-Wl,--no-whole-archive"])
            }
            ("rustc-link-lib", Some((_, name))) => link.args(["-l", name]),
            _ => continue,
        };
    }
    Outcome::of(&mut link)
}

fn reference(graph: &Graph, root: &Path) -> Outcome {
    let mut nvcc = Command::new(env::var_os("NVCC").unwrap_or("nvcc".into()));
    nvcc.current_dir(root).args(["-rdc=true", "-arch=native", "-D__HIP_PLATFORM_NVIDIA__", "-I."]);
    nvcc.args((0..graph.crates.len()).map(|id| format!("-I{}/include", graph.name(id))));
    // The sources are HIP, so nvcc needs the headers that a build has written.
    let folders = (0..graph.crates.len())
        .flat_map(|id| fs::read_dir(root.join(graph.name(id)).join("out/hip-build")));
    let mut headers = folders.flatten().map(|entry| entry.unwrap().path().join("nvidia"));
    let headers: PathBuf = headers.find(|folder| folder.is_dir()).unwrap();
    nvcc.arg("-I").arg(headers).args(["-o", "reference", "-x", "cu", "main.cpp"]);
    Outcome::of(nvcc.args(graph.sources()))
}

fn compare(seed: u64) -> Verdict {
    let (graph, folder) = (generate_for(seed, Platform::Nvidia), tempfile::tempdir().unwrap());
    let root = folder.path();
    fs::write(root.join("test.h"), include_str!("../support/include/test.h")).unwrap();
    fs::write(root.join("main.cpp"), cpp_main(graph.calls.iter().map(String::as_str))).unwrap();
    let mut link = build(&graph, root, seed);
    let is_refused = link.link_was_refused()
        && (model::expects_refusal(&graph) || model::host_may_carry_pointers(&graph, true));
    if is_refused {
        link = build(&graph.joined(), root, seed);
    }
    link.succeeds();
    reference(&graph, root).succeeds();
    let values = |program| Outcome::of(&mut Command::new(root.join(program))).succeeds().values();
    let (expected, actual) = (values("reference"), values("ours"));
    assert_eq!(expected.len(), graph.calls.len());
    Verdict::of(expected, actual, is_refused)
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn graphs_print_the_same_as_nvccs_own_link() {
    let (waiting, verdicts) = (Mutex::new(seeds()), Mutex::new(BTreeMap::new()));
    let next = || waiting.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let verdict = panic::catch_unwind(|| compare(seed)).ok();
                    println!("seed {seed}: {verdict:?}");
                    verdicts.lock().unwrap().insert(seed, verdict);
                }
            });
        }
    });
    crate::conclude(verdicts.into_inner().unwrap());
}
