//! What a person sees while a build runs, and when it fails.

use crate::standalone::{Project, script};
use crate::support::crates::app;
use crate::support::{ARCH, OTHER_ARCH, Outcome, Workspace, assert_mentions};

#[test]
fn fault_in_a_header_of_many_sources_and_architectures_is_shown_once() {
    let mut project = Project::new();
    project.env("GPU_TARGETS", format!("{ARCH},{OTHER_ARCH}"));
    let code = "#include \"common.h\"";
    project.rdc("a.hip", code).rdc("b.hip", code).ordinary("c.hip", code);

    project.scratch.write("common.h", "inline int f() { return 1 / 0; }");
    let log = project.build().stderr;
    assert_eq!(log.matches("warning: division by zero").count(), 1, "{log}");

    project.scratch.write("common.h", "inline int f() { return missing; }");
    let log = project.error();
    let (summary, messages) = log.split_once("In file included from").expect(&log);
    for part in [summary, messages] {
        assert_eq!(part.matches("undeclared identifier 'missing'").count(), 1, "{log}");
    }
}

#[test]
fn progress_is_shown_while_the_build_runs_under_two_vs() {
    let mut workspace = Workspace::of([app([], ["value"]).ordinary("a.hip", "ON_GPU(value, 1)")]);
    // The compile goes on only once Cargo has shown that it is running.
    let wait = r#"timeout 60 sh -c 'until grep -q "left: compiling" ../log; do sleep 0.1; done' &&
                  exec "$@""#;
    let wrapper = script(&workspace.scratch, "wait", wait);
    let log = std::fs::File::create(workspace.path("log")).unwrap();
    let mut cargo = workspace.env("HIP_BUILD_WRAPPER", wrapper).cargo_command();
    workspace.finish(cargo.args(["build", "-vv"]).stdout(log)).succeeds();
    let log = std::fs::read_to_string(workspace.path("log")).unwrap();
    assert_mentions(log, ["progress: 0 done, ", " left: compiling hip/a.hip for "]);
}

#[test]
fn windows_or_macos_target_is_refused_unless_the_hip_code_is_left_out() {
    for target in ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"] {
        let mut project = Project::of("1");
        project.env("HOST", target).env("TARGET", target);
        assert_mentions(project.error(), [target, "`enabled(false)`"]);
        Outcome::of(&mut project.call("enabled", "false").command()).succeeds();
    }
}
