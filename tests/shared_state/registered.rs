//! Whatever a host object registers is in its image, or the build fails and names it.

use hip_build::ErrorKind;

use crate::support::{OTHER_ARCH, Scratch, assert_mentions};

/// The error of building `code` as a relocatable source, then as an ordinary one.
fn errors(code: &str) -> [String; 2] {
    let scratch = Scratch::new();
    let source = scratch.hip("table.hip", code);
    [true, false].map(|rdc| {
        let mut build = scratch.builder();
        let error = build.arch(OTHER_ARCH).source(&source).rdc(rdc).try_compile("bad").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Link, "{error}");
        error.to_string()
    })
}

#[test]
fn constants_that_only_the_host_uses_are_in_the_image() {
    let scratch = Scratch::new();
    // clang registers no definition that says `extern`, and clang 15 drops a local constant.
    let code = "extern __constant__ const int fixed;
                extern __device__ const int exported;
                __constant__ const int fixed = 30;
                __device__ const int exported = 12;
                ON_HOST(both, get_symbol(fixed) + get_symbol(exported))";
    let mut build = scratch.builder();
    let artifacts = build.rdc_source(scratch.hip("a.hip", code)).try_compile("fixed").unwrap();
    assert_eq!(scratch.run(&artifacts, ["both"]).values(), [42]);
}

#[test]
fn kernel_or_variable_that_one_target_lacks_is_named() {
    for (definition, name) in [
        ("namespace geo { __global__ void fill(int*) {} }", "geo::fill(int*)"),
        ("namespace geo { __device__ int origin = 1; }", "geo::origin"),
    ] {
        let code = format!("#ifndef __gfx908__\n{definition}\n#endif\nON_GPU(other, 1)");
        for error in errors(&code) {
            assert_mentions(error, ["lacks", name, OTHER_ARCH, "table.hip", "help:"]);
        }
    }
}

#[test]
fn variable_with_another_size_on_one_target_is_named() {
    for space in ["__device__", "__constant__", "__managed__"] {
        let code = format!(
            "#ifdef __gfx908__\n{space} int table[2];\n#else\n{space} int table[4];\n#endif
             ON_GPU(first, table[0])"
        );
        for error in errors(&code) {
            assert_mentions(error, ["`table` has 16 bytes on the host and 8 on gfx908", "help:"]);
        }
    }
}

#[test]
fn static_variable_whose_use_by_the_host_is_hidden_from_the_device_pass_is_named() {
    let code = "static __device__ __attribute__((used)) int note = 1;
                #ifndef __HIP_DEVICE_COMPILE__
                ON_HOST(value, get_symbol(note))
                #endif";
    for error in errors(code) {
        assert_mentions(error, ["lacks `note", "table.hip", "help:"]);
    }
}
