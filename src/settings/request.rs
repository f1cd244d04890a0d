//! What the build script asked for, as plain data.

use std::path::{Path, PathBuf};

use super::bindings::{BindingsRequest, ForArch, Module};
use super::define::Define;
use crate::error::{CompileCause, Error, Result};
use crate::formats::target::{Platform, Target};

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

/// An argument for both host and device code.
#[derive(Clone, Debug)]
pub(crate) struct CommonFlag {
    pub text: String,
    /// It is left out if the compiler does not know it.
    pub if_supported: bool,
}

/// Which C++ standard library to link.
#[derive(Clone, Debug, Default)]
pub(crate) enum CppLibrary {
    #[default]
    Default,
    Named(String),
    None,
}

#[derive(Clone, Debug)]
pub(crate) struct FileFlag {
    pub source: PathBuf,
    pub flag: String,
}

#[derive(Clone, Debug)]
pub(crate) struct DeviceLib {
    pub path: PathBuf,
    /// The one architecture that it is for, unless it is for all.
    pub arch: Option<String>,
}

impl DeviceLib {
    pub fn is_for(&self, target: &Target) -> Result<bool> {
        let Some(arch) = &self.arch else { return Ok(true) };
        let only = Target::parse(arch.trim());
        Ok(only
            .ok_or_else(|| Error::of(CompileCause::DeviceLibForNoTarget(arch.clone())))?
            .fits(target))
    }
}

/// An `Option` is `None` where the script said nothing and a default applies.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub caller: Caller,
    /// What messages call the library, in place of its package's name or its own.
    pub label: Option<String>,
    pub sources: Vec<SourceFile>,
    /// Folders whose HIP files are sources too.
    pub source_dirs: Vec<PathBuf>,
    /// C, C++ and assembly.
    pub host_sources: Vec<PathBuf>,
    pub all_rdc: bool,
    pub deferred: bool,
    pub suffix: Option<String>,
    pub whole_program: bool,
    pub incremental: Option<bool>,
    pub archs: Vec<ArchRequest>,
    pub platform: Option<Platform>,
    /// The sources are written for CUDA, and not for HIP.
    pub cuda: bool,
    pub includes: Vec<PathBuf>,
    pub exported_includes: Vec<PathBuf>,
    pub defines: Vec<Define>,
    pub exported_defines: Vec<Define>,
    pub flags: Vec<CommonFlag>,
    pub device_flags: Vec<String>,
    pub host_flags: Vec<String>,
    pub file_flags: Vec<FileFlag>,
    pub standard: Option<String>,
    pub opt_level: Option<u32>,
    pub debug: Option<bool>,
    pub out_dir: Option<PathBuf>,
    pub compiler: Option<PathBuf>,
    pub quiet: bool,
    pub warnings: Option<bool>,
    pub extra_warnings: Option<bool>,
    pub warnings_into_errors: bool,
    pub hide_warnings: bool,
    pub cpp_library: CppLibrary,
    pub static_cpp_library: bool,
    pub link_libs: Vec<String>,
    pub disabled: bool,
    pub unity: bool,
    pub device_libs: Vec<DeviceLib>,
    pub no_default_device_libs: bool,
    /// All but [`Output::Bindings`].
    pub outputs: Vec<Output>,
    pub bindings: BindingsRequest,
    pub modules: Vec<Module>,
    pub arch_flags: Vec<ForArch<String>>,
    pub device_only: bool,
    pub compress: bool,
    pub copies_variables: bool,
    pub exports_c_functions: bool,
    pub code_object_version: Option<u32>,
    /// Objects and archives from another build system.
    pub prebuilt: Vec<PathBuf>,
}

impl Request {
    /// Whether the source's device code is kept as IR, to be linked with that of other files.
    pub fn is_relocatable(&self, source: &SourceFile) -> bool {
        source.rdc || self.all_rdc || self.device_only
    }

    /// Whether to write this file. The bindings of a `device_only` library embed its fat binary.
    pub fn emits(&self, output: Output) -> bool {
        let is_embedded = self.bindings.wanted && self.device_only && self.has_code();
        self.outputs.contains(&output) || output == Output::Fatbin && is_embedded
    }

    pub fn is_host_source(&self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        self.host_sources
            .iter()
            .any(|source| source == path || real(source).is_some_and(|it| Some(it) == real(path)))
    }

    pub fn has_host_sources(&self) -> bool {
        !self.host_sources.is_empty() && !self.device_only
    }

    /// Whether it has HIP code of its own.
    pub fn has_code(&self) -> bool {
        !self.sources.is_empty() || !self.source_dirs.is_empty() || !self.prebuilt.is_empty()
    }
}
