//! Architectures as people type them.

use hip_build::ErrorKind;

use crate::standalone::{Project, printed, refusal};
use crate::support::{Scratch, assert_mentions, clang_major, images};

#[test]
fn lists_may_have_any_separator_case_order_and_repeats() {
    let mut project = Project::of("1");
    let both = ["gfx908", "gfx90a"];
    for (typed, expected) in [
        ("gfx90a,gfx908", &both[..]),
        ("gfx908;gfx90a;", &both),
        ("  gfx90a \t gfx908\r\n", &both),
        ("\"GFX90A, gfx908\"", &both),
        ("'gfx90a' 'gfx908' gfx90a", &both),
        ("gfx90a:xnack-:SRAMECC+,gfx90a:sramecc+:xnack-", &["gfx90a:sramecc+:xnack-"]),
        ("gfx90a:xnack- gfx90a:xnack+", &["gfx90a:xnack+", "gfx90a:xnack-"]),
    ] {
        let build = project.env("HIP_BUILD_ARCH", typed).build();
        assert_eq!(printed(&build, "arch"), expected, "{typed:?}");
        assert_eq!(images(printed(&build, "archive")[0])[0].archs(), expected, "{typed:?}");
    }
}

#[test]
fn near_miss_gets_a_suggestion_and_says_where_it_was_typed() {
    let mut project = Project::of("1");
    for (typed, meant) in [("gxf90a", "gfx90a"), ("90a", "gfx90a"), ("gfx10300", "gfx1030")] {
        let error = project.env("GPU_TARGETS", typed).error();
        assert_mentions(error, [typed, "GPU_TARGETS", &format!("did you mean `{meant}`")]);
    }
}

#[test]
fn generic_target_builds_where_the_toolchain_knows_it() {
    const GENERIC: &str = "gfx10-3-generic";
    let scratch = Scratch::new();
    let mut build = scratch.builder();
    build.rdc_source(scratch.hip("rdc.hip", "ON_GPU(rdc, 1)")).arch(GENERIC);
    build.source(scratch.hip("plain.hip", "ON_GPU(plain, 2)"));
    if clang_major() < 19 {
        let error = refusal(ErrorKind::Architecture, &mut build);
        return assert_mentions(error, [GENERIC, "newer ROCm"]);
    }
    let artifacts = build.try_compile("generic").unwrap();
    assert_eq!(scratch.run(&artifacts, ["rdc", "plain"]).values(), [1, 2]);
    let images = images(scratch.path("program"));
    assert_eq!(images.iter().map(|image| image.kernels(GENERIC).len()).sum::<usize>(), 2);
}
