//! Work that is saved, within a build and between builds, never changes the result.

mod absent;
mod assembler_files;
mod common_header;
mod damage;
mod flag_files;
mod initialisers;
mod moved;
mod on_disk;
mod preamble;
mod precompiled;
mod shared;
#[path = "../standalone/mod.rs"]
mod standalone;
#[path = "../support/mod.rs"]
mod support;
mod target_folder;
mod wrappers;

use standalone::{Project, subjects};
use support::{assert_mentions, clang_major, unordered_content};

/// Compares the archives of builds with and without a precompiled header. Such a header can change
/// the order of functions, and clang 23 keeps two of its own in the image, where that shows.
#[track_caller]
fn assert_same_code(with: &[Vec<u8>], without: &[Vec<u8>]) {
    let is_reordered = clang_major() >= 23 && unordered_content(with) == unordered_content(without);
    assert!(with == without || is_reordered, "the code differs");
}

#[test]
fn comment_links_nothing_though_it_moves_every_line() {
    let mut project = Project::new();
    project.rdc("total.hip", "__device__ int total = 1;\nON_GPU(other, ++total)");
    project.rdc("value.hip", "extern __device__ int total;\nON_GPU(value, total += 10)").build();
    for file in ["total.hip", "value.hip"] {
        project.edit(file, "#include", "// A comment.\n\n#include");
    }
    let build = project.build();
    assert_eq!(subjects(&build, "compiled").len(), 4);
    assert_eq!([subjects(&build, "linked"), subjects(&build, "joined")], [[""; 0]; 2]);
    assert_eq!(project.values(&build, ["value", "other"]), [11, 12]);
}

#[test]
fn editing_one_function_of_a_file_relinks_only_the_kernels_that_reach_it() {
    let library = "__device__ int twice(int x) { return 2 * x; }
                   __device__ int next(int x) { return x + 1; }
                   NOINLINE __device__ int both(int x) { return next(twice(x)); }";
    let mut project = Project::new();
    project.rdc("library.hip", library);
    for name in ["twice", "next", "both"] {
        let code = format!("__device__ int {name}(int);\nON_GPU(use_{name}, {name}(10))");
        project.rdc(&format!("{name}.hip"), &code);
    }
    project.build();
    project.edit("library.hip", "2 * x", "3 * x");
    let build = project.build();
    assert_eq!(subjects(&build, "linked"), ["both.hip for gfx90a", "twice.hip for gfx90a"]);
    assert_eq!(project.values(&build, ["use_twice", "use_next", "use_both"]), [30, 11, 31]);
}

/// The reason in the verbose line that starts with `step`, which must also give a time.
#[track_caller]
fn reason(log: &str, step: &str) -> String {
    let start = format!("hip-build: {step} in ");
    assert_mentions(log, [&*start]);
    let line = log.split_once(&start).unwrap().1.lines().next().unwrap();
    let (seconds, reason) = line.split_once(" s: ").unwrap();
    assert!(seconds.parse::<f64>().is_ok(), "{line}");
    reason.to_owned()
}

#[test]
fn verbose_log_says_what_ran_for_how_long_and_why() {
    let mut project = Project::new();
    project.scratch.write("number.h", "#define NUMBER 1");
    project.rdc("value.hip", "#include \"number.h\"\nON_GPU(value, NUMBER + 10 + __cplusplus)");
    let reasons = |project: &Project| {
        let log = project.build().stderr;
        assert_mentions(&log, ["hip-build: planned 1 unit"]);
        let host = reason(&log, "compiled value.hip for host");
        assert_eq!(reason(&log, "compiled value.hip for gfx90a"), host);
        let archive = reason(&log, "archived libkernels_earlyrdc_device.a");
        [host, reason(&log, "linked value.hip for gfx90a"), archive]
    };
    assert_eq!(reasons(&project), ["not built before"; 3]);
    project.edit("value.hip", "10", "20");
    assert_eq!(
        reasons(&project),
        ["the source changed", "its device code changed", "an object changed"]
    );
    project.edit("number.h", "1", "2");
    assert_eq!(reasons(&project)[0], "a header changed");
    assert_eq!(reasons(project.call("flag", "-std=c++14"))[0], "a flag changed");

    assert_eq!(project.env("HIP_BUILD_VERBOSE", "0").clean().build().stderr, "");
    assert_mentions(project.env("HIP_BUILD_VERBOSE", "loud").error(), ["HIP_BUILD_VERBOSE"]);
}
