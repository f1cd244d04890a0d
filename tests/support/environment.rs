//! The toolchain, and commands that behave the same whoever runs the tests.

use std::ffi::OsStr;
use std::process::Command;
use std::sync::LazyLock;

use hip_build::Toolchain;

use super::prebuilt;

/// The architecture that the simulator runs, and that workspaces build for by default.
pub const ARCH: &str = "gfx90a";
/// A second architecture that every supported clang knows. The simulator runs it too.
pub const OTHER_ARCH: &str = "gfx908";
pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
/// The folder of `test.h`.
pub const TEST_INCLUDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/include");

/// Chooses how the compiler is driven, so it applies to every build of every test.
const OUTER_FLAGS: &str = "HIP_BUILD_FLAGS";
const CLEARED_PREFIXES: [&str; 4] = ["HIP_BUILD_", "GPU_SIM_", "CARGO_BUILD_", "CARGO_PROFILE_"];
const CLEARED: [&str; 16] = [
    "HIP_PLATFORM",
    "CUDAARCHS",
    "CUDA_COMPUTE_CAP",
    "CUDAFLAGS",
    "GPU_TARGETS",
    "AMDGPU_TARGETS",
    "PYTORCH_ROCM_ARCH",
    "HIP_ARCH",
    "DOCS_RS",
    "RUSTFLAGS",
    "RUSTDOCFLAGS",
    "RUSTC_WRAPPER",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUST_BACKTRACE",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_INCREMENTAL",
];

// Tests call the builder in their own process too, and only before `main` is there no other thread.
#[used]
#[unsafe(link_section = ".init_array")]
static CLEAR_BEFORE_MAIN: extern "C" fn() = clear_variables;

extern "C" fn clear_variables() {
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        let prefixed = CLEARED_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
        if text != OUTER_FLAGS && (prefixed || CLEARED.contains(&&*text)) {
            unsafe { std::env::remove_var(&name) };
        }
    }
}

/// The `HIP_BUILD_FLAGS` that the tests were started with.
pub fn outer_flags() -> String {
    std::env::var(OUTER_FLAGS).unwrap_or_default()
}

pub fn toolchain() -> &'static Toolchain {
    static TOOLCHAIN: LazyLock<Toolchain> = LazyLock::new(|| Toolchain::find().unwrap());
    &TOOLCHAIN
}

pub fn clang_major() -> u32 {
    toolchain().clang_version().split('.').next().unwrap().parse().unwrap()
}

/// Plain clang in C++ mode, ready to compile and link HIP without our help.
pub fn clang() -> Command {
    let mut command = Command::new(toolchain().clang());
    command.arg("--driver-mode=g++").args(toolchain().clang_flags());
    command.args(outer_flags().split_whitespace());
    command.args(["-std=gnu++17", "-I", TEST_INCLUDE]);
    command
}

/// Cargo with plain output.
pub fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.env("CARGO_TERM_COLOR", "never").env("CARGO_TERM_QUIET", "false");
    command.env("CARGO_NET_OFFLINE", "true");
    command
}

/// A command whose HIP runtime finds the simulated GPU.
pub fn simulated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    simulate(&mut command);
    command
}

pub fn simulate(command: &mut Command) -> &mut Command {
    if toolchain().hip_version().starts_with("6.4.") {
        // The comgr of Debian's HIP 6.4 caches what it unpacks, and then hands out one compressed
        // image in place of another. Plain clang's programs fail in the same way.
        command.env("AMD_COMGR_CACHE", "0");
    }
    command
        .env("LD_PRELOAD", prebuilt::simulator())
        .env("LD_LIBRARY_PATH", toolchain().library_dir())
        .env("GPU_SIM_TRACE", "1")
}
