//! Units that could have an image each share one, where copies or many images would cost too much.

use crate::standalone::{Project, printed, subjects};
use crate::support::{ARCH, Outcome, images};
use crate::{MIX, mixed};

/// The size of each code object in a build's archive.
fn code_sizes(build: &Outcome) -> Vec<usize> {
    let images = images(printed(build, "archive")[0]);
    images.iter().map(|image| image.code_objects[ARCH].len()).collect()
}

#[test]
fn large_table_exists_once_and_its_readers_are_still_compiled_apart() {
    const ENTRIES: usize = 1 << 15;
    let numbers = Vec::from_iter((0..ENTRIES).map(|number| (3 * number).to_string())).join(",");
    let mut project = Project::new();
    project.rdc("table.hip", &format!("extern __device__ const int table[] = {{{numbers}}};"));
    for reader in 0..4 {
        let code = format!(
            "extern __device__ const int table[];
             static __device__ int look_up(volatile int at) {{ return table[at]; }}
             ON_GPU(read{reader}, look_up({reader} + 10))"
        );
        project.rdc(&format!("read{reader}.hip"), &code);
    }
    let table_size = ENTRIES * size_of::<i32>();
    let total: usize = code_sizes(&project.build()).iter().sum();
    assert!((table_size..2 * table_size).contains(&total), "{total}");

    project.edit("read2.hip", "+ 10", "+ 11");
    let build = project.build();
    assert_eq!(subjects(&build, "linked"), ["read2.hip for gfx90a"]);
    assert_eq!(project.values(&build, ["read0", "read2", "read3"]), [30, 39, 39]);
}

#[test]
fn large_function_that_stays_a_call_is_compiled_once() {
    let mut project = Project::new();
    let library = format!("{MIX}\nNOINLINE __device__ int mix(unsigned x) {{ MIX return x; }}");
    project.rdc("mix.hip", &library).rdc("apart.hip", "ON_GPU(apart, 5)");
    for (name, start) in [("first", 1), ("second", 2)] {
        let code = format!("__device__ int mix(unsigned);\nON_GPU({name}, mix({start}))");
        project.rdc(&format!("{name}.hip"), &code);
    }
    let build = project.build();
    let slices = ["apart.hip for gfx90a", "first.hip and 1 more for gfx90a"];
    assert_eq!(subjects(&build, "linked"), slices);
    assert_eq!(project.values(&build, ["first", "second"]), [mixed(1), mixed(2)]);
}

#[test]
fn kernels_that_assert_are_still_compiled_apart() {
    let mut project = Project::new();
    for name in ["first", "second"] {
        // As in HIP 7's headers: large, weak and never inlined.
        let code = format!(
            "{MIX}\nextern \"C\" NOINLINE __attribute__((weak))
             __device__ int __assertfail(unsigned x) {{ MIX return x; }}
             ON_GPU({name}, __assertfail(1))"
        );
        project.rdc(&format!("{name}.hip"), &code);
    }
    let build = project.build();
    assert_eq!(subjects(&build, "linked"), ["first.hip for gfx90a", "second.hip for gfx90a"]);
    assert_eq!(project.values(&build, ["first", "second"]), [mixed(1); 2]);
}

#[test]
fn many_units_share_few_images_and_an_edit_still_compiles_one() {
    let mut project = Project::new();
    for number in 0..65 {
        project.rdc(&format!("k{number}.hip"), &format!("ON_GPU(k{number}, {number} + 0)"));
    }
    assert!((2..=16).contains(&code_sizes(&project.build()).len()));

    project.edit("k7.hip", "+ 0", "+ 70");
    let build = project.build();
    assert_eq!(subjects(&build, "linked"), ["k7.hip for gfx90a"]);
    assert_eq!(project.values(&build, ["k0", "k7", "k64"]), [0, 77, 64]);
}

#[test]
fn many_trivial_units_of_an_optimised_image_share_a_slice() {
    let mut project = Project::new();
    for number in 0..8 {
        let storage = if number == 0 { "" } else { "extern" };
        let code = format!("{storage} __device__ int total;\nON_GPU(k{number}, total += {number})");
        project.rdc(&format!("k{number}.hip"), &code);
    }
    let incremental = project.env("HIP_BUILD_INCREMENTAL", "1").build();
    assert_eq!(subjects(&incremental, "linked").len(), 8);

    let build = project.env("HIP_BUILD_INCREMENTAL", "0").build();
    assert_eq!(subjects(&build, "linked"), ["k0.hip and 7 more for gfx90a"]);
    assert_eq!(project.values(&build, ["k2", "k7"]), [2, 9]);
}

/// The host registers it all the same, and a build fails if its image lacks what is registered.
#[test]
fn constant_that_no_kernel_of_its_unit_reads_is_kept_cut_or_uncut() {
    for whole_program in ["0", "1"] {
        let mut project = Project::new();
        let declaration = "extern __device__ const int table[2];";
        project
            .rdc("table.hip", &format!("{declaration} __device__ const int table[2] = {{4, 5}};"));
        project.rdc("read.hip", &format!("{declaration}\nON_GPU(second, table[1])"));
        let build = project.env("HIP_BUILD_WHOLE_PROGRAM", whole_program).build();
        assert_eq!(project.values(&build, ["second"]), [5]);
    }
}
