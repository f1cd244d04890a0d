//! Device code is built, linked and passed on between crates.

#[path = "linking/host.rs"]
mod host;
#[path = "linking/images.rs"]
mod images;
#[path = "linking/loading.rs"]
mod loading;
#[path = "linking/modes.rs"]
mod modes;
#[path = "linking/options.rs"]
mod options;
mod support;

use std::collections::BTreeSet;
use std::process::Command;

use support::crates::{app, caller, math};
use support::{Outcome, Package, Workspace, assert_mentions, toolchain};

fn blur() -> Package {
    caller("blur", "math", "twice.h", "twice(21)")
}

/// Exports `quadruple`, which calls `math`, and has a kernel of its own.
fn middle() -> Package {
    let code = "#include <quadruple.h>
                __device__ int quadruple(int x) { return twice(twice(x)); }
                ON_GPU(middle, quadruple(1))";
    Package::library("middle")
        .depends_on(["math"])
        .header("quadruple.h", "#include <twice.h>\n__device__ int quadruple(int);")
        .rdc("middle.hip", code)
}

fn top() -> Package {
    caller("top", "middle", "quadruple.h", "quadruple(10) + twice(1)")
}

fn math_with_kernel() -> Package {
    math().rdc("bottom.hip", "#include <twice.h>\nON_GPU(bottom, twice(4))")
}

#[test]
fn kernel_calls_a_dependency_with_the_real_headers_in_debug_and_release() {
    let program = app(["blur"], ["blur"]);
    let mut workspace = Workspace::of([math(), blur().real_headers(), program]);
    workspace.profile("debug = true");
    workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [42]));
    workspace.profile("opt-level = 3");
    workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [42]));
}

#[test]
fn unrelated_early_crates_share_a_program() {
    let unrelated = |name: &str, start: i32| {
        let code = format!("static __device__ int state = {start};\nON_GPU({name}, ++state)");
        Package::library(name).rdc("kernel.hip", &code)
    };
    let program = app(["left", "right"], ["left", "right", "left"]);
    let mut workspace = Workspace::of([unrelated("left", 10), unrelated("right", 20), program]);
    workspace.under_both_linkers(|workspace| {
        let run = workspace.run("app");
        assert_eq!(run.values(), [11, 21, 12]);
        assert_eq!(run.registered_images(), 2);
    });
}

#[test]
fn chain_of_three_works_with_any_mix_of_early_and_deferred() {
    let program = || app(["top"], ["bottom", "middle", "top"]);
    let mut workspace = Workspace::of([math_with_kernel(), middle(), top(), program()]);
    for (defer_math, defer_middle) in [(false, false), (false, true), (true, true), (true, false)] {
        eprintln!("deferred: math {defer_math}, middle {defer_middle}");
        let defer = |package: Package, wanted| if wanted { package.deferred() } else { package };
        workspace.add(defer(math_with_kernel(), defer_math)).add(defer(middle(), defer_middle));
        workspace.under_both_linkers(|workspace| {
            let run = workspace.run("app");
            assert_eq!(run.values(), [8, 4, 42]);
            assert_eq!(run.registered_images(), 3);
        });
    }
}

#[test]
fn program_finishes_a_chain_that_is_all_deferred() {
    let program = app(["top"], ["bottom", "middle", "top"]).compiles();
    let libraries = [math_with_kernel(), middle(), top()].map(Package::deferred);
    let mut workspace = Workspace::of(libraries.into_iter().chain([program]));
    workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [8, 4, 42]));
}

fn diamond(base: Package) -> Workspace {
    Workspace::of([
        base,
        caller("left", "math", "twice.h", "twice(1)"),
        caller("right", "math", "twice.h", "twice(2)"),
        app(["left", "right"], ["left", "right", "bottom"]),
    ])
}

#[test]
fn diamond_over_device_functions_needs_no_script_in_the_program() {
    diamond(math_with_kernel()).under_both_linkers(|workspace| {
        let run = workspace.run("app");
        assert_eq!(run.values(), [2, 4, 8]);
        assert_eq!(run.registered_images(), 3);
    });
}

#[test]
fn siblings_that_finish_the_same_deferred_unit_leave_one_image_of_it() {
    diamond(math_with_kernel().deferred()).under_both_linkers(|workspace| {
        let run = workspace.run("app");
        assert_eq!(run.values(), [2, 4, 8]);
        assert_eq!(run.registered_images(), 3);
    });
}

#[test]
fn no_archive_or_host_object_is_given_to_the_linker_twice() {
    let mut workspace = diamond(math_with_kernel());
    workspace.add(app(["left", "right", "math"], ["left", "right", "bottom"]).compiles());
    assert_eq!(workspace.run("app").values(), [2, 4, 8]);

    let mut archives = BTreeSet::new();
    let mut host_functions = Vec::new();
    for package in ["math", "left", "right", "app"] {
        let libraries = workspace.directives(package, "rustc-link-lib");
        for library in
            libraries.iter().filter(|library| library.starts_with("static:+whole-archive"))
        {
            let name = library.split_once('=').unwrap().1;
            assert!(!name.ends_with("_host"), "{name} is private");
            assert!(archives.insert(name.to_owned()), "{name} is linked twice");
            let archive = workspace.out_dir(package).join(format!("lib{name}.a"));
            let symbols = Outcome::of(Command::new("nm").arg(archive)).succeeds().stdout;
            let defined = symbols.lines().filter_map(|line| Some(line.split_once(" T ")?.1));
            host_functions.extend(defined.map(str::to_owned));
        }
    }
    for function in ["bottom", "left", "right"] {
        assert_eq!(host_functions.iter().filter(|name| *name == function).count(), 1, "{function}");
    }
}

#[test]
fn exports_reach_through_any_depth_and_private_settings_do_not() {
    let base = math()
        .file("private/secret.h", "")
        .with(r#".export_define("SCALE", "7").export_define("BARE", None)"#)
        .with(r#".define("SECRET", "1").include("private")"#)
        .rdc("own.hip", "#include <secret.h>\nON_GPU(own, SCALE + SECRET)");
    let code = "#include <twice.h>
                #if defined(SECRET) || __has_include(<secret.h>)
                #error a private setting leaked
                #endif
                ON_GPU(far, twice(SCALE) + BARE)";
    let workspace = Workspace::of([
        base,
        Package::library("relay").depends_on(["math"]),
        app(["relay"], ["own", "far"]).rdc("far.hip", code),
    ]);
    assert_eq!(workspace.run("app").values(), [8, 15]);
}

#[test]
fn script_without_hip_build_reads_the_published_metadata() {
    let script = r#"fn main() {
        let read = |key: &str| std::env::var(format!("DEP_MATH_{key}")).unwrap();
        let paths = |key: &str| std::env::split_paths(&read(key)).collect::<Vec<_>>();
        assert!(paths("INCLUDE").iter().any(|folder| folder.join("twice.h").is_file()));
        assert!(paths("HIP_BUILD_MANIFEST")[0].is_file());
        let archive = &paths("DEVICE_ARCHIVES")[0];
        assert!(archive.is_file() && archive.starts_with(read("ROOT")));
    }"#;
    let program = app(["math"], ["bottom"]).file("build.rs", script);
    assert_eq!(Workspace::of([math_with_kernel(), program]).run("app").values(), [8]);
}

#[test]
fn later_compile_calls_what_an_earlier_one_built_and_both_are_passed_on() {
    let script = r#"
        hip().rdc_source("hip/twice.hip").export_include("include").compile("first");
        hip().rdc_source("hip/second.hip").compile("second");
        hip().source("hip/third.hip").compile("third");"#;
    let second = "__device__ int twice(int);
                  __device__ int thrice(int x) { return twice(x) + x; }
                  ON_GPU(second, thrice(5))";
    let user = "#include <twice.h>\n__device__ int thrice(int);\nON_GPU(user, twice(thrice(1)))";
    let mut workspace = Workspace::of([
        math()
            .unlisted("second.hip", second)
            .unlisted("third.hip", "ON_GPU(third, 3)")
            .script(script),
        app(["math"], ["second", "third", "user"]).rdc("user.hip", user),
    ]);
    workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [15, 3, 6]));
}

#[test]
fn program_reaches_main_with_the_real_runtime() {
    let code = "__device__ int variable;
                ON_GPU(unused, variable)
                ON_HOST(devices, [] { int n = 0; return hipGetDeviceCount(&n) ? 0 : n; }())";
    let mut workspace = Workspace::of([
        math_with_kernel().ordinary("plain.hip", "ON_GPU(plain, 1)"),
        app(["math"], ["devices"]).real_headers().rdc("devices.hip", code),
    ]);
    workspace.under_both_linkers(|workspace| {
        workspace.build("app");
        let mut program = Command::new(workspace.output("app"));
        let run = Outcome::of(program.env("LD_LIBRARY_PATH", toolchain().library_dir())).succeeds();
        assert_mentions(run.stdout, ["devices = "]);
    });
}

#[test]
fn host_code_may_use_the_cpp_runtime() {
    let code = r#"#include <stdexcept>
                  #include <vector>
                  ON_GPU(size, 3)
                  extern "C" int caught() {
                    try { return std::vector<int>(size()).at(5); }
                    catch (const std::out_of_range&) { return -1; }
                  }"#;
    let program = app([], ["caught"]).real_headers().rdc("vector.hip", code);
    Workspace::of([program]).under_both_linkers(|it| assert_eq!(it.run("app").values(), [-1]));
}
