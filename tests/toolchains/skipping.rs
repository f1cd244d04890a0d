//! Builds on a machine without ROCm.

use crate::support::crates::{app, caller, math};
use crate::support::{Package, Workspace, assert_mentions};

fn blur() -> Package {
    caller("blur", "math", "twice.h", "twice(21)")
}

/// Any search for a toolchain or an architecture fails here.
fn without_rocm(packages: impl IntoIterator<Item = Package>) -> Workspace {
    let mut workspace = Workspace::of(packages);
    let absent = workspace.path("absent");
    workspace.env("HIP_BUILD_CLANG", absent).env("HIP_BUILD_ARCH", "none");
    workspace
}

#[test]
fn skipped_build_checks_and_documents_but_never_links() {
    // The program names no function of ours, so only our own guard can stop the link.
    let mut workspace = without_rocm([math(), blur(), app(["blur"], [])]);
    for (variable, command) in [("HIP_BUILD_SKIP", "check"), ("DOCS_RS", "doc")] {
        workspace.env(variable, "1").cargo([command]).succeeds();
        assert_mentions(workspace.try_build("app").fails().stderr, ["linking with", variable]);
        workspace.env_remove(variable);
    }
    assert_mentions(workspace.env("HIP_BUILD_SKIP", "0").build_error("app"), ["HIP_BUILD_CLANG"]);
}

#[test]
fn skipped_check_between_two_builds_costs_no_compile() {
    let mut workspace = Workspace::of([math(), blur(), app(["blur"], ["blur"])]);
    workspace.build("app");
    let check = workspace.env("HIP_BUILD_SKIP", "1").cargo(["check"]).succeeds();
    assert_eq!(check.scripts, ["blur", "math"]);
    let build = workspace.env_remove("HIP_BUILD_SKIP").build("app");
    assert_eq!((build.scripts.len(), build.steps("compiled").len()), (2, 0));
    assert_eq!(workspace.run_built("app").values(), [42]);
}

#[test]
fn embedded_outputs_pass_a_skipped_check_and_never_link() {
    let mut workspace = without_rocm([]);
    workspace.env("HIP_BUILD_SKIP", "1").env_remove("HIP_BUILD_ARCH");
    for (output, file) in [("Fatbin", "app.hipfb"), ("CodeObjects", "app-gfx90a.hsaco")] {
        let main = format!(
            r#"fn main() {{ dbg!(include_bytes!(concat!(env!("OUT_DIR"), "/{file}")).len()); }}"#
        );
        let calls = format!(r#".arch("gfx90a").device_only(true).emit(Output::{output})"#);
        let program = app([], []).rdc("one.hip", "ON_GPU(one, 1)").file("src/main.rs", &main);
        workspace.add(program.with(&calls)).cargo(["check"]).succeeds();
        assert_mentions(workspace.try_build("app").fails().stderr, ["HIP_BUILD_SKIP"]);
    }
}

#[test]
fn disabled_crates_give_a_program_that_needs_no_rocm() {
    let [library, user] = [math(), blur()].map(|package| package.with(".enabled(false)"));
    let workspace = without_rocm([library, user, app(["blur"], []).compiles()]);
    workspace.cargo(["run"]).succeeds();
    for package in ["math", "blur", "app"] {
        assert_eq!(workspace.directives(package, "rustc-link-lib"), [""; 0]);
    }
}

#[test]
fn disabled_crate_passes_on_its_exports_and_its_dependencies_code() {
    let middle = blur().header("scale.h", "#define SCALE 5").with(".enabled(false)");
    let code = "#include <scale.h>\n#include <twice.h>\nON_GPU(value, twice(SCALE))";
    let workspace = Workspace::of([math(), middle, app(["blur"], ["value"]).rdc("v.hip", code)]);
    assert_eq!(workspace.run("app").values(), [10]);
}

#[test]
fn call_into_a_disabled_crate_says_that_it_is_disabled() {
    let error = Workspace::of([math().with(".enabled(false)"), blur()]).build_error("blur");
    assert_mentions(error, ["twice(int)", "math", "enabled(false)"]);
}
