//! Code whose IR LLVM links as bitcode, but does not read back from its own text.

use super::Case;
use crate::program::Flags;
use crate::support::{ARCH, Outcome, Scratch, assert_mentions, toolchain};
use hip_build::Output;

const VIRTUAL_BASE: &str = "
    struct V { int base; __device__ V(int); __device__ virtual int get() { return base; } };
    struct L : virtual V { int left; __device__ L(int); };
    struct D : L { __device__ D(); __device__ int get() override { return base + left; } };";

const CONSTRUCTORS: &str = "
    NOINLINE __device__ V::V(int base) : base(base) {}
    NOINLINE __device__ L::L(int left) : V(0), left(left) {}
    NOINLINE __device__ D::D() : V(40), L(2) {}";

#[test]
fn virtual_base_with_constructors_that_are_not_inlined() {
    for opt_level in [0, 3] {
        Case::new(VIRTUAL_BASE)
            .file(CONSTRUCTORS)
            .file("WITH_MAIL(make, mail[0] = (V*)new (mail + 1) D, 0)")
            .file("WITH_MAIL(call, ((V*)mail[0])->get())")
            .flags(Flags { opt_level, ..Flags::default() })
            .may_be_uncut()
            .gives([0, 42]);
    }
}

#[test]
fn virtual_base_beside_a_variable_that_other_crates_share() {
    Case::new(&format!("{VIRTUAL_BASE} extern __device__ int count;"))
        .file("__device__ int count = 1;\nON_GPU(first, ++count)")
        .file(&format!("{CONSTRUCTORS}\nON_GPU(second, count += D().get())"))
        .file("ON_GPU(third, ++count)")
        .may_be_uncut()
        .gives([2, 44, 45]);
}

/// LLVM compiles such a jump for the GPU, but to wrong code, so the tests link it and never run it.
/// There is only one, because LLVM 23 crashes on a loop of them.
const INTERPRETER: &str = "
    __device__ int interpret(int step, int value) {
        void* steps[] = {&&add, &&twice, &&done};
        goto *steps[step];
        add: value += 20;
        twice: value *= 2;
        done: return value;
    }";

#[test]
fn computed_goto() {
    Case::new("__device__ int interpret(int, int);")
        .file(&format!("{INTERPRETER}\nON_GPU(here, opaque(true) ? 42 : interpret(opaque(0), 1))"))
        .file("ON_GPU(there, opaque(true) ? 8 : interpret(opaque(1), 4))")
        .may_be_uncut()
        .gives([42, 8]);
}

#[test]
fn computed_goto_through_a_static_table_in_an_inline_function() {
    let header = INTERPRETER
        .replace("__device__", "inline __device__")
        .replace("void* steps", "static void* const steps");
    Case::new(&header)
        .file("ON_GPU(here, opaque(true) ? 42 : interpret(opaque(0), 1))")
        .file("ON_GPU(there, opaque(true) ? 8 : interpret(opaque(1), 4))")
        .may_be_uncut()
        .gives([42, 8]);
}

#[test]
fn bitcode_is_emitted_for_two_sources_that_include_hips_headers() {
    let scratch = Scratch::new();
    let source =
        |name, code| scratch.write(name, format!("#include <hip/hip_runtime.h>\n{code}\n"));
    let callee = source("callee.hip", "__device__ int twice(int x) { return 2 * x; }");
    let caller = source(
        "caller.hip",
        "__device__ int twice(int);
         __global__ void scale(int* out) { out[threadIdx.x] = twice(out[threadIdx.x]); }",
    );
    let mut build = scratch.bare_builder();
    build.arch(ARCH).rdc_sources([callee, caller]).emit(Output::Bitcode);
    let artifacts = build.try_compile("both").unwrap_or_else(|error| panic!("{error}"));

    let mut print = std::process::Command::new(toolchain().llvm_bin_dir().join("llvm-link"));
    let text = Outcome::of(print.arg("-S").arg(artifacts.bitcode(ARCH).unwrap())).succeeds().stdout;
    let definitions: String = text.lines().filter(|line| line.starts_with("define ")).collect();
    assert_mentions(definitions, ["@_Z5twicei(", "@_Z5scalePi("]);
}
