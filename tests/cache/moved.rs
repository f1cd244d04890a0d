//! A build in another folder reads that folder's files.

use std::fs;
use std::process::Command;

use crate::standalone::{Project, call_functions, printed};
use crate::support::crates::app;
use crate::support::{Outcome, Package, Workspace, simulated};

#[test]
fn copied_or_moved_workspace_compiles_its_own_header() {
    let headers = Package::library("numbers").header("number.h", "#define NUMBER 1");
    let code = "#include <number.h>\nON_GPU(value, NUMBER)";
    let workspace = Workspace::of([headers, app(["numbers"], ["value"]).rdc("value.hip", code)]);
    assert_eq!(workspace.run("app").values(), [1]);

    let value_after_edit = |folder: &str, number: i32| {
        let root = workspace.scratch.path(folder);
        fs::write(root.join("numbers/include/number.h"), format!("#define NUMBER {number}"))
            .unwrap();
        let mut cargo = workspace.cargo_command();
        cargo.current_dir(&root).env("CARGO_TARGET_DIR", root.join("target"));
        Outcome::of(cargo.arg("build")).succeeds();
        Outcome::of(&mut simulated(root.join("target/debug/app"))).succeeds().values()
    };
    let [copy, moved] = ["copy", "moved"].map(|name| workspace.scratch.path(name));
    Outcome::of(Command::new("cp").arg("-a").arg(workspace.path("")).arg(&copy)).succeeds();
    assert_eq!(value_after_edit("copy", 2), [2]);
    fs::rename(copy, moved).unwrap();
    assert_eq!(value_after_edit("moved", 3), [3]);
}

#[test]
fn folder_whose_name_only_begins_like_the_packages_stays_itself() {
    let mut project = Project::new();
    for package in ["proj", "other"] {
        let code = "#include <v.h>\nON_GPU(value, NUMBER)";
        project.scratch.hip(format!("{package}/value.hip"), code);
        project.scratch.write(format!("{package}-common/v.h"), "#define NUMBER 1");
    }
    project.call("rdc_source", "value.hip");
    project.env("CPATH", project.scratch.path("proj-common"));
    project.env("HIP_BUILD_CACHE_DIR", project.scratch.path("cache"));
    let value_in = |package: &str| {
        let build = Outcome::of(project.command().current_dir(project.scratch.path(package)));
        let build = build.succeeds();
        call_functions(&project.scratch, &printed(&build, "archive"), &["-rdynamic"], &["value"])
    };
    assert_eq!(value_in("proj"), [1]);
    project.edit("proj-common/v.h", "1", "2");
    assert_eq!(value_in("other"), [2]);
}
