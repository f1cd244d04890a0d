//! Errors in finding a HIP toolchain that can build for the Rust target.

use std::path::PathBuf;

use super::{ToolFailure, indented};

/// In these, `setting` is the variable or builder method that named a path.
#[derive(Debug, thiserror::Error)]
pub enum ToolchainCause {
    #[error(
        "no HIP toolchain was found\n  \
         ROCM_PATH and HIP_PATH are not set\n  \
         looked for hipcc and rocm-sdk on PATH, and in:{}\n\
         help: install ROCm (on Debian or Ubuntu: `apt install hipcc libamdhip64-dev`), \
         or set ROCM_PATH to where it is. For an NVIDIA GPU, install CUDA and name its architecture, as \
         in HIP_BUILD_ARCH=sm_90. To run `cargo check` without it, set HIP_BUILD_SKIP=1",
        indented(tried.iter().map(ToString::to_string))
    )]
    NotFound { tried: Vec<RejectedRoot> },

    #[error(
        "{setting} is {}, which has no clang{}\n\
         help: install ROCm's LLVM there, or set HIP_CLANG_PATH to the folder of its clang",
        root.display(), tried_in(tried)
    )]
    RootWithoutClang { setting: &'static str, root: PathBuf, tried: Vec<PathBuf> },

    #[error(
        "{setting} is {}, which has no include/hip/hip_runtime.h{}",
        root.display(), name_the_root(setting)
    )]
    RootWithoutHeaders { setting: &'static str, root: PathBuf },

    #[error("{setting} is {}, which is not a folder{}", root.display(), name_the_root(setting))]
    RootNotAFolder { setting: &'static str, root: PathBuf },

    #[error(
        "{setting} names hipcc, which adds flags that break separate linking\n\
         help: name the clang++ behind it, or name nothing and let hip-build find that"
    )]
    HipccNamed { setting: &'static str },

    #[error(
        "{setting} is {}, but no clang is there\n\
         help: correct {setting}, or remove it to search the usual places",
        path.display()
    )]
    NamedClangMissing { setting: &'static str, path: PathBuf },

    #[error(
        "{} does not work as a HIP compiler{tool}\n\
         help: name ROCm's clang++ in HIP_BUILD_CLANG, or unset it to search for one",
        clang.display()
    )]
    ClangFails { clang: PathBuf, tool: ToolFailure },

    #[error(
        "{} is not a clang that hip-build recognises{}\n\
         help: name ROCm's clang++ in HIP_BUILD_CLANG",
        clang.display(), indented(printed.lines())
    )]
    UnrecognisedClang { clang: PathBuf, printed: String },

    #[error(
        "{} is clang {version}\nhelp: hip-build needs clang {oldest} or newer: upgrade ROCm",
        clang.display()
    )]
    ClangTooOld { clang: PathBuf, version: String, oldest: u32 },

    #[error(
        "the LLVM tools that belong to {} are incomplete{}\n\
         help: install llvm-{major} and lld-{major}, or AMD's rocm-llvm and rocm-llvm-dev",
        clang.display(), indented(missing.iter().map(ToString::to_string))
    )]
    IncompleteTools { clang: PathBuf, major: u32, missing: Vec<MissingTool> },

    #[error(
        "the HIP toolchain has no ocml.bc{}\n\
         help: install rocm-device-libs, or set HIP_DEVICE_LIB_PATH to their folder",
        tried_in(tried)
    )]
    NoDeviceLibraries { tried: Vec<PathBuf> },

    #[error(
        "the HIP toolchain has no ocml.bc\n  tried {}\n\
         help: correct HIP_DEVICE_LIB_PATH, or unset it to search the usual places",
        folder.display()
    )]
    NamedDeviceLibrariesMissing { folder: PathBuf },

    #[error(
        "the HIP toolchain has no libamdhip64.so{}\n\
         help: install HIP's development files: libamdhip64-dev, rocm-hip-devel or hip-dev",
        tried_in(tried)
    )]
    NoRuntimeLibrary { tried: Vec<PathBuf> },

    #[error("{} is missing or gives no version\nhelp: install HIP again", header.display())]
    NoHipVersion { header: PathBuf },

    #[error(
        "the host compiler `{0}` was not found\nhelp: install gcc and g++, or correct CC and CXX"
    )]
    NoHostCompiler(String),

    #[error("cannot set up the host compiler: {0}\nhelp: check CC, CXX, CFLAGS and CXXFLAGS")]
    HostCompilerUnknown(cc::Error),

    #[error(
        "cannot build HIP code on {system}: hip-build needs Linux\n\
         help: build on Linux, or leave the HIP code out with `enabled(false)` or HIP_BUILD_SKIP=1"
    )]
    UnsupportedHost { system: &'static str },

    #[error(
        "cannot build HIP code for the Rust target {target}: {obstacle}\n\
         help: build for another target, or leave the HIP code out with `enabled(false)`"
    )]
    UnsupportedRustTarget { target: String, obstacle: TargetObstacle },
}

/// A folder where ROCm is often installed, and why it did not serve.
#[derive(Debug, thiserror::Error)]
pub enum RejectedRoot {
    #[error("{}: no include/hip/hip_runtime.h", .0.display())]
    NoHeaders(PathBuf),
    #[error("{}: HIP's headers, but no clang", .0.display())]
    NoClang(PathBuf),
}

#[derive(Debug, thiserror::Error)]
#[error("{} has no {tool}", folder.display())]
pub struct MissingTool {
    pub folder: PathBuf,
    pub tool: &'static str,
}

#[derive(Debug, thiserror::Error)]
pub enum TargetObstacle {
    #[error("hip-build supports x86_64-unknown-linux-gnu only")]
    OtherPlatform,
    #[error("with crt-static a program cannot load libamdhip64")]
    StaticRuntime,
}

fn tried_in(folders: &[PathBuf]) -> String {
    indented(folders.iter().map(|folder| format!("tried {}", folder.display())))
}

fn name_the_root(setting: &str) -> String {
    format!("\nhelp: set {setting} to ROCm's folder, such as /opt/rocm, or unset it")
}
