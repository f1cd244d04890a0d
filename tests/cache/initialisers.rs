//! A header's variables are initialised in their order, which a precompiled header would lose.

use crate::standalone::{Project, subjects};
use crate::support::assert_mentions;

/// Headers after which `seen` is 12 only if the order is kept. `note(digit)` appends a digit to it.
const HEADERS: [&str; 5] = [
    "namespace inner { static int first = note(1); }\nstatic int second = note(2);",
    "extern \"C\" { int first = note(1); }\nint second = note(2);",
    "struct Inner { static inline int first = note(1); };\ninline int second = note(2);",
    "struct Noted { Noted(int digit) { note(digit); } };
     namespace inner { static Noted first(1); }\nstatic Noted second(2);",
    "namespace inner { __attribute__((constructor)) static void first() { note(1); } }
     [[gnu::constructor]] static void second() { note(2); }",
];

/// `value.hip` includes `heavy.h`, which is large enough to be precompiled, and ends with `code`.
fn project(header: &str, code: &str) -> Project {
    let mut project = Project::new();
    let padding = "// padding\n".repeat(2000);
    project
        .scratch
        .write("lib/heavy.h", format!("#pragma once\n{padding}int note(int);\n{header}\n"));
    let source = format!(
        "#include <heavy.h>\nstatic int seen;
         int note(int digit) {{ return seen = seen * 10 + digit; }}
         {code}\nextern \"C\" int value() {{ return seen + 0; }}"
    );
    project.scratch.write("value.hip", source);
    project.call("source", "value.hip");
    project
}

/// After an edit, only the device pass may have a preamble.
#[track_caller]
fn keeps_its_order(project: &Project) {
    assert_eq!(project.value(), 12);
    project.edit("value.hip", "+ 0", "+ 100");
    let build = project.build();
    assert_eq!(project.values(&build, ["value"]), [112]);
    assert_mentions(&build.stderr, ["not using the preamble of value.hip for host"]);
    let unwanted = ["global constructor", "clang does not say"];
    assert!(!unwanted.iter().any(|text| build.stderr.contains(text)), "{build}");
}

#[test]
fn in_every_kind_of_scope() {
    for header in HEADERS {
        keeps_its_order(project(header, "").call("include", "lib"));
    }
}

#[test]
fn variable_that_only_the_source_uses() {
    let header = "extern int twelve;\nstatic const int copy = twelve;";
    let code = "int twelve = 12;\nint used = note(copy);";
    keeps_its_order(project(header, code).call("include", "lib"));
}

#[test]
fn however_warnings_are_turned_off() {
    for flag in ["-w", "--no-warnings", "-Wno-global-constructors", "-Werror", "@quiet"] {
        let mut project = project(HEADERS[0], "");
        project.scratch.write("quiet", "-w");
        keeps_its_order(project.call("include", "lib").call("flag", flag));
    }
    for pragma in ["GCC system_header", "clang diagnostic ignored \"-Wglobal-constructors\""] {
        let header = format!("#pragma {pragma}\n{}", HEADERS[0]);
        keeps_its_order(project(&header, "").call("include", "lib"));
    }
    let mut project = project(HEADERS[0], "");
    let flag = format!("-isystem{}", project.scratch.path("lib").display());
    keeps_its_order(project.call("flag", &flag));
}

#[test]
fn header_without_such_variables_is_precompiled_and_seldom_parsed_twice() {
    let header = "#include <iostream>\n#include <stdio.h>\nstatic const int constant = 12;";
    for (flag, probes) in [("-Wall", 0), ("-w", 1)] {
        let mut project = project(header, "int used = note(constant);");
        project.call("include", "lib").call("flag", flag).build();
        project.edit("value.hip", "+ 0", "+ 100");
        let build = project.build();
        assert_eq!(project.values(&build, ["value"]), [112]);
        assert_eq!(subjects(&build, "looked for initialisers in").len(), probes);
        assert_eq!(subjects(&build, "precompiled the preamble of").len(), 2, "{build}");
        assert!(!build.stderr.contains("not using"), "{build}");
    }
}
