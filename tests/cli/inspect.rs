use std::fs;

use crate::support::{OTHER_ARCH, assert_mentions};
use crate::*;

const KERNELS: &str = "namespace app { __device__ long count = 3; }
    template <class T> __global__ void tile(T* out) {
        __shared__ T shared[16];
        volatile T stack[32];
        stack[*out] = shared[*out] = app::count++;
        *out = shared[3] + stack[2];
    }
    template __global__ void tile<int>(int*);";
const BARE: &str = "--cuda-device-only --no-gpu-bundle-output";

fn images_in(scratch: &Scratch, file: &str) -> Vec<Value> {
    let report = json(&hip(scratch, &format!("inspect --json {file}")).succeeds());
    report["images"].as_array().unwrap().clone()
}

#[test]
fn a_code_object_is_described_as_llvm_describes_it() {
    let scratch = Scratch::new();
    compile(&scratch, "tile.hsaco", BARE, KERNELS);
    let code = &images_in(&scratch, "tile.hsaco")[0]["targets"][0];
    assert_eq!(code["target"], ARCH);
    assert_eq!(each(&code["kernels"], "name"), ["void tile<int>(int*)"]);
    assert_eq!(each(&code["variables"], "name"), ["app::count"]);
    assert_eq!(code["variables"][0]["size"], 8);

    let (kernel, notes) = (&code["kernels"][0], llvm(&scratch, "llvm-readelf", "-n tile.hsaco"));
    let text = hip(&scratch, "inspect tile.hsaco").succeeds().stdout;
    let row = text.lines().find(|line| line.ends_with("void tile<int>(int*)")).unwrap();
    let columns = [
        ("vgprs", ".vgpr_count:"),
        ("agprs", ".agpr_count:"),
        ("sgprs", ".sgpr_count:"),
        ("scratch_bytes", ".private_segment_fixed_size:"),
        ("shared_bytes", ".group_segment_fixed_size:"),
    ];
    for ((ours, theirs), cell) in columns.into_iter().zip(row.split_whitespace()) {
        let expected = notes.split_once(theirs).unwrap().1.split_whitespace().next().unwrap();
        assert_eq!([&kernel[ours].to_string(), cell], [expected; 2], "{ours}");
    }
    assert_eq!(kernel["shared_bytes"], 64);
    assert!(kernel["scratch_bytes"].as_u64().unwrap() >= 128);
}

#[test]
fn a_program_and_a_library_show_each_of_clangs_images() {
    let scratch = Scratch::new();
    compile(&scratch, "a.o", &format!("--offload-arch={OTHER_ARCH}"), KERNELS);
    compile(&scratch, "b.o", "", "ON_GPU(answer, 42)");
    link_program(&scratch, "a.o b.o", &["answer"]).succeeds();
    run(&scratch, "g++", "-shared -s a.o b.o -o libab.so");
    for file in ["program", "libab.so"] {
        let [first, second] = &images_in(&scratch, file)[..] else { panic!("expected two images") };
        assert_eq!(each(&first["targets"], "target"), [OTHER_ARCH, ARCH]);
        assert_eq!(each(&second["targets"][0]["kernels"], "name"), ["answer_kernel"]);
    }
    run(&scratch, "gcc", "-c main.c");
    assert_eq!(hip(&scratch, "inspect main.o").succeeds().stdout, "main.o: no device code\n");
}

#[test]
fn an_image_of_slices_shows_the_kernels_of_every_note() {
    let scratch = Scratch::new();
    let sources = [
        scratch.hip("a.hip", "__device__ int count;\nON_GPU(a, ++count)"),
        scratch.hip("b.hip", "extern __device__ int count;\nON_GPU(b, --count)"),
    ];
    scratch.builder().rdc_sources(sources).try_compile("sliced").unwrap();
    let [image] = &images_in(&scratch, "out/libsliced_earlyrdc_device.a")[..] else { panic!() };
    assert_eq!(each(&image["targets"][0]["kernels"], "name"), ["a_kernel", "b_kernel"]);
    assert_eq!(each(&image["targets"][0]["variables"], "name"), ["count"]);
}

#[test]
fn relocatable_members_are_listed_and_foreign_ones_skipped() {
    let scratch = Scratch::new();
    archive(&scratch, "rdc", "", KERNELS);
    scratch.write("notes.txt", "text");
    run(&scratch, "ar", "r librdc.a notes.txt");
    let [image] = &images_in(&scratch, "librdc.a")[..] else { panic!("expected one image") };
    assert_eq!([&image["member"], &image["kind"]], ["kernels.o", "relocatable"]);
    assert_eq!(each(&image["targets"][0]["kernels"], "name"), ["void tile<int>(int*)"]);
    assert_eq!(each(&image["targets"][0]["variables"], "name"), ["app::count"]);

    let mut without_toolchain = cargo_hip(&scratch, "inspect librdc.a");
    let shown = Outcome::of(without_toolchain.env("ROCM_PATH", "rdc")).succeeds();
    assert_mentions(shown.stdout, ["gfx90a: bitcode"]);
    assert_mentions(shown.stderr, ["skipped librdc.a(notes.txt)", "takes a toolchain"]);
}

/// clang compresses from version 18. Before that, the unit tests alone cover the format.
#[test]
fn a_fat_binary_is_read_whether_or_not_clang_compresses_it() {
    let scratch = Scratch::new();
    let compresses = run(&scratch, toolchain().clang(), "--help").contains("--offload-compress");
    let flag = if compresses { "--offload-compress" } else { "" };
    compile(&scratch, "tile.hipfb", &format!("--cuda-device-only {flag}"), KERNELS);
    assert_eq!(fs::read(scratch.path("tile.hipfb")).unwrap().starts_with(b"CCOB"), compresses);
    let [image] = &images_in(&scratch, "tile.hipfb")[..] else { panic!("expected one image") };
    assert_eq!(image["compression"].is_string(), compresses);
    assert_eq!(each(&image["targets"][0]["kernels"], "name"), ["void tile<int>(int*)"]);
}
