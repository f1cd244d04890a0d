//! Bad input gets an error that names the cause and the fix, and warnings reach the user.

mod support;

use hip_build::{ErrorKind, HipBuild};
use support::crates::{adder, app, caller, counter, math};
use support::{Package, Scratch, Workspace, assert_mentions};

const KERNEL: &str = "ON_GPU(one, 1)";

#[track_caller]
fn error_of(kind: ErrorKind, build: &mut HipBuild) -> String {
    let Err(error) = build.try_compile("bad") else { panic!("the build succeeded") };
    assert_eq!(format!("{error:?}"), error.to_string(), "build scripts unwrap");
    assert_eq!(error.kind(), kind, "{error}");
    error.to_string()
}

fn one_kernel() -> Workspace {
    Workspace::of([app([], ["one"]).rdc("one.hip", KERNEL)])
}

fn blur() -> Package {
    caller("blur", "math", "twice.h", "twice(21)")
}

#[test]
fn missing_toolchain_names_what_chose_it() {
    let scratch = Scratch::new();
    let mut build = scratch.builder();
    build.rdc_source(scratch.hip("one.hip", KERNEL)).compiler(scratch.path("no-such-clang"));
    assert_mentions(error_of(ErrorKind::Toolchain, &mut build), ["no-such-clang", "help:"]);

    let mut workspace = one_kernel();
    let empty = workspace.write("empty/file", "").with_file_name("");
    for (variable, value) in [("HIP_BUILD_CLANG", empty.join("clang")), ("ROCM_PATH", empty)] {
        let error = workspace.env(variable, value).build_error("app");
        assert_mentions(error, [variable, "empty", "help:"]);
        workspace.env_remove(variable);
    }
}

#[test]
fn architecture_must_be_named_on_a_machine_without_a_gpu() {
    let mut workspace = one_kernel();
    for targets in ["", "native"] {
        workspace.env("GPU_TARGETS", targets);
        if hip_build::local_gpus().is_empty() {
            let error = workspace.build_error("app");
            assert_mentions(error, ["HIP_BUILD_ARCH", "[env]", ".cargo/config.toml"]);
        } else {
            workspace.build("app");
        }
    }
}

#[test]
fn bad_architectures_are_named() {
    let scratch = Scratch::new();
    let source = scratch.hip("one.hip", KERNEL);
    for archs in [
        &["gfx9999"][..],
        &["gfx90a:turbo+"],
        &["gfx90a:xnack"],
        &["gfx1030:xnack+"],
        &["gfx900", "gfx900:xnack-"],
    ] {
        let error = error_of(
            ErrorKind::Architecture,
            scratch.bare_builder().rdc_source(&source).archs(archs.iter().copied()),
        );
        assert_mentions(error, archs.iter().copied().chain(["help:"]));
    }
}

#[test]
fn missing_source_is_named() {
    let scratch = Scratch::new();
    let absent = scratch.path("absent.hip");
    assert_mentions(
        error_of(ErrorKind::Input, scratch.builder().rdc_source(&absent)),
        ["absent.hip", "help:"],
    );
    assert_mentions(
        error_of(ErrorKind::Input, scratch.builder().source(&absent)),
        ["absent.hip", "help:"],
    );
}

#[test]
fn compile_error_is_clangs_whole_text_with_file_and_line() {
    let code = "__device__ int takes_two(int, int);\nON_GPU(one, takes_two(1))";
    let workspace = Workspace::of([app([], []).rdc("broken.hip", code)]);
    let error = workspace.build_error("app");
    let parts = [
        "broken.hip:3:13: error: no matching function for call to 'takes_two'",
        "ON_GPU(one, takes_two(1))",
        "broken.hip:2:16: note: candidate function not viable",
    ];
    assert_mentions(error, parts);
}

#[test]
fn compile_error_keeps_its_line_after_the_real_headers() {
    let scratch = Scratch::new();
    let source = scratch.write("real.hip", "#include <hip/hip_runtime.h>\n\nint x = undeclared;\n");
    let error =
        error_of(ErrorKind::Compile, scratch.bare_builder().arch("gfx90a").rdc_source(source));
    assert_mentions(error, ["real.hip:3:9: error: use of undeclared identifier 'undeclared'"]);
}

#[test]
fn error_in_one_pass_alone_fails_the_build() {
    let scratch = Scratch::new();
    for condition in ["defined(__gfx908__)", "!defined(__HIP_DEVICE_COMPILE__)"] {
        let source = scratch.hip("side.hip", &format!("#if {condition}\n#error one side\n#endif"));
        let error =
            error_of(ErrorKind::Compile, scratch.builder().arch("gfx908").rdc_source(source));
        assert_mentions(error, ["side.hip:3:2: error: one side"]);
    }
}

#[test]
fn undefined_device_symbols_are_demangled_with_their_user() {
    let scratch = Scratch::new();
    for (declaration, expression, name) in [
        ("__device__ int lerp(float, int*);", "geo::lerp(1, nullptr)", "geo::lerp(float, int*)"),
        ("extern __device__ int origin;", "geo::origin", "geo::origin"),
    ] {
        let code = format!("namespace geo {{ {declaration} }}\nON_GPU(one, {expression})");
        let error =
            error_of(ErrorKind::Link, scratch.builder().rdc_source(scratch.hip("user.hip", &code)));
        assert_mentions(error, [name, "user.hip", "help:"]);
    }
}

#[test]
fn function_in_an_ordinary_source_points_to_rdc_sources() {
    let library = Package::library("math")
        .header("twice.h", "__device__ int twice(int);")
        .ordinary("twice.hip", "__device__ int twice(int x) { return 2 * x; }");
    let error = Workspace::of([library, blur()]).build_error("blur");
    assert_mentions(error, ["twice(int)", "hip/blur.hip", "math", "rdc_sources"]);
}

#[test]
fn doubly_defined_device_symbols_are_demangled_with_both_sources() {
    let scratch = Scratch::new();
    for (definition, name) in [
        ("namespace geo { __device__ int area(float) { return 1; } }", "geo::area(float)"),
        ("namespace geo { __device__ int origin = 1; }", "geo::origin"),
    ] {
        let sources = ["first.hip", "second.hip"].map(|file| scratch.hip(file, definition));
        let error = error_of(ErrorKind::Link, scratch.builder().rdc_sources(sources));
        assert_mentions(error, [name, "first.hip", "second.hip", "help:"]);
    }
}

#[test]
fn function_defined_in_two_crates_fails_even_if_they_are_unrelated() {
    let definer = |name: &str| {
        let code =
            format!("__device__ int helper(int x) {{ return x; }}\nON_GPU({name}, helper(1))");
        Package::library(name).rdc(&format!("{name}.hip"), &code)
    };
    let program = || app(["left", "right"], ["left", "right"]);
    let mut workspace = Workspace::of([definer("left"), definer("right"), program()]);
    workspace.under_both_linkers(|workspace| {
        assert_mentions(workspace.try_build("app").fails().stderr, ["linking with", "helper"]);
    });
    let error = workspace.add(program().compiles()).build_error("app");
    assert_mentions(error, ["helper(int)", "left.hip", "right.hip"]);
}

#[test]
fn later_compile_cannot_take_over_an_earlier_calls_unit() {
    let script = r#"hip().rdc_source("hip/counter.hip").compile("first");
                    hip().rdc_source("hip/user.hip").compile("second");"#;
    let user = "extern __device__ int count;\nON_GPU(user, ++count)";
    let workspace = Workspace::of([counter().unlisted("user.hip", user).script(script)]);
    assert_mentions(workspace.build_error("counter"), ["counter.hip", "user.hip", "one `compile`"]);
}

#[test]
fn warnings_reach_the_user_once_and_outlast_a_rerun() {
    let code = "#warning mind the gap\nON_GPU(one, 1)";
    let program = app([], ["one"]).rdc("warned.hip", code).rdc("other.hip", "");
    let mut workspace = Workspace::of([program.with(r#".archs(["gfx908", "gfx90a"])"#)]);
    workspace.env_remove("HIP_BUILD_VERBOSE");
    for _ in 0..2 {
        let build = workspace.build("app");
        let shown = build.warnings().join("\n");
        assert_eq!(shown.matches("warned.hip:2:2: warning: mind the gap").count(), 1, "{build}");
        workspace.touch("app/hip/other.hip");
    }
}

#[test]
fn warnings_of_the_device_link_outlast_a_rerun() {
    let code = "__device__ int deep(int at) { volatile int stack[64] = {}; return stack[at]; }
                ON_GPU(one, deep(*out & 1))";
    let program = app([], ["one"]).rdc("deep.hip", code);
    let workspace = Workspace::of([program.with(r#".device_flag("-Wframe-larger-than=16")"#)]);
    for links in [1, 0] {
        let build = workspace.build("app");
        assert_eq!(build.steps("linked").len(), links);
        assert_mentions(build.stderr, ["stack frame size"]);
        workspace.touch("app/hip/deep.hip");
    }
}

#[test]
fn clean_build_prints_no_warning() {
    let library = counter().ordinary("plain.hip", KERNEL);
    let mut workspace = Workspace::of([library, adder("user", 1), app(["user"], ["user"])]);
    let build = workspace.env_remove("HIP_BUILD_VERBOSE").build("app");
    assert!(!build.stderr.contains("warning"), "{build}");
}

#[test]
fn warning_that_looks_like_a_directive_stays_text() {
    let code = "#pragma message \"\\ncargo::rustc-link-lib=absent\"\nON_GPU(one, 1)";
    let workspace = Workspace::of([app([], ["one"]).rdc("one.hip", code)]);
    assert_mentions(workspace.build("app").warnings().join("\n"), ["rustc-link-lib=absent"]);
    assert_eq!(workspace.run_built("app").values(), [1]);
}

#[test]
fn target_that_a_dependency_lacks_names_both_crates() {
    let mut workspace = Workspace::of([]);
    for (theirs, ours) in [
        ("gfx908", "gfx90a"),
        ("gfx90a:xnack+", "gfx90a:xnack-"),
        ("gfx90a:sramecc-", "gfx90a:sramecc+"),
    ] {
        workspace.add(math().with(&format!(".arch({theirs:?})")));
        workspace.add(blur().with(&format!(".arch({ours:?})")));
        let error = workspace.build_error("blur");
        assert_mentions(error, ["`math`", "`blur`", theirs, ours, "HIP_BUILD_ARCH"]);
    }
}

#[test]
fn targets_need_not_agree_with_a_dependency_whose_code_is_not_used() {
    let workspace = Workspace::of([
        math().with(r#".arch("gfx908")"#),
        app(["math"], ["one"]).rdc("one.hip", KERNEL).with(r#".arch("gfx90a")"#),
    ]);
    assert_eq!(workspace.run("app").values(), [1]);
}

#[test]
fn different_wavefront_size_names_both_crates() {
    let mut workspace =
        Workspace::of([math().with(r#".device_flag("-mwavefrontsize64")"#), blur()]);
    let error = workspace.env("GPU_TARGETS", "gfx1030").build_error("blur");
    assert_mentions(error, ["`math`", "`blur`", "wavefront", "32", "64", "help:"]);
}

/// Has a script change the manifest that it has just published. The checksum goes, or else the
/// change would count as damage.
fn rewriting_manifest(package: Package, old: &str, new: &str) -> Package {
    package.then(&format!(
        "let text = std::fs::read_to_string(artifacts.manifest()).unwrap();
         let text = text.rsplit_once(\",\").unwrap().0.to_owned() + \"}}\";
         assert!(text.contains({old:?}), \"{{text}}\");
         std::fs::write(artifacts.manifest(), text.replace({old:?}, {new:?})).unwrap();"
    ))
}

#[test]
fn different_toolchain_names_both_crates() {
    let version = support::toolchain().clang_version().to_string();
    let library = rewriting_manifest(math(), &version, "99.1.2");
    let error = Workspace::of([library, blur()]).build_error("blur");
    assert_mentions(error, ["`math`", "`blur`", "99.1.2", &version, "help:"]);
}

#[test]
fn manifest_of_a_newer_format_names_both_crates() {
    let library = rewriting_manifest(math(), r#""format":2"#, r#""format":999"#);
    let error = Workspace::of([library, blur()]).build_error("blur");
    assert_mentions(error, ["`math`", "`blur`", "999", "hip-build", "help:"]);
}

#[test]
fn unknown_fields_in_a_manifest_are_ignored() {
    let library = rewriting_manifest(math(), r#"{""#, r#"{"added_later":[1],""#);
    assert_eq!(Workspace::of([library, blur(), app(["blur"], ["blur"])]).run("app").values(), [42]);
}

#[test]
fn exports_need_links() {
    let mut workspace = Workspace::of([]);
    for export in [r#".export_include("src")"#, r#".export_define("N", "1")"#] {
        workspace.add(Package::library("shy").without_links().with(export));
        assert_mentions(workspace.build_error("shy"), ["`shy`", "links = ", "Cargo.toml"]);
    }
}
