//! A file of flags is an input, however clang comes to read it.

use crate::standalone::Project;
use crate::support::toolchain;

/// `file` must define `NUMBER` as 1.
#[track_caller]
fn assert_edit_is_noticed(project: &mut Project, file: &str) {
    project.env("HIP_BUILD_CACHE_DIR", project.scratch.path("cache"));
    assert_eq!(project.value(), 1);
    project.edit(file, "NUMBER=1", "NUMBER=2");
    assert_eq!(project.value(), 2);
    project.edit(file, "NUMBER=2", "NUMBER=3");
    assert_eq!(project.clean().value(), 3);
}

#[test]
fn response_file_that_another_names() {
    let mut project = Project::of("NUMBER");
    project.scratch.write("outer.rsp", "@inner.rsp");
    project.scratch.write("inner.rsp", "-DNUMBER=1");
    assert_edit_is_noticed(project.call("flag", "@outer.rsp"), "inner.rsp");
}

#[test]
fn configuration_file_that_clang_finds_in_a_folder() {
    let mut project = Project::of("NUMBER");
    let folder = project.scratch.path("settings");
    project.call("flag", &format!("--config-user-dir={}", folder.display()));
    // Before version 16, clang reads only the files that it is asked for.
    if toolchain().clang_version().starts_with("15.") {
        project.call("flag", "--config").call("flag", "clang");
    }
    for name in ["clang.cfg", "clang++.cfg"] {
        project.scratch.write(folder.join(name), "@number.rsp");
    }
    project.scratch.write("settings/number.rsp", "-DNUMBER=1");
    assert_edit_is_noticed(&mut project, "settings/number.rsp");
}
