//! The methods that come from `cc::Build`, and `source_dir`.

use hip_build::ErrorKind;

use crate::standalone::rocm::AMD;
use crate::standalone::{Project, refusal, script};
use crate::support::crates::app;
use crate::support::{Scratch, Workspace, assert_mentions};

#[test]
fn flag_if_supported_is_kept_only_if_both_sides_take_it() {
    let scratch = Scratch::new();
    let files = ["a", "b", "c"]
        .map(|name| scratch.hip(format!("{name}.hip"), &format!("ON_GPU({name}, char(-1))")));
    let mut build = scratch.builder();
    build.file(&files[0]).files(&files[1..]).warnings_into_errors(true);
    for flag in ["-fno-such", "-Wno-such", "-mcmodel=none", "-funsigned-char", "-parallel-jobs=2"] {
        build.flag_if_supported(flag);
    }
    let artifacts = build.try_compile("kernels").unwrap();
    assert_eq!(scratch.run(&artifacts, ["a", "b", "c"]).values(), [255; 3]);
}

#[test]
fn warnings_are_chosen_as_in_cc_for_hip_and_host_sources() {
    const WARNINGS: [&str; 3] = ["div", "unused-variable", "unused-parameter"];
    let code = "int f(int parameter) { int variable; return 1 / 0; }";
    let shown = |calls: &[(&str, &str)]| {
        let mut project = Project::new();
        project.scratch.write("plain.c", code);
        project.ordinary("kernel.hip", code).call("host_source", "plain.c");
        calls.iter().for_each(|(method, value)| _ = project.call(method, value));
        let log = project.build().stderr;
        ["kernel.hip:", "plain.c:"].map(|file| {
            let count = |name| {
                let is_it =
                    |line: &&str| line.contains(file) && line.contains(&format!("[-W{name}"));
                log.lines().filter(is_it).count()
            };
            WARNINGS.map(count)
        })
    };
    assert_eq!(shown(&[]), [[1, 0, 0], [1, 1, 1]]);
    assert_eq!(shown(&[("warnings", "true")]), [[1, 1, 1]; 2]);
    assert_eq!(shown(&[("warnings", "true"), ("extra_warnings", "false")]), [[1, 1, 0]; 2]);
    assert_eq!(shown(&[("warnings", "false")]), [[0, 0, 0]; 2]);
    assert_eq!(shown(&[("cargo_warnings", "false")]), [[0, 0, 0]; 2]);

    let scratch = Scratch::new();
    let mut builds = [(); 2].map(|()| scratch.builder());
    builds[0].source(scratch.hip("kernel.hip", code));
    builds[1].host_source(scratch.write("plain.c", code));
    for mut build in builds {
        assert_mentions(refusal(ErrorKind::Compile, build.warnings_into_errors(true)), ["-Werror"]);
    }
}

#[test]
fn source_dir_takes_hip_files_in_the_order_of_their_names_and_notices_new_ones() {
    // Of weak definitions, the first is kept.
    let weak = |value| format!("WEAK __device__ int chosen() {{ return {value}; }}");
    let program = app([], ["value"])
        .unlisted("d.hip", &format!("{}\nON_GPU(value, chosen())", weak(4)))
        .unlisted("c.hip.cpp", &weak(3))
        .unlisted(".a.hip", "an editor's copy")
        .unlisted("a.cpp", "no HIP source")
        .unlisted("deeper/a.hip", "in another folder")
        .with(r#".source_dir("hip").rdc(true)"#);
    let workspace = Workspace::of([program]);
    assert_eq!(workspace.run("app").values(), [3]);
    assert_eq!(workspace.build("app").scripts, [""; 0]);

    let added = workspace.write("app/hip/b.CU", format!("#include <test.h>\n{}", weak(2)));
    assert_eq!(workspace.run("app").values(), [2]);
    std::fs::remove_file(added).unwrap();
    assert_eq!(workspace.run("app").values(), [3]);
}

#[test]
fn source_dir_without_sources_is_an_error() {
    let scratch = Scratch::new();
    let error = refusal(ErrorKind::Input, scratch.builder().source_dir(scratch.path("typo")));
    assert_mentions(error, ["typo", "`source_dir`"]);
}

#[test]
fn hipcc_as_the_compiler_chooses_its_installation_and_is_never_run() {
    let mut project = Project::new();
    project.ordinary("value.hip", "#include <hip/marker.h>\nON_GPU(value, MARKER)");
    let root = AMD.install(&project.scratch, "rocm");
    let hipcc = script(&project.scratch, root.join("bin/hipcc"), "exit 1");
    project.env("ROCM_PATH", "").env("HIP_PATH", "");
    assert_eq!(project.call("compiler", hipcc.to_str().unwrap()).value(), 7);
    assert_mentions(project.call("compiler", "typo/hipcc").error(), ["typo/hipcc", "compiler"]);
    Project::of("1").call("compiler", "hipcc").build();
}
