//! Errors in planning and linking device code.

use std::fmt;
use std::path::PathBuf;

use super::{ErrorKind, ToolFailure, help, indented};

const SAME_TARGETS: &str =
    "help: give both crates the same targets: HIP_BUILD_ARCH sets them for every crate";

#[derive(Debug, thiserror::Error)]
pub enum LinkCause {
    #[error(
        "`{}` {} a {sort} that nothing defines: {name}\n  used in {}{}\n  searched: {}\nhelp: {advice}",
        user.library,
        sort.verb(),
        user.file,
        indented(mentioned_in.iter().map(|file| format!("mentioned in {file}"))),
        searched.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
    )]
    Undefined {
        name: String,
        sort: SymbolSort,
        user: Place,
        /// The parts of a unity build in which the name appears.
        mentioned_in: Vec<String>,
        searched: Vec<Searched>,
        advice: UndefinedAdvice,
    },

    #[error(
        "a {sort} is defined twice: {name}\n  defined in {first}\n  defined in {second}\n\
         help: keep one definition, or make them `static`, `inline` or weak (for nvcc, also `nv_weak`)"
    )]
    DefinedTwice { name: String, sort: SymbolSort, first: Place, second: Place },

    #[error(
        "a {sort} has two different bodies: {name}\n  one in {first}\n  one in {second}\n\
         help: only one can be linked: rename one, make it `static`, or give both the same macros"
    )]
    TwoBodies { name: String, sort: SymbolSort, first: Place, second: Place },

    #[error(
        "code that `{library}` loads at run time would have its own copy of the variable \
         `{variable}`\n  linked code has that variable too, and neither would see what the other \
         writes\n\
         help: pass its address or value to the kernel, or link the kernel into the program\n\
         help: if a copy is what you want, call `copy_variables(true)`"
    )]
    CopiedVariable { library: String, variable: String },

    #[error(
        "`{user}` needs device code of `{}` for {target}, but that was built for {}\n  \
         the code is in {}\n{SAME_TARGETS}",
        code.library, built_for.join(", "), code.file
    )]
    MissingTarget { user: String, target: String, code: Place, built_for: Vec<String> },

    #[error(
        "`{}` ({}) and `{}` ({}) must share an image, which cannot hold both targets\n{SAME_TARGETS}",
        .0.library, .0.value, .1.library, .1.value
    )]
    ConflictingTargets(Choice, Choice),

    #[error(
        "`{}` links device code of `{}`, which another toolchain built\n  {own}\n  {other}\n\
         help: use one compiler for both: HIP_BUILD_CLANG sets it for every crate",
        own.library, other.library
    )]
    OtherToolchain { own: Choice, other: Choice },

    #[error(
        "device code of `{}` and `{}` is linked together, but differs in its {setting}\n  \
         {first}: {}\n  {second}: {}\n\
         help: compile both with the same {setting}: HIP_BUILD_FLAGS reaches every crate",
        first.library, second.library, values[0], values[1] )]
    OtherSetting { setting: &'static str, first: Place, second: Place, values: [u32; 2] },

    #[error(
        "`compile(\"{later}\")` would have to relink what `compile(\"{earlier}\")` linked earlier \
         in this script\n  {}\nhelp: use one `compile` for the sources of both",
        reason.as_deref().unwrap_or("it overrides a weak definition")
    )]
    EarlierCall { earlier: String, later: String, reason: Option<String> },

    #[error(
        "cannot link the device code of {what} for {target}{failure}{}",
        help(super::cuda::advice(failure))
    )]
    Codegen { what: String, target: String, failure: ToolFailure },

    #[error("cannot finish the step that {step}{failure}")]
    Interrupted { step: String, failure: ToolFailure },

    #[error("cannot link the bitcode of {library}{failure}")]
    Bitcode { library: String, failure: ToolFailure },

    #[error(
        "{toolchain} cannot compress a fat binary{failure}\n\
         help: remove `compress(true)`, or use ROCm 6.2 or later"
    )]
    Compression { toolchain: String, failure: ToolFailure },

    #[error(
        "{toolchain} made no code object for {target} ({problem})\n\
         help: remove flags that change clang's output"
    )]
    NoCodeObject { toolchain: String, target: String, problem: String },

    #[error(
        "the device code for {target} lacks `{name}`\n  the host code of {host} registers it\n\
         help: if an `#if` hides it from the device pass, move that `#if` into its body or value\n\
         help: otherwise try `whole_program(true)`, and report this with your toolchain: {toolchain}"
    )]
    RegisteredButAbsent { name: String, target: String, host: Place, toolchain: String },

    #[error(
        "the variable `{name}` has {} bytes on the host and {} on {target}\n  \
         the host code of {host} registers it\n\
         help: give it one type in every source, on the host and on each target",
        sizes[0], sizes[1]
    )]
    RegisteredWithOtherSize { name: String, target: String, host: Place, sizes: [u64; 2] },

    #[error("`{0}` has no device code of its own to emit\nhelp: add a source, or remove `emit`")]
    NothingToEmit(String),

    #[error(
        "`link_lib(\"{name}\")` needs {}, which does not exist\n\
         help: install the library's development package, and name it without `lib` and `.so`",
        file.display()
    )]
    NoToolchainLibrary { name: String, file: PathBuf },
}

impl LinkCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::MissingTarget { .. } | Self::ConflictingTargets(..) => ErrorKind::Architecture,
            Self::OtherToolchain { .. } | Self::Compression { .. } | Self::NoCodeObject { .. } => {
                ErrorKind::Toolchain
            }
            Self::NothingToEmit(_) | Self::NoToolchainLibrary { .. } => ErrorKind::Input,
            _ => ErrorKind::Link,
        }
    }
}

/// A source, with the library that compiled it.
#[derive(Debug, thiserror::Error)]
#[error("{file} ({library})")]
pub struct Place {
    pub file: String,
    pub library: String,
}

/// A library, with the target or toolchain that it chose.
#[derive(Debug, thiserror::Error)]
#[error("{library}: {value}")]
pub struct Choice {
    pub library: String,
    pub value: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{library} ({units} unit{})", if *units == 1 { "" } else { "s" })]
pub struct Searched {
    pub library: String,
    pub units: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SymbolSort {
    Kernel,
    Function,
    Variable,
}

impl SymbolSort {
    fn verb(self) -> &'static str {
        if self == Self::Variable { "uses" } else { "calls" }
    }
}

impl fmt::Display for SymbolSort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kernel => "kernel",
            Self::Function => "device function",
            Self::Variable => "device variable",
        })
    }
}

/// The likeliest fix for a symbol that nothing defines.
#[derive(Debug, thiserror::Error)]
pub enum UndefinedAdvice {
    #[error(
        "this clang loses a static variable that a kernel uses before host code does: move the \
         host's use above the kernel, or drop `static`"
    )]
    LostStatic,
    #[error("{} compiles {} as an ordinary source; list it in `rdc_sources`", .0.library, .0.file)]
    OrdinarySource(Place),
    #[error("`{0}` was built with `enabled(false)`; enable it, or disable this crate too")]
    DisabledLibrary(String),
    #[error(
        "it is in ROCm's device libraries: remove `default_device_libs(false)`, or add the library \
         with `device_lib`"
    )]
    DefaultDeviceLibs,
    #[error("add the archive that defines it")]
    AddArchive,
    #[error(
        "add the source that defines it to `rdc_sources`, or depend on a crate that has it and a \
         `links` key"
    )]
    AddSource,
    #[error("{add}\nhelp: if a dependent defines it, call `early_rdc(false)` in `{0}`", add = Self::AddSource)]
    AddSourceOrDefer(String),
}
