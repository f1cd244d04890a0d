//! Fat binaries that are loaded on first use, each a program of its own.

use std::fs;

use hip_build::{ErrorKind, Module};

use crate::program::{command, lines, run};
use crate::refusals::refusal;
use crate::support::{ARCH, OTHER_ARCH, Package, Scratch, Workspace, assert_mentions, images};
use crate::{bind, bound_program};

/// A source whose kernel `get` stores a value, through names that every such source defines.
fn getter(value: &str) -> String {
    format!(
        "__device__ int base = {value};
         NOINLINE __device__ int read() {{ return base; }}
         extern \"C\" __global__ void get(int* out) {{ *out = read(); }}"
    )
}

/// Statements that print what each of these kernels stores.
fn print_each(kernels: &[&str]) -> String {
    let print = |kernel| {
        format!(
            "let mut out = Buffer::zeroed(1)?;
             gpu::{kernel}(Launch::new(1, 1), &mut out)?;
             println!(\"value = {{}}\", out.to_vec()?[0]);"
        )
    };
    kernels.iter().map(print).collect::<Vec<_>>().concat()
}

#[test]
fn modules_and_linked_code_may_define_the_same_names() {
    let scratch = Scratch::new();
    let source = scratch.hip("get.hip", &getter("VALUE"));
    let user = "__device__ int read();\n__global__ void next(int* out) { *out = read() + 1; }";
    let mut build = scratch.builder();
    build.rdc_source(&source).file_flag(&source, "-DVALUE=1");
    build.module(Module::new("two").source(&source).define("VALUE", "2"));
    let three = Module::new("three").source(&source).flag("-DVALUE=3");
    build.module(three.source(scratch.hip("next.hip", user)));
    let artifacts = bind(build.modules([scratch.hip("my file.v2.hip", &getter("5"))]));

    let main = print_each(&["get", "two::get", "three::get", "three::next", "my_file::get"])
        + r#"gpu::two::base.write(&20)?;
             println!("{} {}", gpu::two::base.read()?, gpu::three::base.read()?);
             for module in gpu::MODULES {
                 let bytes = module.bytes();
                 println!("{} {} {}", module.name(), bytes.len(), bytes.as_ptr() as usize % 4096);
             }"#;
    let mut expected = Vec::from([1, 2, 3, 4, 5].map(|value| format!("value = {value}")));
    expected.push("20 3".into());
    for name in ["my_file", "three", "two"] {
        let file = artifacts.module(name).unwrap();
        assert_eq!(images(file)[0].archs(), [ARCH]);
        expected.push(format!("{name} {} 0", fs::metadata(file).unwrap().len()));
    }
    assert_eq!(run(&scratch, &artifacts, &main), expected);
    assert_eq!(artifacts.module("four"), None);
}

#[test]
fn architectures_get_their_own_sources_and_flags() {
    let scratch = Scratch::new();
    let general = scratch.hip("general.hip", &getter("10 + EXTRA"));
    let special = scratch.hip("special.hip", &getter("20 + EXTRA"));
    let linked = "#ifndef EXTRA\n#define EXTRA 0\n#endif\n".to_owned() + &getter("EXTRA");
    let mut build = scratch.builder();
    build.arch(OTHER_ARCH).arch_flag("gfx*a", "-DEXTRA=1").arch_flag("gfx908", "-DEXTRA=2");
    build.arch_flag("gfx11*", "-fno-such-flag").source(scratch.hip("linked.hip", &linked));
    build.module(Module::new("tuned").source(general).source_for_arch("gfx908*", special));

    let mut program = command(&scratch, &bind(&mut build), &print_each(&["get", "tuned::get"]));
    assert_eq!(lines(program.env("GPU_SIM_ARCH", ARCH)), ["value = 1", "value = 11"]);
    assert_eq!(lines(program.env("GPU_SIM_ARCH", OTHER_ARCH)), ["value = 2", "value = 22"]);
}

#[test]
fn mistakes_in_a_module_are_errors_that_name_it() {
    let scratch = Scratch::new();
    let source = scratch.hip("get.hip", &getter("1"));
    let other = scratch.hip("other.hip", "extern \"C\" __global__ void get(float*) {}");
    let undefined = scratch.hip("lacks.hip", "__device__ void f();\n__global__ void k() { f(); }");
    let module = |name| Module::new(name).source(&source);
    let cases = [
        (vec![module("a-b"), module("a_b")], ErrorKind::Input, "`a-b` and `a_b`"),
        (vec![module("../up")], ErrorKind::Input, "a module's name"),
        (vec![Module::new("bare")], ErrorKind::Architecture, "`bare` has no source for gfx90"),
        (vec![module("m").source_for_arch("hopper", &other)], ErrorKind::Architecture, "hopper"),
        (vec![module("m").source_for_arch("gfx12*", "typo.hip")], ErrorKind::Input, "typo.hip"),
        (vec![module("m").source_for_arch("gfx908", &other)], ErrorKind::Compile, "`get`"),
        (vec![module("m").source(&undefined)], ErrorKind::Link, "lacks.hip in the module m"),
    ];
    for (modules, kind, mention) in cases {
        let mut build = scratch.builder();
        let build = modules.into_iter().fold(build.arch(OTHER_ARCH), |build, it| build.module(it));
        assert_mentions(refusal(kind, build), [mention]);
    }
}

#[test]
fn edit_rebuilds_only_its_own_module() {
    let app = bound_program(&print_each(&["left::get", "right::get"]))
        .unlisted("left.hip", &getter("1"))
        .unlisted("right.hip", &getter("2"))
        .with(r#".modules(["hip/left.hip", "hip/right.hip"])"#);
    let workspace = Workspace::of([app]);
    assert_eq!(workspace.run("app").values(), [1, 2]);

    workspace.edit("app/hip/left.hip", "= read()", "= read() + 10");
    let build = workspace.build("app");
    for verb in ["compiled", "linked"] {
        let steps = build.steps(verb);
        assert!(steps.len() == 1 && steps[0].contains("left"), "{build}");
    }
    assert_eq!(workspace.run_built("app").values(), [11, 2]);
}

#[test]
fn separate_device_only_compiles_share_no_names() {
    let script = r#"
        for name in ["first", "second"] {
            hip().source(format!("hip/{name}.hip")).device_only(true).emit(Output::Bindings).compile(name);
        }
        hip().rdc_source("hip/linked.hip").emit(Output::Bindings).compile("gpu");"#;
    let main = r#"
        mod first { hip_launch::bindings!("first"); }
        mod second { hip_launch::bindings!("second"); }"#
        .to_owned()
        + &print_each(&["first::get", "second::get"]).replace("gpu::", "")
        + &print_each(&["get"]);
    let sources = [("first.hip", "1"), ("second.hip", "2"), ("linked.hip", "3")];
    let add = |app: Package, (file, value)| app.unlisted(file, &getter(value));
    let app = sources.into_iter().fold(bound_program(&main).script(script), add);
    assert_eq!(Workspace::of([app]).run("app").values(), [1, 2, 3]);
}
