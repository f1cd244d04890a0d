//! Only the steps whose inputs changed in content run again, and every input counts.

mod support;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use support::crates::{adder, app, caller, counter, math};
use support::{ARCH, Outcome, Package, Workspace, assert_mentions, kernels, toolchain};

/// The `<file name> for <side>` of each step of one kind, sorted.
fn redone(build: &Outcome, verb: &str) -> Vec<String> {
    let subject = |step: &&str| {
        let path = step.split_once(" in ").unwrap().0;
        path.rsplit('/').next().unwrap().to_owned()
    };
    let mut steps: Vec<_> = build.steps(verb).iter().map(subject).collect();
    steps.sort();
    steps
}

#[track_caller]
fn assert_no_step_ran(build: &Outcome) {
    for verb in ["compiled", "precompiled", "linked", "joined"] {
        assert!(build.steps(verb).is_empty(), "{build}");
    }
}

fn program(code: &str) -> Package {
    app([], ["value"]).rdc("value.hip", code)
}

fn library_and_user() -> Workspace {
    let library = math().ordinary("plain.hip", "ON_GPU(plain, 1)");
    let user = caller("blur", "math", "twice.h", "twice(21)");
    Workspace::of([library, user, app(["blur"], ["blur"])])
}

#[test]
fn second_build_runs_no_script() {
    let workspace = library_and_user();
    assert_eq!(workspace.build("app").scripts, ["blur", "math"]);
    let second = workspace.build("app");
    assert!(second.scripts.is_empty() && !second.stderr.contains("Compiling"), "{second}");
    workspace.edit("math/src/lib.rs", "pub fn print", "pub fn renamed");
    assert!(workspace.build("app").scripts.is_empty());
}

#[test]
fn new_times_on_the_same_content_redo_nothing() {
    let workspace = library_and_user();
    workspace.build("app");
    for file in ["math/hip/twice.hip", "math/hip/plain.hip", "math/include/twice.h"] {
        workspace.touch(file);
    }
    let build = workspace.build("app");
    assert_eq!(build.scripts, ["blur", "math"]);
    assert_no_step_ran(&build);
}

#[test]
fn editing_one_of_ten_sources_recompiles_it_and_relinks_one_image() {
    let mut package = Package::program("app");
    for n in 0..10 {
        let code = format!("ON_GPU(k{n}, {n} + 0)");
        package = package.rdc(&format!("k{n}.hip"), &code).prints([format!("k{n}")]);
    }
    let workspace = Workspace::of([package]);
    let cold = workspace.build("app");
    assert_eq!((cold.steps("compiled").len(), cold.steps("linked").len()), (20, 10));

    workspace.edit("app/hip/k4.hip", "+ 0", "+ 40");
    let build = workspace.build("app");
    assert_eq!(redone(&build, "compiled"), ["k4.hip for gfx90a", "k4.hip for host"]);
    assert_eq!(redone(&build, "linked"), ["k4.hip for gfx90a"]);
    assert_eq!(workspace.run_built("app").values(), [0, 1, 2, 3, 44, 5, 6, 7, 8, 9]);
}

#[test]
fn editing_host_code_relinks_no_image() {
    let code = "ON_GPU(device, 1)\nON_HOST(value, device() + 10)";
    let workspace = Workspace::of([program(code)]);
    workspace.build("app");
    workspace.edit("app/hip/value.hip", "+ 10", "+ 20");
    let build = workspace.build("app");
    assert!(build.steps("linked").is_empty(), "{build}");
    assert_eq!(workspace.run_built("app").values(), [21]);
}

#[test]
fn device_code_is_read_again_only_after_it_changed() {
    let code = |name| format!("ON_GPU(gpu_{name}, 1 + 2)\nON_HOST({name}, gpu_{name}() + 10)");
    let package = app([], ["first", "second"]).with(".incremental(true)");
    let package = package.rdc("first.hip", &code("first")).ordinary("second.hip", &code("second"));
    let workspace = Workspace::of([package]);
    workspace.build("app");
    // Each file is left alone in the build before its edit, and must still be known.
    for file in ["hip/first.hip", "hip/second.hip"] {
        workspace.edit(&format!("app/{file}"), "+ 10", "+ 20");
        let build = workspace.build("app");
        assert_eq!(build.steps("kept"), [format!("the device code of {file} for {ARCH}")]);
    }
    assert_eq!(workspace.run_built("app").values(), [23, 23]);

    workspace.edit("app/hip/first.hip", "1 + 2", "1 + 3");
    workspace.edit("app/hip/second.hip", "1 + 2", "1 + 4");
    assert!(workspace.build("app").steps("kept").is_empty());
    assert_eq!(workspace.run_built("app").values(), [24, 25]);
}

#[test]
fn header_that_one_pass_reads_redoes_that_pass() {
    let code = r#"#ifdef __HIP_DEVICE_COMPILE__
                  #include "device.h"
                  #else
                  #include "host.h"
                  #endif
                  ON_GPU(device, SIDE)
                  ON_HOST(value, device() + SIDE)"#;
    let package =
        program(code).file("hip/device.h", "#define SIDE 1").file("hip/host.h", "#define SIDE 10");
    let workspace = Workspace::of([package]);
    assert_eq!(workspace.run("app").values(), [11]);

    workspace.edit("app/hip/device.h", "1", "2");
    assert_eq!(redone(&workspace.build("app"), "compiled"), ["value.hip for gfx90a"]);
    assert_eq!(workspace.run_built("app").values(), [12]);

    workspace.edit("app/hip/host.h", "10", "20");
    assert_eq!(redone(&workspace.build("app"), "compiled"), ["value.hip for host"]);
    assert_eq!(workspace.run_built("app").values(), [22]);
}

#[test]
fn device_only_header_counts_with_the_real_headers_and_in_ordinary_sources() {
    let code = |name| {
        format!(
            "#ifdef __HIP_DEVICE_COMPILE__\n#include \"device.h\"\n#else\n#define NUMBER 0\n#endif
             ON_GPU({name}, NUMBER + threadIdx.x)"
        )
    };
    let package = app([], ["a", "b"]).real_headers().file("hip/device.h", "#define NUMBER 1");
    let workspace = Workspace::of([package.rdc("a.hip", &code("a")).ordinary("b.hip", &code("b"))]);
    assert_eq!(workspace.run("app").values(), [1, 1]);
    assert!(workspace.build("app").scripts.is_empty());
    workspace.edit("app/hip/device.h", "1", "2");
    assert_eq!(workspace.run("app").values(), [2, 2]);
}

#[test]
fn editing_a_dependencys_function_relinks_its_callers_without_compiling_them() {
    let mut workspace = library_and_user();
    let user = caller("blur", "math", "twice.h", "twice(21)");
    workspace.add(user.rdc("apart.hip", "ON_GPU(apart, 1)")).build("app");
    workspace.edit("math/hip/twice.hip", "2 * x", "3 * x");
    let build = workspace.build("app");
    assert_eq!(redone(&build, "compiled"), ["twice.hip for gfx90a", "twice.hip for host"]);
    assert_eq!(redone(&build, "linked"), ["blur.hip for gfx90a"]);
    assert_eq!(workspace.run_built("app").values(), [63]);
}

#[test]
fn editing_a_dependencys_exports_recompiles_its_users() {
    let library = |offset: &str| math().with(&format!(r#".export_define("OFFSET", "{offset}")"#));
    let mut workspace = Workspace::of([
        library("1").header("scale.h", "#define SCALE 10"),
        caller("blur", "math", "scale.h", "SCALE + OFFSET"),
        app(["blur"], ["blur"]),
    ]);
    assert_eq!(workspace.run("app").values(), [11]);
    workspace.edit("math/include/scale.h", "10", "20");
    assert_eq!(workspace.run("app").values(), [21]);
    assert_eq!(workspace.add(library("2")).run("app").values(), [22]);
}

#[test]
fn editing_one_unit_of_a_merged_image_relinks_its_slice_alone() {
    let user = adder("user", 1).rdc("more.hip", "#include <counter.h>\nON_GPU(more, add(10))");
    let workspace = Workspace::of([counter(), user, app(["user"], ["user", "more", "read_count"])]);
    workspace.build("app");
    workspace.edit("user/hip/more.hip", "add(10)", "add(20)");
    let build = workspace.build("app");
    assert_eq!(redone(&build, "linked"), ["more.hip for gfx90a"]);
    assert_eq!(build.steps("joined").len(), 1);
    assert_eq!(workspace.run_built("app").values(), [101, 121, 121]);
}

#[test]
fn edits_merge_images_and_part_them_again() {
    let user = caller("user", "counter", "counter.h", "-1");
    let workspace = Workspace::of([counter(), user, app(["user"], ["user", "read_count"])]);
    let observe = || {
        let run = workspace.run("app");
        (run.values(), run.registered_images())
    };
    assert_eq!(observe(), (vec![-1, 100], 2));
    workspace.edit("user/hip/user.hip", "-1", "add(1)");
    assert_eq!(observe(), (vec![101, 101], 1));
    workspace.edit("user/hip/user.hip", "add(1)", "-2");
    assert_eq!(observe(), (vec![-2, 100], 2));
}

#[test]
fn changed_flags_redo_the_passes_that_get_them() {
    let package = |calls: &str| program("ON_GPU(value, A)").rdc("other.hip", "").with(calls);
    let mut workspace = Workspace::of([package(r#".define("A", "1")"#)]);
    assert_eq!(workspace.run("app").values(), [1]);
    assert_eq!(workspace.add(package(r#".define("A", "2")"#)).run("app").values(), [2]);

    let host = r#".define("A", "2").host_flag("-DB")"#;
    let build = workspace.add(package(host)).build("app");
    assert_eq!(redone(&build, "compiled"), ["other.hip for host", "value.hip for host"]);

    let file = format!(r#"{host}.file_flag("hip/other.hip", "-DC")"#);
    let build = workspace.add(package(&file)).build("app");
    assert_eq!(redone(&build, "compiled"), ["other.hip for gfx90a", "other.hip for host"]);
}

#[test]
fn changed_variables_rerun_the_script() {
    let mut workspace = Workspace::of([program("ON_GPU(value, A)")]);
    assert_eq!(workspace.env("HIP_BUILD_FLAGS", "-DA=1").run("app").values(), [1]);
    assert_eq!(workspace.env("HIP_BUILD_FLAGS", "-DA=2").run("app").values(), [2]);

    let build = workspace.env("HIP_BUILD_ARCH", "gfx90a,gfx908").build("app");
    assert_eq!(redone(&build, "linked"), ["value.hip for gfx908"]);
    assert!(!redone(&build, "compiled").contains(&"value.hip for gfx90a".to_owned()), "{build}");
}

#[test]
fn variable_that_clang_reads_is_an_input() {
    let mut workspace = Workspace::of([program("#include <found.h>\nON_GPU(value, FOUND)")]);
    for number in [1, 2] {
        let header =
            workspace.write(&format!("folder{number}/found.h"), format!("#define FOUND {number}"));
        assert_eq!(workspace.env("CPATH", header.parent().unwrap()).run("app").values(), [number]);
    }
}

#[test]
fn compiler_replaced_in_place_rebuilds_everything() {
    let mut workspace = Workspace::of([program("ON_GPU(value, RELEASE)")]);
    let install = |workspace: &Workspace, release: i32| {
        let clang = toolchain().clang();
        let script = format!("#!/bin/sh\nexec {clang:?} \"$@\" -DRELEASE={release}\n");
        let path = workspace.write("compiler/clang", script);
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        path
    };
    let clang = install(&workspace, 1);
    assert_eq!(workspace.env("HIP_BUILD_CLANG", clang).run("app").values(), [1]);
    install(&workspace, 2);
    assert_eq!(workspace.build("app").steps("compiled").len(), 2);
    assert_eq!(workspace.run_built("app").values(), [2]);
}

#[test]
fn content_decides_when_a_file_goes_back_in_time() {
    let workspace = Workspace::of([program("ON_GPU(value, 1)").rdc("other.hip", "")]);
    let set_old_time = || {
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        File::open(workspace.path("app/hip/value.hip")).unwrap().set_modified(long_ago).unwrap();
    };
    set_old_time();
    assert_eq!(workspace.run("app").values(), [1]);
    workspace.edit("app/hip/value.hip", "1", "2");
    set_old_time();
    workspace.touch("app/hip/other.hip");
    assert_eq!(workspace.run("app").values(), [2]);
}

#[test]
fn removed_source_and_header_leave_no_trace() {
    let before = program("#include \"old.h\"\nON_GPU(value, 1)")
        .file("hip/old.h", "")
        .rdc("gone.hip", "ON_GPU(gone, 2)")
        .ordinary("lost.hip", "ON_GPU(lost, 3)");
    let mut workspace = Workspace::of([before]);
    workspace.build("app");
    for file in ["old.h", "gone.hip", "lost.hip"] {
        fs::remove_file(workspace.path("app/hip").join(file)).unwrap();
    }
    assert_eq!(workspace.add(program("ON_GPU(value, 4)")).run("app").values(), [4]);
    assert_eq!(kernels(workspace.output("app"), ARCH), ["value_kernel"]);
    assert!(workspace.build("app").scripts.is_empty());
}

#[test]
fn source_generated_by_the_script_does_not_rerun_it() {
    let script = r##"
        let source = std::env::var("OUT_DIR").unwrap() + "/generated.hip";
        std::fs::write(&source, "#include <test.h>\nON_GPU(value, 9)").unwrap();
        hip().rdc_source(source).compile("generated");"##;
    let workspace = Workspace::of([app([], ["value"]).script(script)]);
    assert_eq!(workspace.run("app").values(), [9]);
    assert!(workspace.build("app").scripts.is_empty());
}

#[test]
fn failed_build_leaves_nothing_that_passes_for_fresh() {
    let workspace = Workspace::of([program("__device__ int missing();\nON_GPU(value, 1)")]);
    assert_eq!(workspace.run("app").values(), [1]);
    let mut current = "1";
    for (broken, complaint) in [("undeclared", "undeclared"), ("missing() + 0", "missing()")] {
        workspace.edit("app/hip/value.hip", &format!(", {current})"), &format!(", {broken})"));
        assert_mentions(workspace.build_error("app"), [complaint]);
        assert_mentions(workspace.build_error("app"), [complaint]);
        current = broken;
    }
    workspace.edit("app/hip/value.hip", current, "2");
    assert_eq!(workspace.run("app").values(), [2]);
}

#[test]
fn deleted_outputs_are_made_again() {
    let workspace = Workspace::of([program("ON_GPU(value, 1)")]);
    workspace.build("app");
    for entry in fs::read_dir(workspace.out_dir("app")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            fs::remove_file(path).unwrap();
        }
    }
    workspace.touch("app/hip/value.hip");
    assert_eq!(workspace.run("app").values(), [1]);
}

/// Builds four sources through a wrapper that notes how many compilers were running as each began.
/// Each waits a moment, so that overlap is not left to chance.
fn most_compilers_at_once(jobs: &str) -> usize {
    let sources = ["a", "b", "c", "d"];
    let package = sources.iter().fold(app([], []), |it, name| it.rdc(&format!("{name}.hip"), ""));
    let mut workspace = Workspace::of([package]);
    let wrapper = workspace.write("wrapper/run", include_str!("incremental/count-running"));
    fs::set_permissions(&wrapper, Permissions::from_mode(0o755)).unwrap();
    workspace.env("HIP_BUILD_WRAPPER", wrapper).cargo(["build", "--jobs", jobs]).succeeds();
    let counts = fs::read_to_string(workspace.path("wrapper/counts")).unwrap();
    counts.lines().map(|count| count.parse().unwrap()).max().unwrap()
}

#[test]
fn passes_run_in_parallel_within_cargos_job_limit() {
    assert_eq!(most_compilers_at_once("1"), 1);
    assert_eq!(most_compilers_at_once("2"), 2);
}
