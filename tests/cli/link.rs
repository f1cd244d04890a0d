use std::fs;

use crate::support::{OTHER_ARCH, assert_mentions, images, simulated};
use crate::*;

const ANSWER: &str = "ON_GPU(answer, 42)";

fn results(scratch: &Scratch, inputs: &str, functions: &[&str]) -> Outcome {
    link_program(scratch, inputs, functions).succeeds();
    Outcome::of(&mut simulated(scratch.path("program"))).succeeds()
}

fn archs_of(scratch: &Scratch, file: &str) -> String {
    images(scratch.path(file))[0].archs().join(" ")
}

#[test]
fn archives_that_share_a_variable_become_one_object_for_plain_gxx() {
    let scratch = Scratch::new();
    let counter = "__device__ int count = 100;
                   __device__ int add(int amount) { return count += amount; }
                   ON_GPU(read_count, count)";
    archive(&scratch, "counter", "", counter);
    archive(&scratch, "user", "", "__device__ int add(int);\nON_GPU(bump, add(5))");
    scratch.write("plain.c", "int plain() { return 7; }");
    run(&scratch, "gcc", "-c plain.c");
    run(&scratch, "ar", "rcsT thin.a plain.o");

    for (mode, output) in [("", "uber.o"), ("-m lib", "libERDC.a")] {
        let link = format!("link {mode} libuser.a libcounter.a thin.a libuser.a");
        assert_eq!(hip(&scratch, &link).succeeds().stderr, "");
        let sections = llvm(&scratch, "llvm-objdump", &format!("-h {output}"));
        assert!(sections.contains(".hip_fatbin"), "{sections}");
        assert!(
            !sections.contains("__CLANG_OFFLOAD_BUNDLE__")
                && !sections.contains(".llvm.offloading")
        );
        let printed = results(&scratch, output, &["bump", "read_count", "plain"]);
        assert_eq!((printed.values(), printed.registered_images()), (vec![105, 105, 7], 1));
    }
    assert_eq!(llvm(&scratch, "llvm-ar", "t libERDC.a"), "uber.o\n");
}

#[test]
fn two_outputs_with_one_helper_and_equal_names_work_in_one_program() {
    let scratch = Scratch::new();
    archive(&scratch, "helper", "", "__host__ __device__ int twice(int x) { return 2 * x; }");
    for (name, value) in [("left", 10), ("right", 20)] {
        let code = format!(
            "__host__ __device__ int twice(int);
             NOINLINE __device__ int base() {{ return {value}; }}
             ON_GPU({name}, twice(base()))\nON_HOST({name}_host, twice({value} + 1))"
        );
        // Both links see the very same paths.
        archive(&scratch, "input", "", &code);
        hip(&scratch, &format!("link libinput.a libhelper.a -o {name}.o")).succeeds();
    }
    for linker in ["-fuse-ld=bfd", "-fuse-ld=lld -Wl,--gc-sections"] {
        let tools = toolchain().llvm_bin_dir().display();
        let inputs = format!("left.o right.o -B{tools} {linker}");
        let printed = results(&scratch, &inputs, &["left", "right", "left_host", "right_host"]);
        assert_eq!((printed.values(), printed.registered_images()), (vec![20, 40, 22, 42], 2));
    }
}

#[test]
fn two_outputs_that_both_define_a_variable_do_not_link() {
    let scratch = Scratch::new();
    archive(&scratch, "state", "", "__device__ int shared_count;");
    for name in ["left", "right"] {
        let code = format!("extern __device__ int shared_count;\nON_GPU({name}, ++shared_count)");
        archive(&scratch, name, "", &code);
        hip(&scratch, &format!("link lib{name}.a libstate.a -o {name}.o")).succeeds();
    }
    let refused = link_program(&scratch, "left.o right.o", &["left", "right"]).fails();
    assert_mentions(refused.stderr, ["multiple definition", "shared_count"]);
}

#[test]
fn architectures_come_from_arch_flags_or_else_the_inputs() {
    let scratch = Scratch::new();
    archive(&scratch, "both", &format!("--offload-arch={OTHER_ARCH}"), ANSWER);
    archive(&scratch, "one", "", "ON_GPU(other, 1)");
    let link = |inputs: &str, flags: &str| {
        let mut command = cargo_hip(&scratch, &format!("link {inputs}"));
        // None of these is meant for a link.
        command.envs([("HIP_BUILD_ARCH", "gfx1030"), ("HIP_BUILD_SKIP", "1")]);
        Outcome::of(command.envs([("HOST", "a"), ("TARGET", "b"), ("ARCH_FLAGS", flags)]))
    };
    link("libboth.a", "").succeeds();
    assert_eq!(archs_of(&scratch, "uber.o"), "gfx908 gfx90a");
    link("libboth.a", "--offload-arch=gfx908").succeeds();
    assert_eq!(archs_of(&scratch, "uber.o"), "gfx908");

    let narrowed = link("libboth.a libone.a", "").succeeds();
    assert_mentions(narrowed.stderr, ["left out gfx908", "libone.a(kernels.o)"]);
    assert_eq!(archs_of(&scratch, "uber.o"), "gfx90a");
    let missing = link("libboth.a libone.a", "--offload-arch=gfx90a,gfx908").fails();
    assert_mentions(missing.stderr, ["libone.a(kernels.o) has no code for gfx908"]);
    let unknown = link("libone.a", "--offload-arch=gfx9a").fails();
    assert_mentions(unknown.stderr, ["`gfx9a` (from ARCH_FLAGS)"]);
}

#[test]
fn only_our_own_temporary_files_are_removed_or_kept() {
    let scratch = Scratch::new();
    archive(&scratch, "a", "", ANSWER);
    scratch.write("temp/precious", "");
    hip(&scratch, "link -t temp -o first.o liba.a").succeeds();
    assert_eq!(listing(&scratch.path("temp")), ["precious"]);
    hip(&scratch, "link -t new -o second.o liba.a").succeeds();
    assert!(!scratch.path("new").exists());
    let [first, second] = ["first.o", "second.o"].map(|it| fs::read(scratch.path(it)).unwrap());
    assert!(first == second, "the output is not reproducible");

    let long = "link --temp-dir=kept --mode=lib --output=out.a --keep-temp --verbose liba.a";
    let told = hip(&scratch, long).succeeds().stderr;
    let kept = format!("kept/{}", listing(&scratch.path("kept"))[0]);
    assert_mentions(told, [&kept, "1 object for gfx90a", "hip-build: linked", "Archiving"]);
    assert!(scratch.path(kept).join("uber.o").exists());
    assert_eq!(results(&scratch, "out.a", &["answer"]).values(), [42]);
}

#[test]
fn a_failure_is_explained_and_leaves_the_earlier_output() {
    let scratch = Scratch::new();
    archive(&scratch, "a", "", "__device__ int absent(int);\nON_GPU(answer, absent(1))");
    let output = scratch.write("uber.o", "earlier");
    let error = hip(&scratch, "link -t temp liba.a").fails().stderr;
    assert_mentions(error, ["absent(int)", "liba.a(kernels.o)", "add the archive that defines it"]);

    let wrong_rocm = Outcome::of(cargo_hip(&scratch, "link liba.a").env("ROCM_PATH", "a")).fails();
    assert_mentions(wrong_rocm.stderr, ["ROCM_PATH is"]);
    compile(&scratch, "a/ordinary.o", "", ANSWER);
    assert_mentions(hip(&scratch, "link a/ordinary.o").fails().stderr, ["ordinary.o", "-fgpu-rdc"]);
    assert_eq!(fs::read_to_string(output).unwrap(), "earlier");
    assert_eq!(listing(&scratch.path("")), ["a", "liba.a", "uber.o"]);
}
