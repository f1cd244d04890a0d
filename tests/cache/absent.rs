//! A file that the compiler looked for and did not find is an input.

use std::fs;

use crate::standalone::{Project, subjects};
use crate::support::Workspace;
use crate::support::crates::app;

/// Checks that `value` gives 1, then 2 once `file` exists, then 1 again: after a clean, so that only
/// the shared cache can answer, and in place.
#[track_caller]
fn assert_noticed(project: &mut Project, file: &str) {
    project.env("HIP_BUILD_CACHE_DIR", project.scratch.path("out-cache"));
    project.build();
    let file = project.scratch.write(file, "#define NUMBER 2\n");
    assert_eq!(project.clean().value(), 2, "{file:?} went unnoticed");
    fs::remove_file(file).unwrap();
    assert_eq!(project.value(), 1);
}

fn project(beginning: &str) -> Project {
    let mut project = Project::new();
    project.rdc("hip/value.hip", &format!("{beginning}\nON_GPU(value, NUMBER)"));
    project
}

#[test]
fn header_that_hides_another_is_noticed_in_every_kind_of_folder() {
    let mut project = project("#include <outer.h>");
    project.scratch.write("outer/outer.h", "#include \"lib/number.h\"");
    project.scratch.write("last/lib/number.h", "#define NUMBER 1");
    project.call("include", "outer").call("include", "included");
    for flag in ["-I./relative/", "-iquote", "quoted", "-isystem", "system", "-idirafter", "last"] {
        project.call("flag", flag);
    }
    project.env("CPATH", project.scratch.path("variable"));
    for folder in ["included", "relative", "quoted", "system", "variable", "outer"] {
        assert_noticed(&mut project, &format!("{folder}/lib/number.h"));
    }
}

#[test]
fn header_beside_the_source_or_forced_from_the_package_is_noticed() {
    let mut quoted = project("#define NAME \"number.h\"\n#include NAME");
    let mut forced = project("");
    forced.call("flag", "-include").call("flag", "number.h");
    for (project, file) in [(&mut quoted, "hip/number.h"), (&mut forced, "number.h")] {
        project.call("include", "include").scratch.write("include/number.h", "#define NUMBER 1");
        assert_noticed(project, file);
    }
}

#[test]
fn header_that_hides_one_of_the_system_is_noticed() {
    let mut project = project("#include <iso646.h>\n#ifndef NUMBER\n#define NUMBER 1\n#endif");
    assert_noticed(project.call("include", "include"), "include/iso646.h");
}

#[test]
fn answer_of_has_include_is_noticed_however_it_is_asked() {
    for (header, question, file) in [
        ("", "__has_include(\"new.h\")", "hip/new.h"),
        ("#if __has_include_next(<a/new.h>)\n#define HAS 1\n#endif", "HAS", "second/a/new.h"),
        ("#define HAS(name) __has_include(<name.h>)", "HAS(deep/new)", "second/deep/new.h"),
        ("", "ON_COMMAND_LINE", "first/flag.h"),
    ] {
        let choice = format!("#if {question}\n#define NUMBER 2\n#else\n#define NUMBER 1\n#endif");
        let mut project = project(&format!("#include <ask.h>\n{choice}"));
        project.scratch.write("first/ask.h", header);
        project.call("include", "first").call("include", "second");
        project.call("flag", "-DON_COMMAND_LINE=__has_include(<flag.h>)");
        assert_noticed(&mut project, file);
    }
}

#[test]
fn unrelated_new_file_compiles_nothing() {
    let mut project = project("#include \"number.h\"");
    project.call("include", "hip").scratch.write("hip/number.h", "#define NUMBER 1");
    project.build();
    project.scratch.write("hip/other.h", "");
    assert_eq!(subjects(&project.build(), "compiled"), [""; 0]);
}

#[test]
fn cargo_watches_the_folders_but_not_the_one_with_the_target_folder() {
    let package = app([], ["value"])
        .rdc("value.hip", "#include \"number.h\"\nON_GPU(value, NUMBER)")
        .file("last/number.h", "#define NUMBER 1")
        .with(r#".includes(["..", "more/missing", "last"])"#)
        .file("more/notes", "");
    let workspace = Workspace::of([package]);
    assert_eq!(workspace.run("app").values(), [1]);
    for (number, folder) in [(2, "more/missing"), (3, "hip")] {
        assert_eq!(workspace.build("app").scripts, [""; 0]);
        workspace.write(&format!("app/{folder}/number.h"), format!("#define NUMBER {number}"));
        assert_eq!(workspace.run("app").values(), [number]);
    }
}

#[test]
fn folder_of_a_source_is_not_watched_if_nothing_is_missed_there() {
    let code = "#include \"number.h\"\nON_GPU(value, NUMBER)";
    let package =
        app([], ["value"]).rdc("value.hip", code).file("hip/number.h", "#define NUMBER 1");
    let workspace = Workspace::of([package]);
    workspace.build("app");
    workspace.write("app/hip/notes", "");
    assert_eq!(workspace.build("app").scripts, [""; 0]);
}

#[test]
fn header_that_hides_another_from_a_host_source_is_noticed() {
    let mut project = Project::new();
    project.scratch.write("value.c", "#include <number.h>\nint value(void) { return NUMBER; }");
    project.scratch.write("last/number.h", "#define NUMBER 1");
    project.call("host_source", "value.c").call("include", "first").call("include", "last");
    project.rdc("unused.hip", "");
    assert_noticed(&mut project, "first/number.h");
}
