//! Errors that only a build with nvcc can meet.

use std::path::PathBuf;

use super::{ErrorKind, ToolFailure, help, indented};

/// In these, `setting` is the variable or builder method that named a path.
#[derive(Debug, thiserror::Error)]
pub enum NvidiaCause {
    #[error(
        "no nvcc was found\n  NVCC, CUDA_PATH and CUDA_HOME are not set\n  \
         looked for nvcc on PATH, and at:{}\n\
         help: install the CUDA toolkit, or set CUDA_PATH to where it is. To run `cargo check` \
         without it, set HIP_BUILD_SKIP=1",
        indented(*tried)
    )]
    NotFound { tried: &'static [&'static str] },

    #[error(
        "{setting} leads to {}, but no {name} is there\n\
         help: correct {setting}, or remove it to search the usual places",
        path.display()
    )]
    NamedProgramMissing { setting: &'static str, name: &'static str, path: PathBuf },

    #[error(
        "nvcc needs a C++ compiler, and g++ is not on PATH\nhelp: install g++, or name another in NVCC_CCBIN"
    )]
    NoHostCompiler,

    #[error(
        "{} does not work{tool}\nhelp: check it and its host compiler; NVCC and NVCC_CCBIN name others",
        nvcc.display()
    )]
    NvccFails { nvcc: PathBuf, tool: ToolFailure },

    #[error(
        "{} is not an nvcc that hip-build recognises{}\nhelp: name CUDA's own in NVCC",
        nvcc.display(), indented(printed.lines())
    )]
    UnrecognisedNvcc { nvcc: PathBuf, printed: String },

    #[error(
        "{} is nvcc {version}\nhelp: hip-build needs CUDA {}.{} or newer: install that, and name its nvcc in NVCC",
        nvcc.display(), oldest[0], oldest[1]
    )]
    NvccTooOld { nvcc: PathBuf, version: String, oldest: [u32; 2] },

    #[error(
        "the CUDA toolkit has no {file}{}\nhelp: install all of nvcc, and the CUDA runtime's headers and static library",
        indented(tried.iter().map(|folder| format!("tried {}", folder.display())))
    )]
    Incomplete { file: String, tried: Vec<PathBuf> },

    #[error(
        "nvcc {version} does not accept the host compiler {}\n  {complaint}\nhelp: {}",
        compiler.display(), host_compiler_advice(*newest, installed.as_deref())
    )]
    HostCompilerRejected {
        version: String,
        compiler: PathBuf,
        complaint: String,
        /// The newest version of GCC that it accepts, and the path of one that it does.
        newest: Option<u32>,
        installed: Option<String>,
    },

    #[error(
        "{option} has no meaning under nvcc\nhelp: remove it, or make that call only when building for AMD"
    )]
    NoMeaning { option: String },

    #[error(
        "the flag `{flag}` in {origin} has no meaning under nvcc\n\
         help: give it to AMD's GPUs alone, with `arch_flag(\"gfx*\", ..)` or HIPFLAGS"
    )]
    FlagWithoutMeaning { flag: String, origin: String },

    #[error(
        "nvcc would hand `{0}` to a shell, which would take part of it for a command\n\
         help: use a name without quotes, `$`, backslashes or other signs of the shell"
    )]
    UnsafeForShell(String),

    #[error("cannot compile {file} for {targets}{failure}{}", help(compiler_advice(failure, *is_unity)))]
    Rejected { file: String, targets: String, is_unity: bool, failure: ToolFailure },

    #[error(
        "hip-build does not recognise what {toolchain} made of {file}: {problem}\n\
         help: remove flags that change nvcc's output, or try a newer hip-build"
    )]
    UnknownOutput { file: String, toolchain: String, problem: String },

    #[error(
        "{what} cannot be linked into PTX for {target}, because some of it has no LTO IR\n\
         help: build for machine code, such as sm_90; or compile without `-G` and `debug(true)`, and \
         other build systems' objects with `-dlto`"
    )]
    NoLtoIr { what: String, target: String },

    #[error(
        "the device library {0} is not LTO IR for nvcc\n\
         help: make it with `emit(Output::Bitcode)`, or with `nvcc -rdc=true -ltoir`"
    )]
    DeviceLibIsNoLtoIr(String),

    #[error(
        "the device library {file} has the variable `{variable}`, of which every image would get its \
         own copy\n\
         help: declare it `__constant__` if nothing writes it, since LTO IR does not show `const`. \
         Otherwise build that library through `rdc_sources`, which keeps one copy"
    )]
    DeviceLibWithVariable { file: String, variable: String },

    #[error("cannot make a fat binary{0}")]
    Bundling(ToolFailure),
}

impl NvidiaCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::NoMeaning { .. }
            | Self::FlagWithoutMeaning { .. }
            | Self::UnsafeForShell(_)
            | Self::DeviceLibIsNoLtoIr(_)
            | Self::DeviceLibWithVariable { .. } => ErrorKind::Input,
            Self::Rejected { .. } => ErrorKind::Compile,
            Self::NoLtoIr { .. } | Self::Bundling(_) => ErrorKind::Link,
            _ => ErrorKind::Toolchain,
        }
    }
}

fn host_compiler_advice(newest: Option<u32>, installed: Option<&str>) -> String {
    match (installed, newest) {
        (Some(path), _) => format!("set NVCC_CCBIN={path}"),
        (None, Some(version)) => format!("install g++-{version}, and set NVCC_CCBIN=g++-{version}"),
        (None, None) => "name an older GCC in NVCC_CCBIN".to_owned(),
    }
}

/// The fix for those of nvcc's messages that do not lead to it.
fn compiler_advice(failure: &ToolFailure, is_unity: bool) -> Option<&'static str> {
    if failure.mentions(&["Unknown option", "unrecognized command-line option"]) {
        Some("if that flag is clang's, give it to AMD's GPUs alone with `arch_flag(\"gfx*\", ..)`")
    } else if failure.mentions(&["Unresolved extern function"]) {
        Some(
            "an ordinary source cannot use device code of another file: list both in `rdc_sources`",
        )
    } else if is_unity && failure.mentions(&["has already been defined", "is ambiguous"]) {
        Some(
            "`unity(true)` and `Output::Bitcode` compile the sources as one file, so their static \
             names clash: rename one",
        )
    } else {
        None
    }
}
