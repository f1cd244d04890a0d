//! Errors in the flags that a user passes to a compiler, and in the libraries that they call for.

use std::path::PathBuf;

use super::{ErrorKind, ToolFailure, indented};

/// In these, `origin` is the method, variable or file that a flag came from.
#[derive(Debug, thiserror::Error)]
pub enum FlagCause {
    #[error("`{flag}` cannot be passed through {origin}\nhelp: {instead}")]
    Reserved { flag: String, origin: String, instead: Instead },

    #[error("`{flag}` in {origin} has no value\nhelp: give the value as the next flag")]
    NoValue { flag: String, origin: String },

    #[error(
        "the response file {} includes itself\nhelp: remove that `@` from it, or from the file that it names",
        .0.display()
    )]
    CircularFile(PathBuf),

    #[error(
        "clang refuses {}these flags{}\nhelp: {}",
        target.as_ref().map(|it| format!("to compile for {it} with ")).unwrap_or_default(),
        indented(errors),
        driver_advice(errors).1
    )]
    Refused { target: Option<String>, errors: Vec<String> },

    #[error("cannot ask the compiler what the flags mean{0}")]
    DriverFailed(ToolFailure),

    #[error(
        "the flags need the runtime library {}, which does not exist\n\
         help: install this clang's runtime libraries (libclang-rt-<version>-dev on Debian and \
         Ubuntu), or remove the flag that needs it",
        .0.display()
    )]
    NoRuntimeLibrary(PathBuf),

    #[error(
        "lib{name}.a is to be linked statically, but was not found{}\n\
         help: install the library's static form, or link it dynamically",
        indented(tried.iter().map(|folder| format!("tried {}", folder.display())))
    )]
    NoStaticLibrary { name: String, tried: Vec<PathBuf> },

    #[error("cannot prepare the runtime library {} for linking{failure}", path.display())]
    UnusableRuntimeLibrary { path: PathBuf, failure: ToolFailure },
}

impl FlagCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::DriverFailed(_)
            | Self::NoRuntimeLibrary(_)
            | Self::NoStaticLibrary { .. }
            | Self::UnusableRuntimeLibrary { .. } => ErrorKind::Toolchain,
            Self::Refused { errors, .. } => driver_advice(errors).0,
            _ => ErrorKind::Input,
        }
    }
}

/// What the first error of clang's driver is about, and its fix.
fn driver_advice(errors: &[String]) -> (ErrorKind, &'static str) {
    let mentions = |sign| errors.first().is_some_and(|first| first.contains(sign));
    if mentions("target ID") {
        (ErrorKind::Architecture, "leave out the features that this processor does not have")
    } else if mentions("code-object-version") {
        (
            ErrorKind::Input,
            "give `code_object_version` one that this clang has, or install a newer ROCm",
        )
    } else if mentions("ROCm device library") {
        (
            ErrorKind::Toolchain,
            "install all of rocm-device-libs, or set HIP_DEVICE_LIB_PATH to their folder",
        )
    } else {
        (ErrorKind::Input, "correct the flags, giving one argument to each call of `flag`")
    }
}

/// What to do in place of a flag that would undo how we split and link the work.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Instead {
    #[error("use `rdc_sources` or `rdc(true)`")]
    Relocatable,
    #[error("use `arch`, or set HIP_BUILD_ARCH")]
    Architecture,
    #[error(
        "device code is optimised across files already; `whole_program(true)` links it all as one"
    )]
    WholeProgram,
    #[error("use `device_only(true)` and `emit`")]
    DeviceOnly,
    #[error("use `compress(true)`")]
    Compress,
    #[error("use `emit(Output::Bitcode)`")]
    Bitcode,
    #[error("use `emit(Output::Assembly)`")]
    Assembly,
    #[error("use `host_source` for a file that has no device code")]
    HostSource,
    #[error("add a source with `source` or `host_source`")]
    Source,
    #[error("add an object with `rdc_object`, whether or not it has device code")]
    Object,
    #[error("remove it: `compile` chooses each pass and its outputs, and `out_dir` their folder")]
    Nothing,
    #[error("name the host compiler in NVCC_CCBIN")]
    HostCompiler,
    #[error("remove the NUL character")]
    NoNul,
}
