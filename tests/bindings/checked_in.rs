//! A copy of the bindings serves builds that have no compiler.

use std::fs;

use crate::bound_program;
use crate::support::{Outcome, Workspace, assert_mentions};

fn is_out_of_date(build: Outcome) -> bool {
    build.warnings().iter().any(|text| text.contains("src/gpu.rs is out of date"))
}

#[test]
fn copy_is_written_on_request_checked_by_real_builds_and_used_by_skipped_ones() {
    let main = "gpu::put(Launch::over(1), 1)?; gpu::extra::put(Launch::over(1), 2)?;";
    let app = bound_program(main)
        .ordinary("extra.hip", "__global__ void put(int value) {}")
        .with(r#".modules(["hip/extra.hip"]).checked_in_bindings("src/gpu.rs")"#);
    let mut workspace = Workspace::of([app]);
    let (copy, check) = (workspace.path("app/src/gpu.rs"), ["check", "--package", "app"]);

    let asks_for_a_copy = r#".checked_in_bindings("src/gpu.rs")"#;
    workspace.edit("app/build.rs", asks_for_a_copy, "/**/");
    let failure = workspace.env("HIP_BUILD_SKIP", "1").cargo(check).fails();
    assert_mentions(failure.stderr, ["call `checked_in_bindings`", "HIP_BUILD_UPDATE_BINDINGS=1"]);
    workspace.env_remove("HIP_BUILD_SKIP").edit("app/build.rs", "/**/", asks_for_a_copy);

    let failure = workspace.env("DOCS_RS", "1").cargo(check).fails();
    assert_mentions(failure.script_error(), ["src/gpu.rs", "HIP_BUILD_UPDATE_BINDINGS=1"]);
    assert!(is_out_of_date(workspace.env_remove("DOCS_RS").cargo(check).succeeds()));
    assert!(!copy.exists());

    workspace.env("HIP_BUILD_UPDATE_BINDINGS", "1").cargo(check).succeeds();
    let text = fs::read_to_string(&copy).unwrap();
    workspace.env_remove("HIP_BUILD_UPDATE_BINDINGS");
    workspace.write("app/src/gpu.rs", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert!(!is_out_of_date(workspace.env("GPU_TARGETS", "gfx908").cargo(check).succeeds()));

    workspace.edit("app/hip/extra.hip", "int value", "short value");
    assert!(is_out_of_date(workspace.cargo(check).succeeds()));

    workspace.env("HIP_BUILD_SKIP", "1").env("HIP_BUILD_CLANG", "/no/such/clang");
    workspace.cargo(check).succeeds();
    let used = fs::read_to_string(workspace.out_dir("app").join("gpu.rs")).unwrap();
    assert_mentions(used, ["value: i32"]);
}
