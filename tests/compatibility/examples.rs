//! The last release's example crates, unchanged, against today's library.

use std::fs;

use crate::release::RELEASES;
use crate::support::{ARCH, Outcome, PROJECT, Workspace, assert_mentions, simulated};

/// Each compares the GPU's result with the CPU's, and fails if they differ.
const PROGRAMS: [&str; 7] =
    ["saxpy", "image-filter", "estimate-pi", "census", "tiles", "beside-hip-sys", "cmake-archive"];

#[test]
fn released_examples_build_without_a_warning_and_agree_with_the_cpu() {
    let [.., release] = &RELEASES;
    let mut workspace = Workspace::of([]);
    release.unpack(&workspace.path("release"));
    // Only the workspace's own files change: where hip-build is, and the versions that it needs.
    let manifest = "release/example-crates/Cargo.toml";
    workspace.edit(manifest, r#"path = "..""#, &format!("path = {PROJECT:?}"));
    workspace.edit(manifest, "../hip-launch", &format!("{PROJECT}/hip-launch"));
    let lock_file = workspace.path("release/example-crates/Cargo.lock");
    fs::copy(workspace.path("Cargo.lock"), lock_file).unwrap();

    workspace.env_remove("HIP_BUILD_VERBOSE").env("HIP_BUILD_ARCH", ARCH);
    workspace.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    let build = workspace.cargo(["build", "--manifest-path", manifest]).succeeds();
    assert!(!build.stderr.contains("warning"), "{build}");
    for program in PROGRAMS {
        let run = Outcome::of(&mut simulated(workspace.output(program))).succeeds();
        assert_mentions(run.stdout, ["CPU"]);
    }
}
