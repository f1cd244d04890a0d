//! rustc compares a type from `bind_type` with the C++ one, field by field.

use hip_build::HipBuild;

use crate::program::{compile_error, run};
use crate::support::{Scratch, assert_mentions};
use crate::with_bindings;

const SOURCE: &str = "
    enum class Mode : unsigned char { Add, Subtract = 4 };
    struct Point { float x, y; };
    struct Body { int id; float mass; Point path[2]; Mode mode; const int* extra; };
    __global__ void weigh(Body body, float* out) {
      *out = body.id * body.mass + (body.mode == Mode::Add ? 1 : -1) * body.path[1].y;
    }";

const RIGHT: &str = "
    #[derive(Clone, Copy)] #[repr(u8)] enum Sign { Add, Minus = 4 }
    #[derive(Clone, Copy)] #[repr(C)] struct Pair { x: f32, y: f32 }
    #[derive(Clone, Copy)] #[repr(C)]
    struct Body { id: i32, weight: f32, path: [Pair; 2], mode: Sign, extra: *const i32 }";

/// Ends `main` early, so that the types stand at the crate's root.
fn program(statements: &str, types: &str) -> String {
    format!("{statements} }} Ok(()) }} {types} #[allow(unused)] fn rest() -> Result<(), ()> {{ {{")
}

#[test]
fn fields_must_have_the_names_order_and_types_of_the_members() {
    let scratch = Scratch::new();
    let build = |configure: fn(&mut HipBuild) -> &mut HipBuild| {
        let mut build = scratch.builder();
        build.source(scratch.hip("gpu.hip", SOURCE)).bind_type("Body", "crate::Body");
        with_bindings(configure(build.bind_type("Mode", "crate::Sign")))
    };
    let unmapped = compile_error(&scratch, &build(|build| build), &program("", RIGHT));
    assert_mentions(unmapped, ["no field `mass`", "`Subtract`", "`bind_field` and `bind_opaque`"]);

    let mapped =
        build(|it| it.bind_field("Body::mass", "weight").bind_field("Mode::Subtract", "Minus"));
    let main = r#"
        let (path, mut out) = ([Pair { x: 1.0, y: 0.5 }; 2], Buffer::zeroed(1)?);
        let body = Body { id: 3, weight: 2.0, path, mode: Sign::Minus, extra: std::ptr::null() };
        gpu::weigh(Launch::new(1, 1), body, &mut out)?;
        println!("{:?}", out.to_vec()?);"#;
    assert_eq!(run(&scratch, &mapped, &program(main, RIGHT)), ["[5.5]"]);

    for (old, new, complaint) in [
        ("id: i32, weight: f32", "weight: f32, id: i32", "at byte 0: give the Rust type"),
        ("x: f32, y: f32", "y: f32, x: f32", "at byte 8"),
        ("id: i32", "id: f32", "has `f32` where C++ has `i32`"),
        ("*const i32", "*const f32", "has `*const f32` where"),
        ("Minus = 4", "Minus", "the value 4"),
    ] {
        let wrong = program("", &RIGHT.replace(old, new));
        assert_mentions(compile_error(&scratch, &mapped, &wrong), [complaint]);
    }
}

#[test]
fn array_must_have_the_members_type_and_an_opaque_type_only_their_size() {
    let scratch = Scratch::new();
    let source =
        scratch.hip("gpu.hip", "struct Point { float x, y; };\n__global__ void use(Point) {}");
    let integers = with_bindings(scratch.builder().source(&source).bind_type("Point", "[u32; 2]"));
    assert_mentions(compile_error(&scratch, &integers, ""), ["has `u32` where C++ has `f32`"]);

    let opaque = with_bindings(scratch.builder().source(&source).bind_opaque("Point", "[u32; 2]"));
    let main = r#"gpu::r#use(Launch::over(1), [1, 2])?; println!("launched");"#;
    assert_eq!(run(&scratch, &opaque, main), ["launched"]);

    let longer = with_bindings(scratch.builder().source(&source).bind_opaque("Point", "[u32; 3]"));
    assert_mentions(compile_error(&scratch, &longer, ""), ["size_of::<[u32; 3]>() == 8"]);
}
