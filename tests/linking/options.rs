//! Architectures, flags, defines, includes and libraries.

use std::process::Command;

use hip_build::HipBuild;

use crate::support::crates::{app, caller, math};
use crate::support::{
    ARCH, OTHER_ARCH, Outcome, Scratch, Workspace, assert_mentions, images, simulated,
};

const WHICH_ARCH: &str = "#ifdef __gfx908__
                          #define WHICH 8
                          #else
                          #define WHICH 10
                          #endif\n";

fn archs_of_app(workspace: &Workspace) -> Vec<String> {
    workspace.build("app");
    let images = images(workspace.output("app"));
    assert!(images.iter().all(|image| image.archs() == images[0].archs()));
    images[0].archs().into_iter().map(str::to_owned).collect()
}

#[test]
fn each_architecture_runs_its_own_code_across_crates() {
    let workspace = Workspace::of([
        math()
            .rdc("which.hip", &format!("{WHICH_ARCH}__device__ int which() {{ return WHICH; }}"))
            .ordinary("plain.hip", &format!("{WHICH_ARCH}ON_GPU(plain, WHICH)"))
            .with(r#".archs(["gfx90a", "gfx908"]).arch("gfx1030")"#)
            .then("assert_eq!(artifacts.archs().len(), 3);"),
        app(["math"], ["plain", "user"])
            .rdc("user.hip", "__device__ int which();\nON_GPU(user, 100 + which())"),
    ]);
    assert_eq!(archs_of_app(&workspace), ["gfx1030", OTHER_ARCH, ARCH]);
    for (arch, expected) in [(ARCH, [10, 110]), (OTHER_ARCH, [8, 108])] {
        let run = Outcome::of(simulated(workspace.output("app")).env("GPU_SIM_ARCH", arch));
        assert_eq!(run.succeeds().values(), expected);
    }
}

#[test]
fn architectures_come_from_the_first_source_that_names_any() {
    let program = || app([], ["one"]).rdc("one.hip", "ON_GPU(one, 1)");
    let mut workspace = Workspace::of([program()]);
    workspace.env("GPU_TARGETS", "");
    for (variable, value, expected) in [
        ("HIP_ARCH", "gfx900", &["gfx900"][..]),
        ("PYTORCH_ROCM_ARCH", "gfx906;gfx908", &["gfx906", "gfx908"]),
        ("AMDGPU_TARGETS", "gfx1030", &["gfx1030"]),
        ("GPU_TARGETS", "gfx90a:xnack-", &["gfx90a:xnack-"]),
    ] {
        assert_eq!(archs_of_app(workspace.env(variable, value)), expected, "{variable}");
    }
    assert_eq!(archs_of_app(workspace.add(program().with(r#".arch("gfx908")"#))), ["gfx908"]);
    assert_eq!(archs_of_app(workspace.env("HIP_BUILD_ARCH", "gfx906,gfx90a")), ["gfx906", ARCH]);
}

#[test]
fn dependent_may_build_for_fewer_architectures() {
    let workspace = Workspace::of([
        math().with(r#".archs(["gfx908", "gfx90a"])"#),
        caller("blur", "math", "twice.h", "twice(2)").with(r#".arch("gfx90a")"#),
        app(["blur"], ["blur"]),
    ]);
    assert_eq!(workspace.run("app").values(), [4]);
}

#[test]
fn optional_architectures_are_added_when_they_apply() {
    let calls =
        r#".arch_from_env("MY_ARCH").arch_if_supported("gfx906").arch_if_supported("gfx9999")"#;
    let mut workspace =
        Workspace::of([app([], ["one"]).rdc("one.hip", "ON_GPU(one, 1)").with(calls)]);
    assert_eq!(archs_of_app(&workspace), ["gfx906"]);
    assert_eq!(archs_of_app(workspace.env("MY_ARCH", "gfx908")), ["gfx906", "gfx908"]);
}

/// Evaluates `expression` on the device and the host of an RDC source, then of an ordinary one.
fn evaluate(
    scratch: &Scratch,
    prelude: &str,
    expression: &str,
    configure: impl FnOnce(&mut HipBuild) -> &mut HipBuild,
) -> Vec<i32> {
    let source = |name: &str| {
        let code = format!(
            "{prelude}\nON_GPU({name}_device, {expression})\nON_HOST({name}_host, {expression})"
        );
        scratch.hip(format!("{name}.hip"), &code)
    };
    let mut build = scratch.builder();
    configure(build.rdc_source(source("rdc")).source(source("plain")));
    let artifacts = build.try_compile("options").unwrap();
    scratch.run(&artifacts, ["rdc_device", "rdc_host", "plain_device", "plain_host"]).values()
}

const VALUE_OR_ZERO: &str = "#ifndef VALUE\n#define VALUE 0\n#endif";

#[test]
fn defines_take_a_value_or_none() {
    let values = evaluate(&Scratch::new(), "", "PLAIN + SOME + BARE + sizeof(TEXT)", |build| {
        build.define("PLAIN", "1000").define("SOME", Some("100")).define("BARE", None);
        build.define("TEXT", r#""a 'b' $c""#)
    });
    assert_eq!(values, [1110; 4]);
}

#[test]
fn flags_reach_both_sides() {
    let values = evaluate(&Scratch::new(), "", "A + B + C", |build| {
        build.flag("-DA=1").flags(["-DB=20", "-D", "C=300"])
    });
    assert_eq!(values, [321; 4]);
}

#[test]
fn device_and_host_flags_reach_one_side() {
    let scratch = Scratch::new();
    let device = evaluate(&scratch, VALUE_OR_ZERO, "VALUE", |it| it.device_flag("-DVALUE=1"));
    assert_eq!(device, [1, 0, 1, 0]);
    let host = evaluate(&scratch, VALUE_OR_ZERO, "VALUE", |it| it.host_flag("-DVALUE=2"));
    assert_eq!(host, [0, 2, 0, 2]);
}

#[test]
fn file_flag_reaches_one_source() {
    let scratch = Scratch::new();
    for (file, expected) in [("rdc.hip", [5, 5, 0, 0]), ("plain.hip", [0, 0, 5, 5])] {
        let path = scratch.path(file);
        let values =
            evaluate(&scratch, VALUE_OR_ZERO, "VALUE", |it| it.file_flag(path, "-DVALUE=5"));
        assert_eq!(values, expected);
    }
}

#[test]
fn include_folders_are_searched_in_order() {
    let scratch = Scratch::new();
    scratch.write("first/a.h", "#define A 1");
    scratch.write("second/a.h", "#error the first folder wins");
    scratch.write("second/b.h", "#define B 20");
    scratch.write("third/c.h", "#define C 300");
    let prelude = "#include <a.h>\n#include <b.h>\n#include <c.h>";
    let values = evaluate(&scratch, prelude, "A + B + C", |build| {
        build
            .include(scratch.path("first"))
            .includes(["second", "third"].map(|it| scratch.path(it)))
    });
    assert_eq!(values, [321; 4]);
}

#[test]
fn language_standard_is_17_unless_chosen() {
    let scratch = Scratch::new();
    assert_eq!(evaluate(&scratch, "", "__cplusplus / 100", |it| it), [2017; 4]);
    assert_eq!(evaluate(&scratch, "", "__cplusplus / 100", |it| it.std("c++20")), [2020; 4]);
}

const OPTIMISED: &str = "#ifdef __OPTIMIZE__
                         #define OPTIMISED 1
                         #else
                         #define OPTIMISED 0
                         #endif
                         ON_GPU(device, OPTIMISED)
                         ON_HOST(host, OPTIMISED)";

#[test]
fn device_code_is_optimised_in_debug_builds_unless_the_user_says_otherwise() {
    let program = || app([], ["device", "host"]).rdc("optimised.hip", OPTIMISED);
    let mut workspace = Workspace::of([program()]);
    assert_eq!(workspace.run("app").values(), [1, 0]);
    assert_eq!(workspace.profile("opt-level = 2").run("app").values(), [1, 1]);
    assert_eq!(workspace.add(program().with(".opt_level(0)")).run("app").values(), [0, 0]);
}

#[test]
fn unoptimised_device_code_with_debug_information_calls_across_crates() {
    let settings = ".opt_level(0).debug(true)";
    let workspace = Workspace::of([
        math().with(settings),
        caller("blur", "math", "twice.h", "twice(21)").with(settings),
        app(["blur"], ["blur"]),
    ]);
    assert_eq!(workspace.run("app").values(), [42]);
    let code_object = &images(workspace.output("app"))[0].code_objects[ARCH];
    assert!(String::from_utf8_lossy(code_object).contains(".debug_info"));
}

#[test]
fn flags_from_the_environment_reach_every_crate() {
    let mut workspace = Workspace::of([
        math().rdc("first.hip", "ON_GPU(first, A)"),
        app(["math"], ["first", "second"]).ordinary("second.hip", "ON_HOST(second, B)"),
    ]);
    assert_eq!(workspace.env("HIP_BUILD_FLAGS", "-DA=3  -DB=4").run("app").values(), [3, 4]);
}

#[test]
fn link_lib_links_a_library_of_the_toolchain() {
    let code = r#"extern "C" void amd_comgr_get_version(size_t*, size_t*);
                  extern "C" int comgr() {
                    size_t major = 0, minor;
                    amd_comgr_get_version(&major, &minor);
                    return major >= 2;
                  }"#;
    let library = || math().ordinary("comgr.hip", code);
    let mut workspace = Workspace::of([library(), app(["math"], ["comgr"])]);
    assert_mentions(
        workspace.try_build("app").fails().stderr,
        ["undefined", "amd_comgr_get_version"],
    );
    workspace.add(library().with(r#".link_lib("amd_comgr")"#));
    assert_eq!(workspace.run("app").values(), [1]);
}

#[test]
fn archives_are_position_independent_and_need_no_executable_stack() {
    let scratch = Scratch::new();
    let code = |name| {
        format!("int {name}_state;\nON_GPU({name}, 1)\nON_HOST({name}_host, ++{name}_state)")
    };
    let mut build = scratch.builder();
    build.rdc_source(scratch.hip("a.hip", &code("a"))).source(scratch.hip("b.hip", &code("b")));
    let artifacts = build.try_compile("pic").unwrap();
    let mut link = Command::new("c++");
    link.args(["-shared", "-Wl,-z,text,--fatal-warnings,--whole-archive"])
        .args(artifacts.archives());
    Outcome::of(link.args(["-Wl,--no-whole-archive", "-o"]).arg(scratch.path("pic.so"))).succeeds();
    assert_eq!(images(scratch.path("pic.so")).len(), 2);
}
