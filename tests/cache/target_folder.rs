//! The cache that every build has, in its target folder.

use std::process::Command;

use crate::support::crates::app;
use crate::support::{Outcome, Package, Workspace};

/// The sizes of the cache's files, and how many names each has.
fn cached_files(workspace: &Workspace) -> Vec<(u64, u64)> {
    let mut find = Command::new("find");
    find.arg(workspace.path("target")).args(["-path", "*/scratch-*/hip-build/v1/*/*"]);
    let listing = Outcome::of(find.args(["-printf", "%s %n\n"])).succeeds().stdout;
    let pairs = listing.lines().map(|line| line.split_once(' ').unwrap());
    pairs.map(|(size, names)| (size.parse().unwrap(), names.parse().unwrap())).collect()
}

#[test]
fn check_clippy_build_and_features_share_every_compile() {
    let code = "char large[1 << 20] = {1};\nON_GPU(value, 7)";
    let package = app([], ["value"]).rdc("value.hip", code).manifest("[features]\nextra = []\n");
    let mut workspace = Workspace::of([package]);
    assert_eq!(workspace.cargo(["check"]).succeeds().steps("compiled").len(), 2);
    for command in ["clippy", "build --features extra"] {
        let build = workspace.cargo(command.split(' ')).succeeds();
        assert_eq!(build.scripts, ["app"]);
        assert_eq!([build.steps("compiled"), build.steps("linked")], [[""; 0]; 2]);
    }
    assert_eq!(workspace.run_built("app").values(), [7]);
    let files = cached_files(&workspace);
    let large: Vec<_> = files.iter().filter(|(size, _)| *size > 1 << 20).collect();
    assert!(matches!(large[..], [(_, names)] if *names > 1), "not one linked file: {large:?}");

    workspace.edit("app/hip/value.hip", "7", "8");
    assert_eq!(workspace.env("HIP_BUILD_CACHE_SIZE", "100K").run("app").values(), [8]);
    assert!(cached_files(&workspace).iter().map(|(size, _)| size).sum::<u64>() <= 100 << 10);
}

#[test]
fn crates_share_a_precompiled_header_unless_their_folders_change_it() {
    let library = |name: &str, number: &str| {
        let code = format!("ON_GPU({name}, {number} + threadIdx.x)");
        Package::library(name).real_headers().rdc("a.hip", &code).header("own.h", "")
    };
    let first = library("first", "1").rdc("b.hip", "");
    let second = library("second", "2").depends_on(["first"]).rdc("b.hip", "");
    let hiding = "#include_next <hip/hip_runtime.h>\n#define NUMBER 3";
    let third = library("third", "NUMBER").depends_on(["second"]).rdc("b.hip", "");
    let third = third.header("hip/hip_runtime.h", hiding);
    let workspace = Workspace::of([first, second, third, app(["third"], ["second", "third"])]);
    let build = workspace.build("app");
    let count = |name: &str| {
        let start = format!("warning: {name}@0.1.0: hip-build: precompiled ");
        build.stderr.matches(&start).count()
    };
    assert_eq!(["first", "second", "third"].map(count), [2, 0, 2]);
    assert_eq!(workspace.run_built("app").values(), [2, 3]);
}
