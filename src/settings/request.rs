//! What the build script asked for, as plain data.

use std::path::{Path, PathBuf};

use super::bindings::{BindingsRequest, Module};
use super::define::Define;
use super::options::{GivenFlags, Options, Warnings};
use crate::formats::target::Platform;
use crate::sys::paths;

/// An extra result of a build. See [`HipBuild::emit`](crate::HipBuild::emit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Output {
    /// `<name>.hipfb` or `.fatbin`: the crate's kernels and all that they reach, for every architecture.
    Fatbin,
    /// `<name>-<arch>.hsaco` or `.cubin`: the same code, one file for each architecture.
    CodeObjects,
    /// `<name>-<arch>.bc` or `.ltoir`: the crate's own device code as LLVM bitcode or nvcc's LTO IR.
    Bitcode,
    /// `<name>-<arch>.s` or `.ptx`: the same code as in `CodeObjects`, as text.
    Assembly,
    /// `<name>.rs`: Rust functions that launch the kernels, with the structs that they take, the
    /// device variables and the `extern "C"` host functions. Include it with `hip_launch::bindings!`.
    Bindings,
}

#[derive(Clone, Debug)]
pub(crate) enum ArchRequest {
    Required(String),
    IfSupported(String),
    FromVariable(String),
}

/// Who made the request. An error's advice speaks of what that caller can change.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Caller {
    #[default]
    BuildScript,
    /// `cargo hip link`.
    LinkCommand,
}

#[derive(Clone, Debug)]
pub(crate) struct SourceFile {
    pub path: PathBuf,
    /// It was added with `rdc_source`. See [`Request::is_relocatable`].
    pub rdc: bool,
}

/// Which C++ standard library to link.
#[derive(Clone, Debug, Default)]
pub(crate) enum CppLibrary {
    #[default]
    Default,
    Named(String),
    None,
}

/// In each part, an `Option` is `None` where the script said nothing and a default applies.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub caller: Caller,
    /// What messages call the library, in place of its package's name or its own.
    pub label: Option<String>,
    pub out_dir: Option<PathBuf>,
    pub quiet: bool,
    pub disabled: bool,
    pub device_only: bool,
    pub sources: Sources,
    pub modules: Vec<Module>,
    pub gpus: Gpus,
    pub options: Options,
    pub flags: GivenFlags,
    pub warnings: Warnings,
    pub exports: Exports,
    pub link: Linking,
    pub host_link: HostLinking,
    /// All but [`Output::Bindings`].
    pub outputs: Vec<Output>,
    pub bindings: BindingsRequest,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    pub files: Vec<SourceFile>,
    /// Folders whose HIP files are sources too.
    pub folders: Vec<PathBuf>,
    /// C, C++ and assembly.
    pub host: Vec<PathBuf>,
    /// Objects and archives from another build system.
    pub prebuilt: Vec<PathBuf>,
    pub all_rdc: bool,
    pub unity: bool,
}

impl Sources {
    pub fn is_host(&self, path: &Path) -> bool {
        self.host.iter().any(|source| source == path || paths::is_same(source, path))
    }
}

/// Which GPUs to build for, and with what.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gpus {
    pub platform: Option<Platform>,
    pub archs: Vec<ArchRequest>,
    pub compiler: Option<PathBuf>,
}

/// What the script has dependents compile with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exports {
    pub includes: Vec<PathBuf>,
    pub defines: Vec<Define>,
}

/// How device code is linked and stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Linking {
    pub deferred: bool,
    pub whole_program: bool,
    pub incremental: Option<bool>,
    pub compress: bool,
    pub copies_variables: bool,
    /// Ends the name of the archive that holds the linked code.
    pub suffix: Option<String>,
}

/// What rustc links the program with.
#[derive(Clone, Debug, Default)]
pub(crate) struct HostLinking {
    pub cpp_library: CppLibrary,
    pub static_cpp_library: bool,
    pub link_libs: Vec<String>,
    pub exports_c_functions: bool,
}

impl Request {
    /// Whether the source's device code is kept as IR, to be linked with that of other files.
    pub fn is_relocatable(&self, source: &SourceFile) -> bool {
        source.rdc || self.sources.all_rdc || self.device_only
    }

    /// Whether to write this file. The bindings of a `device_only` library embed its fat binary.
    pub fn emits(&self, output: Output) -> bool {
        let is_embedded = self.bindings.wanted && self.device_only && self.has_code();
        self.outputs.contains(&output) || output == Output::Fatbin && is_embedded
    }

    pub fn has_host_sources(&self) -> bool {
        !self.sources.host.is_empty() && !self.device_only
    }

    /// Whether it has HIP code of its own.
    pub fn has_code(&self) -> bool {
        let Sources { files, folders, prebuilt, .. } = &self.sources;
        !files.is_empty() || !folders.is_empty() || !prebuilt.is_empty()
    }
}
