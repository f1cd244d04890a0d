//! Errors in a library's sources, flags and other inputs, and the compiler's refusals of them.

use std::path::PathBuf;

use super::{ErrorKind, Problem, ToolFailure, help, indented};

#[derive(Debug, thiserror::Error)]
pub enum CompileCause {
    #[error(
        "the {what} {} {}\n  looked for {}\n\
         help: correct the path in the build script; a relative one starts at the package's folder",
        given.display(),
        if *is_folder { "is a folder, not a file" } else { "does not exist" },
        absolute.display()
    )]
    NoSuchFile { what: &'static str, given: PathBuf, absolute: PathBuf, is_folder: bool },

    #[error(
        "`file_flag` names {}, which is not one of the sources\n\
         help: give it the same path as `source` or `rdc_source`",
        .0.display()
    )]
    FlagForNoSource(PathBuf),

    #[error(
        "the folder {} has no file that ends in .hip, .cu or .hip.cpp\n\
         help: correct the path given to `source_dir`, or name each file with `source`",
        .0.display()
    )]
    NoSourceInFolder(PathBuf),

    #[error(
        "the extension of {0} does not say whether it is C, C++ or assembly\n\
         help: give `host_source` a .c, .cc, .cpp, .cxx, .s or .S file, and HIP code to `source`"
    )]
    UnknownHostLanguage(String),

    #[error("cannot compile {file}{}{failure}", failure.first_error())]
    HostSourceRejected { file: String, failure: ToolFailure },

    #[error("{0:?} cannot be the name of a macro\nhelp: give `define` a C identifier")]
    BadMacroName(String),

    #[error(
        "code object version {0} is not supported\nhelp: use `code_object_version(4)` or later"
    )]
    OldCodeObjectVersion(u32),

    #[error(
        "the compiler's wrapper `{0}` was not found\nhelp: install it, or correct HIP_BUILD_WRAPPER"
    )]
    NoWrapper(String),

    #[error(
        "{toolchain} links device code in a way that hip-build does not recognise{}\n\
         help: use another ROCm, or a newer hip-build",
        indented(printed.lines())
    )]
    UnknownDeviceLink { toolchain: String, printed: String },

    /// `side` is `host` or a target id.
    #[error("cannot compile {file} for {side}{}{failure}{}", failure.first_error(), help(compiler_advice(failure, *is_unity)))]
    Rejected { file: String, side: String, is_unity: bool, failure: ToolFailure },

    #[error(
        "hip-build does not recognise how the host object of {file} registers its kernels\n  \
         the toolchain is {toolchain}, at {}\n\
         help: try without --offload-new-driver, or with a newer hip-build",
        clang.display()
    )]
    UnknownHostObject { file: String, toolchain: String, clang: PathBuf },

    #[error("cannot add the code that registers kernels{0}")]
    RegistrationCode(ToolFailure),

    #[error("`device_lib_for_arch` names `{0}`, which is not a GPU target id")]
    DeviceLibForNoTarget(String),

    #[error(
        "the device library {} was not found{}\nhelp: correct the path given to `device_lib`",
        given.display(),
        indented(places.iter().map(|path| format!("looked for {}", path.display())))
    )]
    NoDeviceLib { given: PathBuf, places: Vec<PathBuf> },

    #[error(
        "the device library {0} is not LLVM bitcode\nhelp: make it with `emit(Output::Bitcode)`, or with clang's `-emit-llvm -c`"
    )]
    DeviceLibIsNoBitcode(String),

    #[error(
        "the device library {file} has the variable `{variable}`, of which every source would get \
         its own copy\n\
         help: build that library through `rdc_sources` or `rdc_object`, which keep one copy"
    )]
    DeviceLibWithVariable { file: String, variable: String },

    #[error(
        "cannot read {file}: {problem}\n\
         help: give an x86-64 object or static archive, compiled with `-fgpu-rdc -c`"
    )]
    NoPrebuiltObject { file: String, problem: Problem },

    #[error(
        "cannot read the bitcode in {file}{failure}\n\
         help: it is damaged, or a newer compiler made it: compile it with {toolchain}"
    )]
    UnreadableBitcode { file: String, toolchain: String, failure: ToolFailure },

    #[error(
        "{file} has no code for {target}, only for {}\n\
         help: compile it with --offload-arch={target}, or build for a target that it has",
        has.join(", ")
    )]
    PrebuiltLacksTarget { file: String, target: String, has: Vec<String> },

    #[error(
        "a unity build cannot include {0}, whose path has both `\"` and `>`\n\
         help: rename it, or turn unity off"
    )]
    UnityPath(String),

    #[error(
        "a unity build would make one variable of the static `{variable}`\n  \
         {first} and {second} each have their own, from a header\n\
         help: declare it `extern` in the header and define it once, or turn unity off"
    )]
    UnityMergesStatic { variable: String, first: String, second: String },
}

impl CompileCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::Rejected { .. } | Self::HostSourceRejected { .. } => ErrorKind::Compile,
            Self::DeviceLibForNoTarget(_) | Self::PrebuiltLacksTarget { .. } => {
                ErrorKind::Architecture
            }
            Self::UnknownDeviceLink { .. }
            | Self::UnknownHostObject { .. }
            | Self::RegistrationCode(_) => ErrorKind::Toolchain,
            _ => ErrorKind::Input,
        }
    }
}

/// The fix for those of the compiler's messages that do not lead to it.
fn compiler_advice(failure: &ToolFailure, is_unity: bool) -> Option<&'static str> {
    let no_cpp_headers =
        ["'cmath' file not found", "'cstdlib' file not found", "standard C++ header"];
    if failure.mentions(&no_cpp_headers) {
        Some(
            "clang uses the newest GCC in /usr/lib/gcc, whose C++ headers are missing: install \
             libstdc++-<that version>-dev (Debian, Ubuntu) or gcc-c++ (Fedora)",
        )
    } else if failure.mentions(&["Producer: 'LLVM", ".bc': "]) {
        Some(
            "the device libraries do not suit this clang: install the rocm-device-libs of the same \
             ROCm, or correct HIP_DEVICE_LIB_PATH",
        )
    } else if failure.mentions(&["lld: error: undefined "]) {
        Some(
            "an ordinary source cannot use device code of another file: list both in `rdc_sources`",
        )
    } else if is_unity && failure.mentions(&["redefinition of", "is ambiguous"]) {
        Some(
            "`unity(true)` compiles the sources as one file, so their static names clash: \
             rename one, or turn unity off",
        )
    } else {
        super::cuda::advice(failure)
    }
}
