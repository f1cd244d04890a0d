//! No number of sources or length of path overflows a command line or a file name.

use crate::support::{ARCH, Scratch, kernels};

/// The sources share a variable, so one image needs them all.
fn build_in_deep_folders(count: usize) {
    let scratch = Scratch::new();
    let deep = vec!["folder".repeat(40); 6].join("/");
    let source = |n: usize| {
        let total = if n == 0 { "__device__ int total;" } else { "extern __device__ int total;" };
        let code = format!("{total}\nON_GPU(k{n}, total += {n})");
        scratch.hip(format!("{deep}/{}{n}.hip", "source".repeat(40)), &code)
    };
    let mut build = scratch.builder();
    build.rdc_sources((0..count).map(source)).out_dir(scratch.path(&deep).join("out"));
    let last = format!("k{}", count - 1);
    for whole_program in [false, true] {
        let artifacts = build.whole_program(whole_program).try_compile("many").unwrap();
        let run = scratch.run(&artifacts, ["k1", &last]);
        assert_eq!((run.values(), run.registered_images()), (vec![1, count as i32], 1));
        assert_eq!(kernels(scratch.path("program"), ARCH).len(), count);
    }
}

#[test]
fn long_paths() {
    build_in_deep_folders(3);
}

#[test]
#[ignore = "takes minutes"]
fn two_thousand_sources_with_long_paths() {
    build_in_deep_folders(2000);
}
