//! In an incremental build, the edit of a kernel does not optimise the source's host code again.

use crate::standalone::{Project, archives, subjects};
use crate::support::assert_mentions;

fn project(code: &str) -> Project {
    let mut project = Project::new();
    project.ordinary("a.hip", code).env("HIP_BUILD_INCREMENTAL", "1");
    project
}

#[test]
fn host_code_is_optimised_only_when_it_changes() {
    let mut project = project("ON_GPU(on_gpu, 100)\nON_HOST(on_host, 1000)");
    let optimised = |project: &Project, values| {
        let build = project.build();
        assert_eq!(project.values(&build, ["on_gpu", "on_host"]), values);
        subjects(&build, "optimised").len()
    };
    assert_eq!(optimised(&project, [100, 1000]), 1);
    project.edit("a.hip", "100)", "20 + 3)");
    assert_eq!(optimised(&project, [23, 1000]), 0);
    project.edit("a.hip", "1000", "2000");
    assert_eq!(optimised(&project, [23, 2000]), 1);

    // With a wrapper, clang makes the object in one step.
    let in_two_steps = archives(&project.build());
    let in_one_step = project.env("HIP_BUILD_WRAPPER", "env").clean().build();
    assert_eq!(subjects(&in_one_step, "optimised"), [""; 0]);
    assert!(in_two_steps == archives(&in_one_step), "the code differs");
}

#[test]
fn what_the_optimiser_says_names_its_line() {
    let code = |level| {
        format!(
            "extern \"C\" __attribute__(({level}(\"do not call it\"))) int getpid();
             ON_HOST(value, getpid())"
        )
    };
    assert_mentions(project(&code("warning")).build().to_string(), ["a.hip:3:", "do not call it"]);
    assert_mentions(project(&code("error")).error(), ["a.hip:3:", "do not call it"]);
}
