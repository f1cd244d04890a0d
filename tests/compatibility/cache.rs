//! A `HIP_BUILD_CACHE_DIR` that a release filled.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::release::{RELEASES, Release};
use crate::support::crates::{adder, app, counter};
use crate::support::{Outcome, Package, Scratch};

/// Builds and runs a program from nothing, and counts the steps that the cache did not save.
fn steps_to_build(
    cache: &Path,
    release: &Release,
    with_version: &dyn Fn(Package) -> Package,
) -> usize {
    // Cargo reuses the compiled libraries only in a graph that has both, hence the empty script.
    let program = app(["user"], ["user", "read_count"]).script("");
    let mut workspace =
        release.workspace([with_version(counter()), with_version(adder("user", 1)), program]);
    let build = workspace.env("HIP_BUILD_CACHE_DIR", cache).build("app");
    assert!(!build.stderr.contains("HIP_BUILD_CACHE_DIR"), "{build}");
    assert_eq!(workspace.run_built("app").values(), [101, 101]);
    build.steps("compiled").len() + build.steps("linked").len()
}

fn entry_sizes(cache: &Path) -> Vec<u64> {
    let mut find = Command::new("find");
    find.arg(cache).args(["-mindepth", "3", "-type", "f", "-printf", "%s\n"]);
    Outcome::of(&mut find).succeeds().stdout.lines().map(|size| size.parse().unwrap()).collect()
}

fn cargo_hip_cache(cache: &Path, arguments: &[&str]) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-hip"));
    command.args(["hip", "cache"]).args(arguments).arg("--json").env("HIP_BUILD_CACHE_DIR", cache);
    serde_json::from_str(&Outcome::of(&mut command).succeeds().stdout).unwrap()
}

#[test]
fn released_cache_is_listed_whole_shared_by_both_versions_and_pruned() {
    for release in &RELEASES {
        let released = |package| release.builds(package);
        let scratch = Scratch::new();
        let cache = scratch.path("cache");
        assert!(steps_to_build(&cache, release, &released) > 0);
        let sizes = entry_sizes(&cache);
        assert!(sizes.len() >= 4, "{sizes:?}");

        let listing = cargo_hip_cache(&cache, &[]);
        assert_eq!(listing["entries"], sizes.len());
        assert_eq!(listing["bytes"], sizes.iter().sum::<u64>());

        let today = |package| package;
        steps_to_build(&cache, release, &today);
        assert_eq!(steps_to_build(&cache, release, &today), 0);
        assert_eq!(
            steps_to_build(&cache, release, &released),
            0,
            "today's build spoilt the release's entries"
        );

        let entries = entry_sizes(&cache).len();
        assert_eq!(cargo_hip_cache(&cache, &["prune", "--all"])["removed_entries"], entries);
        assert_eq!(entry_sizes(&cache), [0_u64; 0]);
    }
}
