//! An incremental build treats host code as any other build does.

use crate::standalone::Project;
use crate::support::assert_mentions;

fn project(code: &str) -> Project {
    let mut project = Project::new();
    project.ordinary("a.hip", code).env("HIP_BUILD_INCREMENTAL", "1");
    project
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
