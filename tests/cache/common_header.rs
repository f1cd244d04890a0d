//! A user's header that several sources begin with, against builds that precompile nothing.

use crate::standalone::{Project, archives, subjects};
use crate::support::{Outcome, assert_mentions};

const NAMES: [&str; 3] = ["a", "b", "c"];

/// Three sources that begin with `common.h` and return `NUMBER`. `a.hip` gets there through `a.h`.
fn project(more_in_header: &str) -> Project {
    let mut project = Project::with_real_headers();
    let header = format!("#pragma once\n#define NUMBER 10\n#include <test.h>\n{more_in_header}\n");
    project.scratch.write("common.h", header);
    project.scratch.write("a.h", "#pragma once\n#include \"common.h\"\n#define AFTER\n");
    for (name, first) in NAMES.into_iter().zip(["a.h", "common.h", "common.h"]) {
        let code = format!("#include \"{first}\"\nON_GPU({name}, NUMBER + threadIdx.x)\n");
        project.scratch.write(format!("{name}.hip"), code);
        project.call("source", &format!("{name}.hip"));
    }
    project.env("NUM_JOBS", "2");
    project
}

fn times_made(build: &Outcome) -> usize {
    subjects(build, "precompiled common.h").len()
}

#[test]
fn it_gives_the_same_code_and_follows_its_text() {
    let mut project = project("");
    let build = project.build();
    assert_eq!((subjects(&build, "precompiled").len(), times_made(&build)), (2, 2), "{build}");
    assert!(!build.stderr.contains("a precompiled header broke"), "{build}");

    project.edit("common.h", "NUMBER 10", "NUMBER 20");
    let build = project.build();
    assert_eq!((times_made(&build), project.values(&build, NAMES)), (2, vec![20; 3]));
    let with = archives(&build);
    // No header is precompiled for a wrapper.
    let without = archives(&project.env("HIP_BUILD_WRAPPER", "env").clean().build());
    crate::assert_same_code(&with, &without);
}

#[test]
fn it_is_not_made_while_every_pass_has_a_core() {
    assert_eq!(times_made(&project("").env("NUM_JOBS", "6").build()), 0);
}

#[test]
fn source_for_which_it_would_mean_something_else_does_without() {
    // `a.hip` has opened `a.h` already, so for it `AFTER` is not defined yet.
    let circular = "#include \"a.h\"\n#ifdef AFTER\n#undef NUMBER\n#define NUMBER 20\n#endif";
    let project = project(circular);
    let build = project.build();
    assert_eq!((times_made(&build), project.values(&build, NAMES)), (2, vec![10, 20, 20]));
}

#[test]
fn header_that_depends_on_what_includes_it_is_not_shared() {
    let project = project("#undef NUMBER\nconstexpr int NUMBER = __INCLUDE_LEVEL__;");
    let build = project.build();
    assert_eq!(project.values(&build, NAMES), [2, 1, 1]);
    assert_mentions(build.stderr, ["not using common.h", "which source includes it"]);
}

#[test]
fn header_that_initialises_a_host_variable_is_shared_only_for_the_device() {
    let build = project("#include <cstdlib>\nstatic int seed = std::rand();").build();
    assert_mentions(&build.stderr, ["not using common.h for host", "when the program starts"]);
    assert!(!build.stderr.contains("not using common.h for gfx"), "{build}");
}
