//! Old outputs do not stay, and a link on the way to an input is an input.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Package, Workspace, assert_mentions};

/// A program whose script has these statements, in which `kernel()` gives a builder with a source.
fn program(statements: &str) -> Package {
    let kernel = r#"let kernel = || hip().source("hip/value.hip").clone();"#;
    Package::program("app")
        .unlisted("value.hip", "ON_GPU(value, 1)")
        .script(&format!("{kernel} {statements}"))
}

#[test]
fn no_output_outlives_the_call_that_made_it() {
    let first = r#"kernel().emit(Output::Assembly).compile("first");"#;
    let second = r#"kernel().device_only(true).emit(Output::Fatbin).compile("second");"#;
    let mut workspace = Workspace::of([]);
    let mut outputs_after = |statements: &str, succeeds: bool| {
        let build = workspace.add(program(statements)).try_build("app");
        assert_eq!(build.success, succeeds, "{build}");
        assert!(!succeeds || workspace.build("app").scripts.is_empty());
        let files = fs::read_dir(workspace.out_dir("app")).unwrap();
        let mut names =
            Vec::from_iter(files.map(|it| it.unwrap().file_name().into_string().unwrap()));
        names.retain(|name| name != "hip-build" && name != "compile_commands.json");
        names.sort();
        names.join(" ")
    };
    let all = "first-gfx90a.s libapp-0.1.0-first.a second.hipfb";
    assert_eq!(outputs_after(&format!("{first} {second}"), true), all);
    // The last good program may still load `second.hipfb`.
    let broken = r#"kernel().define("int", "!").compile("second");"#;
    assert_eq!(outputs_after(&format!("{first} {broken}"), false), all);
    assert_eq!(outputs_after(r#"kernel().compile("first");"#, true), "libapp-0.1.0-first.a");
    assert_eq!(outputs_after(second, true), "second.hipfb");

    let own_file = r#"std::fs::write(std::env::var("OUT_DIR").unwrap() + "/second.hipfb", "own");"#;
    let renamed = format!(r#"{own_file} kernel().compile("third");"#);
    assert_eq!(outputs_after(&renamed, true), "libapp-0.1.0-third.a second.hipfb");
    let caught = r#"kernel().define("int", "!").try_compile("third");"#;
    workspace.add(program(caught)).build("app");
    assert!(!workspace.out_dir("app").join("libapp-0.1.0-third.a").exists());
}

#[test]
fn links_on_the_way_to_headers_are_inputs_of_a_package_for_an_old_rust() {
    let code =
        "#include <folder.h>\n#include \"../../chosen/file.h\"\nON_GPU(value, FOLDER + FILE_)";
    let package = Package::program("app").ordinary("value.hip", code).prints(["value"]);
    let workspace = Workspace::of([package.with(r#".include("../sdk/current/include")"#)]);
    workspace.edit(
        "app/Cargo.toml",
        "edition = \"2024\"",
        "edition = \"2021\"\nrust-version = \"1.70\"",
    );
    let declarations = "extern \"C\" { fn value() -> i32; }";
    let main = "fn main() { println!(\"value = {}\", unsafe { value() }); }";
    workspace.write("app/src/main.rs", [declarations, main].concat());
    for version in 1..=2 {
        workspace.write(
            &format!("sdk/v{version}/include/folder.h"),
            format!("#define FOLDER {version}0"),
        );
        workspace.write(&format!("chosen/{version}.h"), format!("#define FILE_ {version}"));
    }
    let point = |link: &str, target: &str| {
        fs::remove_file(workspace.path(link)).ok();
        symlink(target, workspace.path(link)).unwrap();
    };
    point("sdk/current", "stable");
    point("sdk/stable", "v1");
    point("chosen/file.h", "1.h");
    assert_eq!(workspace.run("app").values(), [11]);
    assert_eq!(workspace.build("app").scripts, [""; 0]);
    point("sdk/stable", "v2");
    assert_eq!(workspace.run("app").values(), [21]);
    point("chosen/file.h", "2.h");
    assert_eq!(workspace.run("app").values(), [22]);

    workspace.edit("app/hip/value.hip", "FOLDER +", "absent +");
    let failed = workspace.try_build("app").fails();
    let headline = failed.stderr.lines().find(|line| line.contains("cannot compile")).unwrap();
    assert_mentions(headline, ["value.hip:4:", "undeclared identifier 'absent'"]);
}
