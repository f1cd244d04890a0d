//! A unity build gives the results of a separate one, or is refused.

use hip_build::ErrorKind;

use crate::standalone::{Project, refusal, subjects};
use crate::support::{Scratch, assert_mentions};
use crate::{CALLS_TWICE, TWICE};

#[track_caller]
fn unity_error(kind: ErrorKind, header: &str, first: &str, second: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("common.h", format!("#pragma once\n{header}"));
    let sources = [("first.hip", first), ("second.hip", second)]
        .map(|(file, code)| scratch.hip(file, &format!("#include \"common.h\"\n{code}")));
    refusal(kind, scratch.builder().rdc_sources(sources).unity(true))
}

#[test]
fn unity_compiles_once_and_gives_the_same_results() {
    let mut project = Project::new();
    project
        .rdc("twice.hip", &format!("{TWICE}\n__device__ int total = 100;"))
        .rdc("value.hip", CALLS_TWICE)
        .rdc("own.hip", "static __device__ int mine = 5;\nON_GPU(own, ++mine + __LINE__)")
        .rdc("sum.hip", "extern __device__ int total;\nON_GPU(sum, ++total)")
        .ordinary("plain.hip", "static __device__ int mine = 50;\nON_GPU(plain, ++mine)");
    let observe = |project: &Project| {
        let build = project.clean().build();
        let passes = subjects(&build, "compiled");
        let host_passes = passes.iter().filter(|pass| pass.ends_with("for host")).count();
        (project.values(&build, ["value", "own", "sum", "sum", "plain"]), host_passes)
    };
    let expected = vec![42, 9, 101, 102, 51];
    assert_eq!(observe(&project), (expected.clone(), 5));
    assert_eq!(observe(project.call("unity", "true")), (expected, 2));

    project.edit("twice.hip", "2 * x", "3 * x");
    assert_eq!(project.value(), 63);
}

#[test]
fn variable_turns_unity_off_to_check_that_sources_stand_alone() {
    let mut project = Project::new();
    project.rdc("twice.hip", TWICE).rdc("value.hip", "ON_GPU(value, twice(21))");
    assert_eq!(project.call("unity", "true").value(), 42);
    let error = project.env("HIP_BUILD_UNITY", "0").error();
    assert_mentions(error, ["value.hip:2:", "undeclared identifier 'twice'"]);
    assert_eq!(project.call("unity", "false").env("HIP_BUILD_UNITY", "1").value(), 42);
}

#[test]
fn source_with_its_own_flag_keeps_it() {
    let scratch = Scratch::new();
    let flagged = scratch.hip("twice.hip", &TWICE.replace('2', "FACTOR"));
    let other = scratch.hip("other.hip", "#ifdef FACTOR\n#error the flag leaked\n#endif");
    let mut build = scratch.builder();
    build.rdc_sources([&flagged, &other, &scratch.hip("value.hip", CALLS_TWICE)]).unity(true);
    let artifacts = build.file_flag(&flagged, "-DFACTOR=3").try_compile("kernels").unwrap();
    assert_eq!(scratch.run(&artifacts, ["value"]).values(), [63]);
}

#[test]
fn messages_point_at_the_real_files() {
    let error = unity_error(ErrorKind::Compile, "", "", "int x = undeclared;");
    assert_mentions(error, ["second.hip:3:9: error: use of undeclared identifier"]);
    let error = unity_error(ErrorKind::Link, "", "", CALLS_TWICE);
    assert_mentions(error, ["twice(int)", "second.hip"]);
}

#[test]
fn clash_of_static_names_blames_unity() {
    for code in ["static __device__ int helper() { return 1; }", "namespace { int helper; }"] {
        let error = unity_error(ErrorKind::Compile, "", code, code);
        assert_mentions(error, ["helper", "first.hip:3", "second.hip:3", "`unity(true)`"]);
    }
}

#[test]
fn static_variable_of_a_header_is_refused() {
    for (header, expression) in [
        ("static __device__ int hits;", "++hits"),
        ("namespace { __device__ int hits; }", "++hits"),
        ("static __device__ int next() { static int hits; return ++hits; }", "next()"),
    ] {
        let [first, second] = ["a", "b"].map(|name| format!("ON_GPU({name}, {expression})"));
        let error = unity_error(ErrorKind::Input, header, &first, &second);
        assert_mentions(error, ["hits", "unity", "first.hip", "second.hip", "help:"]);
    }
}
