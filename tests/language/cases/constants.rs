//! Whatever the host can address has one copy, `const` or not, and weak data can be supplied.

use super::Case;

#[test]
fn const_array_that_the_host_writes_is_read_in_another_file() {
    Case::new("extern __constant__ const int coef[2];")
        .file(
            "__constant__ const int coef[2] = {1, 2};
             ON_HOST(set, overwrite(coef, 40))",
        )
        .file("ON_GPU(sum, load(coef) + load(coef + 1))")
        .gives([40, 42]);
}

#[test]
fn const_struct_that_the_host_writes_is_read_through_a_function() {
    Case::new("struct Limits { int low, high; }; __device__ int lowest();")
        .file(
            "extern __device__ const Limits limits;
             __device__ const Limits limits = {1, 2};
             __device__ int lowest() { return load(&limits.low); }
             ON_HOST(set, overwrite(&limits, 42))",
        )
        .file("ON_GPU(first, lowest())")
        .file("ON_GPU(second, lowest() + 1)")
        .gives([42, 42, 43]);
}

#[test]
fn static_const_that_the_host_writes_is_read_through_a_function() {
    Case::new("__device__ int gain();")
        .file(
            "static __constant__ const int table[2] = {1, 2};
             ON_HOST(set, overwrite(table, 42))
             __device__ int gain() { return load(table); }",
        )
        .file("ON_GPU(get, gain())")
        .gives([42, 42]);
}

#[test]
fn const_variable_template_that_one_file_writes_is_read_in_another() {
    Case::new(
        "template <int N> __constant__ const int table[2] = {N, N};
               extern template __constant__ const int table<1>[2];",
    )
    .file(
        "template __constant__ const int table<1>[2];
             ON_HOST(set, overwrite(table<1>, 42))",
    )
    .file("ON_GPU(get, load(table<1>))")
    .gives([42, 42]);
}

#[test]
fn weak_const_that_a_library_tests_is_defined_by_a_dependent() {
    Case::new("")
        .file(
            "extern __device__ const int tuning[2] WEAK;
             ON_GPU(tuned, tuning ? tuning[0] + tuning[1] : -1)",
        )
        .file("extern __device__ const int tuning[2] = {40, 2};")
        .gives([42]);
}

#[test]
fn weak_const_behind_a_library_function_is_defined_by_a_dependent() {
    Case::new("__device__ int block_size();")
        .file(
            "extern __constant__ const int preferred WEAK;
             __device__ int block_size() { return &preferred ? preferred : 64; }",
        )
        .file("ON_GPU(between, block_size())")
        .file(
            "extern __constant__ const int preferred = 42;
             ON_GPU(own, block_size())",
        )
        .gives([42, 42]);
}

#[test]
fn weak_variable_and_function_that_a_library_tests_are_defined_by_a_dependent() {
    Case::new("")
        .file(
            "extern __device__ int level WEAK; __device__ int hook(int) WEAK;
             ON_GPU(variable, &level ? ++level : -1)
             ON_GPU(function, hook ? hook(21) : -1)",
        )
        .file(
            "__device__ int level = 6; __device__ int hook(int x) { return 2 * x; }
             ON_GPU(own, level)",
        )
        .gives([7, 42, 7]);
}

#[test]
fn weak_const_with_a_default_is_overridden_by_a_dependent() {
    Case::new("")
        .file(
            "extern __device__ const int tuning[2] WEAK = {1, 2};
             ON_GPU(tuned, load(tuning) + load(tuning + 1))",
        )
        .file(
            "#ifdef __HIP_DEVICE_COMPILE__
             extern __device__ const int tuning[2] = {40, 2};
             #endif",
        )
        .gives([42]);
}
