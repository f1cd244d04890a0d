//! Every way that Cargo links keeps one copy of each variable, under both linkers.

mod support;

use std::process::Command;

use support::crates::{adder, app, caller, counter, math};
use support::{Outcome, Package, Workspace, assert_mentions, images, simulated, toolchain};

const CALLS: [&str; 2] = ["user", "read_count"];
/// What `CALLS` give when `user`'s image has replaced `counter`'s.
const SHARED: [i32; 2] = [105, 105];

/// `user` in mid-graph, with a `print` function.
fn user() -> Package {
    adder("user", 5).prints(CALLS)
}

fn with_program() -> Workspace {
    Workspace::of([counter(), user(), app(["user"], CALLS)])
}

#[track_caller]
fn assert_shared(run: Outcome) {
    let run = run.succeeds();
    assert_eq!((run.values(), run.registered_images()), (SHARED.to_vec(), 1), "{run}");
}

#[test]
fn tests_doctests_examples_and_benches_of_a_crate_in_mid_graph() {
    let library = r#"
        use counter as _;
        unsafe extern "C" {
            safe fn user() -> i32;
            safe fn read_count() -> i32;
        }
        /// ```
        /// user::check();
        /// ```
        pub fn check() {
            assert_eq!((user(), read_count()), (105, 105));
            println!("checked");
        }
        #[test]
        fn unit() { check() }"#;
    let main = "fn main() { user::check() }";
    let package = user()
        .file("src/lib.rs", library)
        .file("tests/outer.rs", "#[test]\nfn outer() { user::check() }")
        .file("examples/shown.rs", main)
        .file("benches/timed.rs", main)
        .manifest("[[bench]]\nname = \"timed\"\nharness = false\n");
    Workspace::of([counter(), package, app(["user"], CALLS)]).under_both_linkers(|workspace| {
        let cargo = |line: &str| workspace.cargo_simulated(line.split(' ')).succeeds().stdout;
        let tested = cargo("test --package user");
        assert_eq!(tested.matches("test result: ok. 1 passed").count(), 3, "{tested}");
        assert_mentions(cargo("run --package user --example shown"), ["checked"]);
        assert_mentions(cargo("bench --package user --bench timed --profile dev"), ["checked"]);
    });
}

#[test]
fn several_binaries_of_a_package_each_get_its_kernels() {
    let main = |first: &str| {
        format!(
            r#"use counter as _;
               unsafe extern "C" {{ safe fn user() -> i32; safe fn read_count() -> i32; }}
               fn main() {{ {first} println!("a = {{}}\nb = {{}}", user(), read_count()); }}"#
        )
    };
    let program = app(["counter"], CALLS)
        .rdc("user.hip", "#include <counter.h>\nON_GPU(user, add(5))")
        .file("src/bin/other.rs", &main("user();"));
    Workspace::of([counter(), program]).under_both_linkers(|workspace| {
        assert_shared(workspace.run("app"));
        assert_eq!(workspace.run_built("other").values(), [110, 110]);
    });
}

#[test]
fn binary_reaches_its_packages_kernels_through_the_library() {
    let package = user().file("src/main.rs", "fn main() { user::print() }");
    Workspace::of([counter(), package]).under_both_linkers(|it| assert_shared(it.run("user")));
}

/// A library of the given type that exports `<name>_print` to C.
fn for_c(name: &str, crate_type: &str) -> Package {
    let code = format!("#[unsafe(no_mangle)]\nextern \"C\" fn {name}_print() {{ user::print() }}");
    Package::library(name)
        .without_script()
        .depends_on(["user"])
        .file("src/lib.rs", &code)
        .manifest(&format!("[lib]\ncrate-type = [{crate_type:?}]\n"))
}

/// Links a C program that calls each library's function.
fn link_from_c(
    workspace: &Workspace,
    libraries: &[&str],
    extension: &str,
    flags: &[&str],
) -> Outcome {
    let calls = libraries.iter().map(|name| format!("void {name}_print(void); {name}_print();"));
    let main = format!("int main(void) {{ {} }}", calls.collect::<Vec<_>>().join(" "));
    let mut link = Command::new("cc");
    link.arg(workspace.write("c/main.c", main)).arg("-o").arg(workspace.path("c/main"));
    link.args(libraries.iter().map(|name| workspace.output(&format!("lib{name}.{extension}"))));
    // Debian's rustc gives a `cdylib` a soname, which the loader then has to search for.
    link.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(workspace.output(""));
    link.args(flags).arg("-L").arg(toolchain().library_dir());
    Outcome::of(link.args(["-lamdhip64", "-lstdc++", "-lm"]))
}

fn run_from_c(
    workspace: &Workspace,
    libraries: &[&str],
    extension: &str,
    flags: &[&str],
) -> Outcome {
    link_from_c(workspace, libraries, extension, flags).succeeds();
    Outcome::of(&mut simulated(workspace.path("c/main"))).succeeds()
}

#[test]
fn cdylibs_each_hold_their_own_variables_and_export_none_of_our_symbols() {
    let packages = [counter(), user(), for_c("first", "cdylib"), for_c("second", "cdylib")];
    Workspace::of(packages).under_both_linkers(|workspace| {
        workspace.cargo(["build"]).succeeds();
        assert_shared(run_from_c(workspace, &["first"], "so", &[]));
        let both = run_from_c(workspace, &["first", "second"], "so", &[]);
        assert_eq!(both.values(), SHARED.repeat(2));

        let mut nm = Command::new("nm");
        nm.args(["--dynamic", "--defined-only", "--format=just-symbols"]);
        let exported = Outcome::of(nm.arg(workspace.output("libfirst.so"))).succeeds().stdout;
        assert_eq!(exported.lines().collect::<Vec<_>>(), ["first_print"]);
    });
}

/// The flags that make `cc` link with GNU ld, and with the toolchain's lld.
fn c_linkers() -> [Vec<String>; 2] {
    let lld_folder = format!("-B{}", toolchain().llvm_bin_dir().display());
    [vec!["-fuse-ld=bfd".into()], vec!["-fuse-ld=lld".into(), lld_folder]]
}

fn run_staticlib(packages: [Package; 2], mut check: impl FnMut(Outcome)) {
    let workspace = Workspace::of(packages.into_iter().chain([for_c("whole", "staticlib")]));
    workspace.build("whole");
    for linker in c_linkers() {
        for collection in ["-Wl,--gc-sections", "-Wl,--no-gc-sections"] {
            let flags: Vec<_> = linker.iter().map(String::as_str).chain([collection]).collect();
            eprintln!("{flags:?}");
            check(run_from_c(&workspace, &["whole"], "a", &flags));
        }
    }
}

#[test]
fn staticlib_is_linked_by_a_c_program() {
    run_staticlib([counter(), user()], assert_shared);
}

#[test]
fn staticlib_whose_caller_names_only_the_dependency_still_gets_the_replacing_image() {
    let weak = "WEAK __device__ int style() { return 1; }\nON_GPU(theme, style())";
    let skin = Package::library("user").depends_on(["theme"]).prints(["theme"]);
    let packages = [
        Package::library("theme").rdc("theme.hip", weak),
        skin.rdc("style.hip", "__device__ int style() { return 2; }"),
    ];
    run_staticlib(packages, |run| assert_eq!(run.values(), [2]));
}

#[test]
fn staticlib_does_not_lose_the_override_of_a_crate_without_kernels() {
    let weak = "WEAK __device__ int style() { return 1; }\nON_GPU(theme, style())";
    let strong = "__device__ int style() { return 2; }\nON_HOST(skin, 0)";
    let user = || Package::library("user").depends_on(["theme", "skin"]).prints(["theme", "skin"]);
    let mut workspace = Workspace::of([
        Package::library("theme").rdc("theme.hip", weak),
        Package::library("skin").rdc("style.hip", strong),
        user().without_script(),
        for_c("whole", "staticlib"),
    ]);
    workspace.build("whole");
    for linker in c_linkers() {
        let flags: Vec<_> = linker.iter().map(String::as_str).collect();
        let error = link_from_c(&workspace, &["whole"], "a", &flags).fails().stderr;
        assert_mentions(error, ["crates_disagree_on___Z5stylev", "call_HipBuild_compile"]);
    }
    workspace.add(user()).build("whole");
    assert_eq!(run_from_c(&workspace, &["whole"], "a", &[]).values(), [2, 0]);
}

#[test]
fn staticlib_registers_a_managed_variable_that_no_host_code_names() {
    let owner = Package::library("owner")
        .header("state.h", "extern __managed__ int state;")
        .rdc("state.hip", "__managed__ int state = 10;");
    let user = caller("user", "owner", "state.h", "++state").prints(["user", "user"]);
    run_staticlib([owner, user], |run| assert_eq!(run.values(), [11, 12]));
}

#[test]
fn thin_and_fat_lto() {
    let mut workspace = with_program();
    workspace.profile("opt-level = 1").build("app");
    // In a profile, `lto` would have Cargo compile all of hip-build again.
    for lto in ["-Clto=thin", "-Clto=fat"] {
        workspace.rustc_flags(["-Cembed-bitcode=yes", lto]);
        workspace.under_both_linkers(|it| assert_shared(it.run("app")));
    }
}

#[test]
fn link_dead_code_keeps_no_replaced_image() {
    with_program().rustc_flags(["-Clink-dead-code"]).under_both_linkers(|workspace| {
        assert_shared(workspace.run("app"));
        assert_eq!(images(workspace.output("app")).len(), 1);
    });
}

#[test]
fn crate_is_both_a_build_dependency_and_a_normal_one() {
    let program = app(["user"], CALLS).build_depends_on("user").then("user::print();");
    let mut workspace = Workspace::of([counter(), user(), program]);
    // Unequal settings make Cargo build the crate twice, as a release build does.
    for profile in ["", "opt-level = 1"] {
        workspace.profile(profile).under_both_linkers(|workspace| {
            workspace.cargo_simulated(["build", "--package", "app"]).succeeds();
            assert_shared(workspace.run_built("app"));
        });
        let script_output = workspace.out_dir("app").with_file_name("output");
        let printed = std::fs::read_to_string(script_output).unwrap();
        assert_mentions(printed, ["user = 105\nread_count = 105"]);
    }
}

#[test]
fn crate_that_only_forwards_passes_device_code_on() {
    let relay = || Package::library("relay").depends_on(["counter"]);
    let user = caller("user", "relay", "counter.h", "add(5)");
    let mut workspace = Workspace::of([counter(), relay(), user, app(["user"], CALLS)]);
    workspace.under_both_linkers(|it| assert_shared(it.run("app")));
    workspace.add(counter().deferred());
    workspace.under_both_linkers(|it| assert_shared(it.run("app")));
    workspace.add(relay().deferred());
    workspace.under_both_linkers(|it| assert_shared(it.run("app")));
}

#[test]
fn two_crates_both_compile_kernels_from_files_of_one_name() {
    let twin = |name: &str, start: i32| {
        let code = format!(
            "#include <counter.h>\nstatic __device__ int own;
             ON_HOST({name}_set, set_symbol(own, {start}))\nON_GPU({name}, add(own))"
        );
        let plain = format!("ON_GPU({name}_plain, {start})");
        let package = Package::library(name).compiles_as("kernels");
        package.rdc("kernels.hip", &code).ordinary("plain.hip", &plain)
    };
    let calls = ["lower_set", "upper_set", "lower", "upper", "lower_plain", "upper_plain"];
    let mut workspace = Workspace::of([
        counter().compiles_as("kernels"),
        twin("lower", 1).depends_on(["counter"]),
        twin("upper", 20).depends_on(["lower"]),
        app(["upper"], calls),
    ]);
    workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [1, 20, 101, 121, 1, 20]));
}

#[test]
fn two_versions_of_hip_build_meet_in_one_graph() {
    let mut workspace = Workspace::of([counter(), math()]);
    let other = workspace.copy_hip_build("9.0.0");
    let middle = caller("middle", "counter", "counter.h", "add(1)").depends_on(["math"]);
    workspace.add(middle.using_hip_build(&other));
    workspace.add(caller("top", "middle", "counter.h", "add(10)"));
    workspace.add(app(["top"], ["middle", "top", "read_count"]));
    assert_mentions(workspace.build("app").stderr, ["Compiling hip-build v9.0.0"]);
    workspace.under_both_linkers(|workspace| {
        let run = workspace.run("app");
        assert_eq!((run.values(), run.registered_images()), (vec![101, 111, 111], 1));
    });
}
