//! Checks the simulator against programs that clang alone built.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use hip_build::Toolchain;
use tempfile::TempDir;

const GFX90A: &str = "--offload-arch=gfx90a";

/// A folder in which to build and run.
struct Bench {
    toolchain: Toolchain,
    folder: TempDir,
}

impl Bench {
    fn new() -> Bench {
        Bench { toolchain: Toolchain::find().unwrap(), folder: TempDir::new().unwrap() }
    }

    fn clang_major(&self) -> u32 {
        self.toolchain.clang_version().split('.').next().unwrap().parse().unwrap()
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder);
        command
    }

    fn clang(&self, sources: &[&str], flags: &[&str]) -> Command {
        let mut clang = self.command(self.toolchain.clang());
        clang.args(self.toolchain.clang_flags()).args(["-std=c++17", "-ffp-contract=off"]);
        clang.args(sources.iter().copied().map(source)).args(flags);
        clang
    }

    fn build_program(&self, sources: &[&str], flags: &[&str]) {
        let mut clang = self.clang(sources, flags);
        // Left to itself, clang 23 looks for the runtime in a folder where Debian does not put it.
        clang.args([
            GFX90A,
            "--hip-link",
            "-no-hip-rt",
            "-o",
            "program",
            "-lamdhip64",
            "-lstdc++",
            "-lm",
        ]);
        stdout(clang.arg("-L").arg(self.toolchain.library_dir()));
    }

    fn build_module(&self, output: &str, kernel: &str, flags: &[&str]) {
        let name = format!("-DNAME={kernel}");
        stdout(self.clang(&["module.hip"], flags).args([
            &name,
            "--cuda-device-only",
            "-o",
            output,
        ]));
    }

    fn simulate(&self, arguments: &[&str]) -> Command {
        let simulator = std::env::current_exe().unwrap().with_file_name("libgpu_sim.so");
        let mut program = self.command(self.folder.path().join("program"));
        program.args(arguments).env("LD_PRELOAD", simulator).env_remove("GPU_SIM_ARCH");
        program.env("LD_LIBRARY_PATH", self.toolchain.library_dir());
        program
    }
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name)
}

fn run(command: &mut Command) -> (bool, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.success(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    let (success, stdout, stderr) = run(command);
    assert!(success, "{command:?} failed:\n{stderr}");
    stdout
}

/// The program compares the device's results with its host code's.
fn agrees_with_the_host(sources: &[&str]) {
    let bench = Bench::new();
    let mut unoptimised = vec!["-fgpu-rdc", "-O0", "-g"];
    if bench.clang_major() == 17 {
        // Debian's lld 17 crashes on HIP code at code generation level 0.
        unoptimised.extend(["-Xoffload-linker", "--lto-CGO1"]);
    }
    let optimised = ["-O1", "-O2", "-O3"].map(|level| vec!["-fgpu-rdc", level]);
    for flags in optimised.iter().chain([&unoptimised]) {
        bench.build_program(sources, flags);
        assert_eq!(stdout(&mut bench.simulate(&[])), "ok\n", "with {flags:?}");
    }
}

#[test]
fn arithmetic_agrees_with_the_host() {
    agrees_with_the_host(&["arithmetic.hip"]);
}

#[test]
fn aggregates_agree_with_the_host() {
    agrees_with_the_host(&["aggregates.hip"]);
}

#[test]
fn calls_and_variables_agree_with_the_host() {
    agrees_with_the_host(&["calls.hip", "library.hip"]);
}

#[test]
fn blocks_and_shared_memory_agree_with_the_host() {
    agrees_with_the_host(&["blocks.hip"]);
}

#[test]
fn arguments_and_streams_agree_with_the_host() {
    agrees_with_the_host(&["launches.hip"]);
}

#[test]
fn runtime_that_is_opened_with_dlopen_finds_the_gpu() {
    let bench = Bench::new();
    bench.build_module("module", "first", &[GFX90A, "-DDEFINE_TOTAL"]);
    stdout(bench.command("cc").arg(source("late_runtime.c")).args(["-o", "program", "-ldl"]));
    assert_eq!(stdout(&mut bench.simulate(&[])), "13\n");
}

#[test]
fn images_keep_apart_and_faults_stop_the_program() {
    let bench = Bench::new();
    // HIP 7.2 crashes here while it loads an image that has a constructor.
    let constructs = !bench.toolchain.hip_version().starts_with("7.2.");
    let flags =
        ["-O3", "-fgpu-allow-device-init", &format!("-DCONSTRUCTS={}", u8::from(constructs))];
    bench.build_program(&["images.hip", "other_image.hip"], &flags);

    // Only the first image's constructor sets 100, and that image registers the kernel first.
    let (success, printed, trace) = run(bench.simulate(&[]).env("GPU_SIM_TRACE", "1"));
    assert!(success, "{trace}");
    let total = if constructs { 100 } else { 0 };
    assert_eq!(printed, format!("other image: 7\nshared kernel: {total}\n"));
    // HIP 7.2 warns of a leak of its own as it ends.
    let is_leak = |line: &&str| line.contains("Resource leak detected by SharedSignalPool");
    let trace: String = trace.split_inclusive('\n').filter(|line| !is_leak(line)).collect();
    assert_eq!(trace, "gpu-sim: registered image\n".repeat(2));

    for (fault, message) in [
        ("instruction", "not modelled: `s_icache_inv`"),
        ("modifier", "not modelled: `v_add_f32_e64 v0, v0, v0 mul:2`"),
        ("foreign-call", "outside this image's code"),
        ("overrun", "wild access to 4 bytes of global memory"),
        ("overrun", "kernel _Z5storePii: "),
    ] {
        let (success, _, stderr) = run(&mut bench.simulate(&[fault]));
        assert!(!success && stderr.contains(message), "{fault}: {stderr}");
    }

    // These are for the runtime to find. It aborts or returns an error, depending on its version.
    for (fault, name) in [("kernel", "absent_kernel"), ("variable", "absent_variable")] {
        let (success, _, log) = run(bench.simulate(&[fault]).env("AMD_LOG_LEVEL", "1"));
        assert!(!success && log.contains(name), "{fault}: {log}");
    }
}

#[test]
fn modules_load_from_bundles_and_joined_code_objects() {
    let bench = Bench::new();
    bench.build_program(&["loader.hip"], &[]);

    let bundle = ["-DDEFINE_TOTAL", "--offload-arch=gfx906", "--offload-arch=gfx90a:xnack-"];
    let mut variants = vec!["-mcode-object-version=4"];
    if bench.toolchain.hip_version().starts_with("5.2.") {
        // This runtime is older than version 5 of the format.
        bench.build_module(
            "bundle",
            "first",
            &[&bundle[..], &["-mcode-object-version=5"]].concat(),
        );
        let (_, printed, log) = run(bench.simulate(&["bundle", "first"]).env("AMD_LOG_LEVEL", "1"));
        assert!(log.contains("failed to get code object ISA name"), "{printed}{log}");
    } else {
        variants.push("-mcode-object-version=5");
    }
    if bench.clang_major() >= 19 {
        variants.push("--offload-compress");
    }
    for variant in variants {
        bench.build_module("bundle", "first", &[&bundle[..], &[variant]].concat());
        let on = |arch| stdout(bench.simulate(&["bundle", "first"]).env("GPU_SIM_ARCH", arch));
        assert_eq!(on("gfx90a"), "133\n", "with {variant}");
        assert_eq!(on("gfx906"), "133\n", "with {variant}");
        for arch in ["gfx908", "gfx90a:xnack+"] {
            // The runtime aborts or returns the error, depending on its version.
            let (_, printed, log) =
                run(bench.simulate(&["bundle", "first"]).env("GPU_SIM_ARCH", arch));
            let said = printed + &log;
            let is_hip_7 = bench.toolchain.hip_version().starts_with("7.");
            let error = if is_hip_7 { "hipErrorInvalidImage" } else { "hipErrorNoBinaryForGpu" };
            assert!(said.contains(error), "{arch} with {variant}: {said}");
        }
    }

    // Each piece brings a metadata note of its own.
    let tool = |name| bench.command(bench.toolchain.llvm_bin_dir().join(name));
    for (kernel, define) in [("first", "-DDEFINE_TOTAL"), ("second", "-UDEFINE_TOTAL")] {
        let flags = [GFX90A, define, "-fgpu-rdc", "-c", "-emit-llvm", "--no-gpu-bundle-output"];
        bench.build_module("piece.bc", kernel, &flags);
        stdout(tool("llc").args(["-mcpu=gfx90a", "-filetype=obj", "piece.bc", "-o", kernel]));
    }
    stdout(tool("ld.lld").args(["-shared", "first", "second", "-o", "joined"]));
    assert_eq!(stdout(&mut bench.simulate(&["joined", "first", "second"])), "13333\n");
}
