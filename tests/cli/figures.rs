//! Spills and occupancy in `inspect`, and their changes in `inspect --diff`.

use std::fs;

use crate::support::assert_mentions;
use crate::*;

const BARE: &str = "--cuda-device-only --no-gpu-bundle-output";

/// Holds 48 numbers at once, in at most `REGISTERS` registers.
const CROWDED: &str = r#"
    extern "C" __global__ __attribute__((amdgpu_num_vgpr(REGISTERS))) void crowded(volatile int* x) {
        int held[48];
        _Pragma("unroll") for (int i = 0; i < 48; i++) held[i] = x[i];
        _Pragma("unroll") for (int i = 0; i < 48; i++) x[i] = held[i];
    }"#;

/// A kernel that needs at least this many vector registers.
fn using(name: &str, registers: u32) -> String {
    format!(
        "extern \"C\" __global__ void {name}() {{ asm volatile(\"\" ::: \"v{}\"); }}\n",
        registers - 1
    )
}

fn numbers_after(text: &str, label: &str) -> Vec<u64> {
    let after = text.split(label).skip(1);
    after.map(|rest| rest.split_whitespace().next().unwrap().parse().unwrap()).collect()
}

#[test]
fn occupancy_is_what_clang_works_out() {
    let scratch = Scratch::new();
    let kernels = [8, 25, 41, 65, 97, 128].map(|count| using(&format!("k{count:03}"), count));
    let source = scratch.hip("kernels.hip", &kernels.concat());
    let archs =
        ["gfx906", "gfx908", "gfx90a", "gfx1010", "gfx1030", "gfx942", "gfx1100", "gfx1102"];
    for arch in
        archs.iter().filter(|arch| toolchain().supported_archs().iter().any(|it| it == *arch))
    {
        let mut command = clang();
        command.args(["-c", "-O2", "-nogpuinc", "-Rpass-analysis=kernel-resource-usage"]);
        command.args(BARE.split(' ')).arg(format!("--offload-arch={arch}"));
        let remarks = Outcome::of(command.arg(&source).arg("-o").arg(scratch.path("k"))).succeeds();
        let report = json(&hip(&scratch, "inspect --json k").succeeds());
        let mut kernels = report["images"][0]["targets"][0]["kernels"].as_array().unwrap().clone();
        kernels.sort_by_key(|kernel| kernel["name"].to_string());
        let ours = Vec::from_iter(kernels.iter().map(|it| it["occupancy"].as_u64().unwrap()));
        assert_eq!(ours, numbers_after(&remarks.stderr, "Occupancy [waves/SIMD]:"), "{arch}");
        assert_eq!(ours.len(), 6);
    }
}

#[test]
fn spills_are_shown_and_are_a_regression() {
    let scratch = Scratch::new();
    compile(&scratch, "old", &format!("{BARE} -DREGISTERS=64"), CROWDED);
    compile(&scratch, "new", &format!("{BARE} -DREGISTERS=12"), CROWDED);
    let notes = llvm(&scratch, "llvm-readelf", "-n new");
    let spills = numbers_after(&notes, ".vgpr_spill_count:")[0];
    assert!(spills > 0);
    assert_mentions(hip(&scratch, "inspect new").succeeds().stdout, [&*format!(" {spills}/0 ")]);

    let diff = hip(&scratch, "inspect --diff old new --fail-on-regression").fails();
    assert_mentions(
        diff.stdout,
        ["changed crowded", &format!("vgpr_spills   0 -> {spills}  worse")],
    );
    assert_mentions(diff.stderr, ["1 kernel got worse"]);
    hip(&scratch, "inspect --diff old new").succeeds();
}

#[test]
fn diff_lists_only_what_changed_and_fails_only_for_what_got_worse() {
    let scratch = Scratch::new();
    let old = [using("same", 8), using("grows", 8), using("starves", 64), using("gone", 8)];
    let new = [using("fresh", 8), using("starves", 128), using("grows", 16), using("same", 8)];
    compile(&scratch, "old.o", "", &old.concat());
    compile(&scratch, "new.o", "", &new.concat());

    let diff =
        json(&hip(&scratch, "inspect --diff old.o new.o --json --fail-on-regression").fails());
    let kernels = diff["kernels"].as_array().unwrap().iter();
    let rows = kernels.map(|it| format!("{} {} {}", it["name"], it["status"], it["regression"]));
    assert_eq!(
        Vec::from_iter(rows.map(|row| row.replace('"', ""))),
        ["fresh added false", "gone removed false", "grows changed false", "starves changed true"]
    );
    hip(&scratch, "inspect --diff new.o old.o --fail-on-regression").succeeds();
    let same = hip(&scratch, "inspect --diff old.o old.o").succeeds();
    assert_eq!(same.stdout, "0 differences, 0 regressions\n");

    compile(&scratch, "empty.o", "", "");
    let error = hip(&scratch, "inspect --diff old.o empty.o").fails().stderr;
    assert_mentions(error, ["empty.o has no kernel"]);
}

#[test]
fn rlib_shows_the_kernels_of_the_archives_inside_it() {
    let library = support::Package::library("blur")
        .rdc("a.hip", "ON_GPU(a, 1)")
        .ordinary("b.hip", "ON_GPU(b, 2)");
    let workspace = support::Workspace::of([library]);
    workspace.build("blur");
    fs::copy(workspace.output("libblur.rlib"), workspace.scratch.path("libblur.rlib")).unwrap();
    let shown = hip(&workspace.scratch, "inspect libblur.rlib").succeeds();
    assert_mentions(shown.stdout, ["a_kernel", "b_kernel"]);
    assert_eq!(shown.stderr, "");
}
