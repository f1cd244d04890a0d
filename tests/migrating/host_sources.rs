//! C, C++ and assembly in the same library as HIP code.

use std::fs;

use hip_build::ErrorKind;

use crate::standalone::{Project, refusal, script, subjects};
use crate::support::crates::{app, math};
use crate::support::{Scratch, Workspace, assert_mentions};

fn returning(name: &str, value: &str) -> String {
    format!(
        ".text\n.globl {name}\n{name}: movl ${value}, %eax\nret\n\
         .section .note.GNU-stack,\"\",@progbits\n"
    )
}

#[test]
fn each_language_is_built_by_its_extension_and_only_an_edited_file_again() {
    // `class` is a name in C, and only C++ has templates.
    let c = "#include <hip/hip_runtime_api.h>\n#include <number.h>\nint kernel(void);
             int in_c(void) { int class = 0; hipGetDeviceCount(&class); return class + NUMBER + kernel(); }";
    let cpp = "#include <hip/hip_runtime_api.h>\n#include <string>
               extern \"C\" int in_cpp() { return std::string(OWN + EXPORTED, 'x').size(); }";
    let program = app(["math"], ["in_c", "in_cpp", "plain", "preprocessed"])
        .rdc("kernel.hip", "#include <twice.h>\nON_GPU(kernel, twice(50))")
        .file("include/number.h", "#define NUMBER 10")
        .file("host/a.c", c)
        .file("host/a.CPP", cpp)
        .file("host/a.s", &format!(".include \"host/n.inc\"\n{}", returning("plain", "N")))
        .file("host/n.inc", ".set N, 3\n")
        .file(
            "host/a.S",
            &format!("#include <number.h>\n{}", returning("preprocessed", "(NUMBER)")),
        )
        .with(r#".include("include").define("OWN", "20")"#)
        .with(r#".host_sources(["host/a.c", "host/a.CPP", "host/a.s"]).host_source("host/a.S")"#);
    let workspace = Workspace::of([math().with(r#".export_define("EXPORTED", "2")"#), program]);
    assert_eq!(workspace.run("app").values(), [111, 22, 3, 10]);
    assert_eq!(workspace.build("app").scripts, [""; 0]);

    let recompiled = || {
        let build = workspace.build("app");
        let files = build.steps("compiled").into_iter().map(|it| it.split(' ').next().unwrap());
        let mut files = Vec::from_iter(files.map(String::from));
        files.sort();
        files
    };
    workspace.edit("app/include/number.h", "10", "40");
    assert_eq!(recompiled(), ["host/a.S", "host/a.c"]);
    workspace.edit("app/host/n.inc", "3", "4");
    assert_eq!(recompiled(), ["host/a.s"]);
    assert_eq!(workspace.run_built("app").values(), [141, 22, 4, 40]);
}

#[test]
fn variables_of_cc_choose_the_compilers_and_their_flags() {
    let mut project = Project::new();
    project.scratch.write("a.c", "int in_c(void) { return BY_COMPILER + BY_FLAG + OWN; }");
    project.scratch.write("b.cc", "extern \"C\" int in_cpp() { return BY_COMPILER + BY_FLAG; }");
    project.scratch.write("outer.rsp", "@inner.rsp");
    project.scratch.write("inner.rsp", "-DOWN=100");
    let c = script(&project.scratch, "my-cc", r#"exec gcc -DBY_COMPILER=10 "$@""#);
    let cpp = script(&project.scratch, "my-c++", r#"exec g++ -DBY_COMPILER=20 "$@""#);
    project.call("host_source", "a.c").call("host_source", "b.cc");
    project.call("file_flag", "a.c @outer.rsp").env("CC", c).env("CXX", cpp);
    // Without device code, no architecture is needed.
    project.env("GPU_TARGETS", "").env("CFLAGS", "-DBY_FLAG=1").env("CXXFLAGS", "-DBY_FLAG=2");
    assert_eq!(project.values(&project.build(), ["in_c", "in_cpp"]), [111, 22]);

    let build = project.env("CXXFLAGS", "-DBY_FLAG=3").build();
    assert_eq!(subjects(&build, "compiled"), ["b.cc for host"]);
    project.edit("inner.rsp", "100", "200");
    assert_eq!(project.values(&project.build(), ["in_c", "in_cpp"]), [211, 23]);
    assert_mentions(project.env("CC", "no-such-cc").error(), ["no-such-cc", "CC"]);
}

#[test]
fn host_sources_are_compiled_at_the_same_time() {
    let mut project = Project::new();
    // Each compile waits for the other to start.
    let meet = r#"case ${*: -1} in */a.c | */b.c)
            touch "${*: -1}.started"
            timeout 60 sh -c 'until [ -e a.c.started -a -e b.c.started ]; do sleep 0.05; done' || exit
        esac
        exec gcc "$@""#;
    let compiler = script(&project.scratch, "my-cc", meet);
    for name in ["a", "b"] {
        project.scratch.write(format!("{name}.c"), format!("int {name}(void) {{ return 1; }}"));
        project.call("host_source", &format!("{name}.c"));
    }
    project.env("CC", compiler).env("NUM_JOBS", "2").env("CARGO_MAKEFLAGS", "");
    assert_eq!(project.values(&project.build(), ["a", "b"]), [1, 1]);
}

#[test]
fn host_source_is_in_the_compile_commands_with_its_own_compiler() {
    let scratch = Scratch::new();
    let source = scratch.write("a.c", "int a;");
    let artifacts = scratch.builder().host_source(source).try_compile("a").unwrap();
    let text = fs::read_to_string(artifacts.compile_commands().unwrap()).unwrap();
    let entries: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_mentions(&entries[0]["arguments"], ["\"-x\",\"c\",", "a.c"]);
}

#[test]
fn bad_host_sources_are_named() {
    let scratch = Scratch::new();
    let refused = |kind, file| refusal(kind, scratch.builder().host_source(file));
    assert_mentions(refused(ErrorKind::Input, scratch.path("no.c")), ["no.c does not exist"]);
    assert_mentions(refused(ErrorKind::Input, scratch.write("k.hip", "")), ["k.hip", "`source`"]);
    let wrong = scratch.write("wrong.c", "\nint a = b;");
    assert_mentions(refused(ErrorKind::Compile, wrong), ["wrong.c:2:9: error"]);
}
