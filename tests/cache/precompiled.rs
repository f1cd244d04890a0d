//! Precompiled HIP headers, against a build that uses none.

use std::fs::{self, File};
use std::time::SystemTime;

use crate::standalone::{Project, printed, script, subjects};
use crate::support::{Outcome, Scratch, images, toolchain};

/// Goes before HIP's own header of this name, so it is precompiled with it and we can edit it.
const RUNTIME: &str = "include/hip/hip_runtime.h";
const RUNTIME_TEXT: &str = "#pragma once\n#include_next <hip/hip_runtime.h>\n#define EDITION 100
                            #ifdef EARLY\n#define SEEN EARLY\n#else\n#define SEEN 0\n#endif\n";
const INCLUDE: &str = "#include <hip/hip_runtime.h>\n";

/// Each source begins as given. Its function adds the same expression on the host and the device.
fn project(beginnings: &[(&str, &str)]) -> Project {
    let mut project = Project::with_real_headers();
    project.scratch.write(RUNTIME, RUNTIME_TEXT);
    project.call("include", "include");
    for (name, beginning) in beginnings {
        let code = format!(
            "{beginning}#include <test.h>
             ON_GPU({name}_device, EDITION + SEEN + threadIdx.x)
             ON_HOST({name}, {name}_device() + EDITION + SEEN)\n"
        );
        project.scratch.write(format!("{name}.hip"), code);
        project.call("rdc_source", &format!("{name}.hip"));
    }
    project
}

fn bundles(build: &Outcome) -> Vec<Vec<u8>> {
    printed(build, "archive").iter().flat_map(images).map(|image| image.bundle).collect()
}

#[test]
fn whatever_precedes_the_first_include_keeps_its_effect() {
    let mut project = project(&[
        ("direct", &format!("// A comment.\n{INCLUDE}#define EARLY 9\n")),
        ("local", "#include \"local.h\"\n"),
        ("defined", &format!("#define EARLY 1\n{INCLUDE}")),
        ("configured", "#include \"configured.h\"\n"),
        ("unseen", &format!("#ifndef hipThreadIdx_x\n#define EARLY 3\n#endif\n{INCLUDE}")),
    ]);
    project.scratch.write("local.h", format!("#ifndef LOCAL_H\n#define LOCAL_H\n{INCLUDE}#endif"));
    project.scratch.write("configured.h", format!("#pragma once\n#define EARLY 2\n{INCLUDE}"));
    let observe = |project: &Project| {
        let build = project.clean().build();
        let values = project.values(&build, ["direct", "local", "defined", "configured", "unseen"]);
        assert_eq!(values, [200, 200, 202, 204, 206]);
        (subjects(&build, "precompiled").len(), bundles(&build))
    };
    let (precompiled, with) = observe(&project);
    assert_eq!(precompiled, 4, "two kinds of header, each for two sides");
    // No header is precompiled for a wrapper.
    let (precompiled, without) = observe(project.env("HIP_BUILD_WRAPPER", "env"));
    assert_eq!((precompiled, without.len()), (0, 5));
    assert!(with == without, "the device code differs");
}

#[test]
fn header_is_precompiled_again_when_its_content_changes_and_only_then() {
    let project = project(&[("first", INCLUDE), ("second", INCLUDE)]);
    let observe = || {
        let build = project.build();
        let precompiled = subjects(&build, "precompiled");
        let of_runtime =
            precompiled.iter().filter(|it| it.starts_with("hip/hip_runtime.h")).count();
        (of_runtime, project.values(&build, ["first", "second"]))
    };
    assert_eq!(observe(), (2, vec![200, 200]));

    File::open(project.scratch.path(RUNTIME)).unwrap().set_modified(SystemTime::now()).unwrap();
    project.edit("first.hip", "+ threadIdx.x", "+ 1");
    assert_eq!(observe(), (0, vec![201, 200]));

    project.edit(RUNTIME, "100", "300");
    assert_eq!(observe(), (2, vec![601, 600]));
}

#[test]
fn sources_build_as_cpp20_although_old_clangs_cannot_precompile_for_it() {
    let mut project = project(&[("first", INCLUDE), ("second", INCLUDE)]);
    let build = project.call("flag", "-std=c++20").build();
    assert_eq!(project.values(&build, ["first", "second"]), [200, 200]);
}

/// Two sources that begin with `hip_runtime.h`, which holds only `header` and so is quick to compile.
fn light_project(header: &str) -> Project {
    let mut project = project(&[("first", INCLUDE), ("second", INCLUDE)]);
    project.call("flag", "-D__CLANG_HIP_RUNTIME_WRAPPER_H__").call("flag", "-U__HIP__");
    project.scratch.write(RUNTIME, format!("#pragma once\n{header}\n"));
    for name in ["first", "second"] {
        project.scratch.write(format!("{name}.hip"), format!("\n{INCLUDE}int {name} = 1;"));
    }
    project
}

#[test]
fn warning_inside_a_precompiled_header_names_the_line_that_includes_it() {
    let mut project = light_project("template <class T> int f(T) { T unused; return 1; }");
    project.edit("first.hip", "= 1", "= f(1)");
    let build = project.call("flag", "-Wall").build();
    assert_eq!(subjects(&build, "precompiled").len(), 2);
    let includes = Vec::from_iter(build.stderr.lines().filter(|it| it.contains("included from")));
    assert!(matches!(includes[..], [line] if line.ends_with("first.hip:2:")), "{build}");
}

#[test]
fn header_that_cannot_be_made_or_used_is_tried_once() {
    for refused in ["-emit-pch", "-include-pch"] {
        let mut project = light_project("");
        let clang = toolchain().clang();
        let body = format!(
            r#"if [[ " $* " == *" {refused} "* ]]; then echo >>refusals; exit 1; fi
               exec {clang:?} "$@""#
        );
        // Beside the project's `include/hip`, the compiler would be taken for a part of ROCm.
        let elsewhere = Scratch::new();
        let compiler = script(&elsewhere, "compiler/clang", &body);
        project.env("HIP_BUILD_CLANG", compiler).build();
        fs::remove_file(project.scratch.path("refusals")).unwrap();

        project.edit("first.hip", "= 1", "= 2");
        project.build();
        // The edit may have tried the smaller header, and one for the source itself.
        fs::remove_file(project.scratch.path("refusals")).ok();
        project.edit("first.hip", "= 2", "= 3");
        assert_eq!(subjects(&project.build(), "compiled").len(), 2);
        assert!(!project.scratch.path("refusals").exists(), "{refused} was tried again");
    }
}
