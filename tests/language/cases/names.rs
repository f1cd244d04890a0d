//! A symbol may have any name, also one that LLVM's text quotes or escapes.

use super::Case;

/// One file defines `variable` and sets it from the host, and another reads it.
#[track_caller]
fn assert_is_set_from_the_host(declaration: &str, variable: &str) {
    Case::new(&format!("extern {declaration};"))
        .file(&format!(
            "{declaration} = 1;
             ON_HOST(set, overwrite(&{variable}, 42))
             ON_GPU(here, load(&{variable}))"
        ))
        .file(&format!("ON_GPU(there, load(&{variable}))"))
        .gives([42, 42, 42]);
}

#[test]
fn constant_with_letters_beyond_ascii() {
    assert_is_set_from_the_host("__constant__ int größe", "größe");
    assert_is_set_from_the_host("__constant__ const int größe", "größe");
}

#[test]
fn constant_with_an_assembler_name() {
    assert_is_set_from_the_host(r#"__constant__ int scale asm("cfg.scale")"#, "scale");
    assert_is_set_from_the_host(r#"__constant__ const int scale asm("cfg.scale")"#, "scale");
}

#[test]
fn constant_whose_name_needs_quotes_and_escapes() {
    assert_is_set_from_the_host(r#"__constant__ const int odd asm("1 \"odd\" \\22;(#0")"#, "odd");
}

#[test]
fn kernels_functions_and_statics_with_letters_beyond_ascii() {
    Case::new("__device__ int zähle(); inline __device__ int& 合計() { static int ω; return ω; }")
        .file("__device__ int zähle() { return ++合計(); }")
        .file(
            "__global__ void kernel_für_zwei(int* out) { zähle(); *out = zähle(); }
             ON_HOST(twice, result_of(kernel_für_zwei))",
        )
        .file("ON_GPU(total, 合計())")
        .gives([2, 2]);
}
