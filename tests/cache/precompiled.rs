//! Precompiled HIP headers, against a build that uses none.

use std::fs::File;
use std::time::SystemTime;

use crate::standalone::{Project, printed, subjects};
use crate::support::{Outcome, images};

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
        (subjects(&build, "precompiled").len(), project.values(&build, ["first", "second"]))
    };
    assert_eq!(observe(), (2, vec![200, 200]));

    File::open(project.scratch.path(RUNTIME)).unwrap().set_modified(SystemTime::now()).unwrap();
    project.edit("first.hip", "+ threadIdx.x", "+ 1");
    assert_eq!(observe(), (0, vec![201, 200]));

    project.edit(RUNTIME, "100", "300");
    assert_eq!(observe(), (2, vec![601, 600]));
}
