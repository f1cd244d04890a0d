//! What cannot be called correctly does not compile.

use hip_build::{ErrorKind, HipBuild, Output};

use crate::program::{compile_error, run};
use crate::support::{OTHER_ARCH, Scratch, assert_mentions};
use crate::{bind, bind_source};

#[track_caller]
pub fn refusal(kind: ErrorKind, build: &mut HipBuild) -> String {
    let error = build.emit(Output::Bindings).try_compile("gpu").expect_err("the build must fail");
    assert_eq!(error.kind(), kind, "{error}");
    error.to_string()
}

#[test]
fn reordered_fields_stay_right_and_a_changed_type_does_not_compile() {
    let scratch = Scratch::new();
    let build = |fields: &str, element: &str| {
        let code = format!(
            "struct Line {{ {fields} }};
             __global__ void at(Line line, {element}* out) {{ *out = 100 * line.gain + line.bias; }}"
        );
        bind_source(&scratch, &code)
    };
    let main = r#"
        let mut out = Buffer::<i32>::zeroed(1)?;
        gpu::at(Launch::new(1, 1), gpu::Line { gain: 3i32, bias: 4i16 }, &mut out)?;
        println!("{:?}", out.to_vec()?);"#;
    for fields in ["int gain; short bias;", "short bias; int gain;"] {
        assert_eq!(run(&scratch, &build(fields, "int"), main), ["[304]"]);
    }
    for (fields, element, complaint) in [
        ("float gain; short bias;", "int", "expected `f32`, found `i32`"),
        ("int gain; short bias; char mode;", "int", "missing field `mode`"),
        ("int gain; short bias;", "unsigned", "Target == u32"),
    ] {
        assert_mentions(compile_error(&scratch, &build(fields, element), main), [complaint]);
    }
}

#[test]
fn constness_and_bound_layouts_are_checked_by_rustc() {
    let scratch = Scratch::new();
    let code = "struct Vec2 { float x, y; };
                extern const __constant__ int limit;
                const __constant__ int limit = 1;
                __global__ void fill(int* out, Vec2) { *out = limit; }";
    let mut build = scratch.builder();
    let artifacts = bind(build.source(scratch.hip("gpu.hip", code)).bind_type("Vec2", "u64"));
    let main = "gpu::limit.write(&2)?; gpu::fill(Launch::over(1), &Buffer::<i32>::zeroed(1)?, 0)?;";
    assert_mentions(
        compile_error(&scratch, &artifacts, main),
        ["no method named `write`", "the kernel may write here", "align_of::<u64>() == 4"],
    );
}

#[test]
fn layout_that_differs_is_an_error_that_names_the_member() {
    for (condition, sides) in
        [("__HIP_DEVICE_COMPILE__", ["gfx90", "host"]), ("__gfx908__", ["gfx908", "gfx90a"])]
    {
        let scratch = Scratch::new();
        let code = format!(
            "struct Inner {{\n#ifdef {condition}\n double\n#else\n float\n#endif\n value; }};
             struct Outer {{ Inner* inner; }};
             __global__ void use(Outer) {{}}"
        );
        let mut build = scratch.builder();
        build.arch(OTHER_ARCH).source(scratch.hip("gpu.hip", &code));
        let error = refusal(ErrorKind::Compile, &mut build);
        assert_mentions(error, ["`Inner::value`", "8 bytes", "4 bytes", sides[0], sides[1]]);
    }
}

#[test]
fn member_of_the_same_size_and_another_type_is_an_error_too() {
    let scratch = Scratch::new();
    let code = "struct Cell {\n#ifdef __gfx908__\n int\n#else\n float\n#endif\n value; };
                __global__ void use(Cell) {}";
    let mut build = scratch.builder();
    build.arch(OTHER_ARCH).source(scratch.hip("gpu.hip", code));
    assert_mentions(refusal(ErrorKind::Compile, &mut build), ["`Cell::value`", "int", "float"]);
}

#[test]
fn bind_type_takes_one_type_and_no_other_code() {
    let scratch = Scratch::new();
    let mut build = scratch.builder();
    build.source(scratch.hip("gpu.hip", "struct A { int a; };\n__global__ void use(A) {}"));
    for rust in ["", "u32; fn f() {}", "u32, extra: u8", "Vec<u8", "u32 // x", "u32\nu8"] {
        let error = refusal(ErrorKind::Input, build.clone().bind_type("A", rust));
        assert_mentions(error, ["cannot use", "as a Rust type"]);
    }
    let error = refusal(ErrorKind::Input, build.bind_type("A", "u32").bind_type("::A", "i32"));
    assert_mentions(error, ["two Rust types", "`u32`", "`i32`"]);
}
