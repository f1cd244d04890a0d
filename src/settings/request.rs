//! What the build script asked for, as plain data.

use std::path::PathBuf;

/// An extra result of a build. See [`HipBuild::emit`](crate::HipBuild::emit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Output {
    /// `<name>.hipfb`: the crate's kernels and all that they reach, for every architecture.
    Fatbin,
    /// `<name>-<arch>.hsaco`: the same code, one file for each architecture.
    CodeObjects,
    /// `<name>-<arch>.bc`: the crate's own device code as linked LLVM bitcode.
    Bitcode,
}

#[derive(Clone, Debug)]
pub(crate) enum ArchRequest {
    Required(String),
    IfSupported(String),
    FromVariable(String),
}

/// An `Option` is `None` where the script said nothing and a default applies.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// Each with whether it is relocatable.
    pub sources: Vec<(PathBuf, bool)>,
    pub all_rdc: bool,
    pub deferred: bool,
    pub suffix: Option<String>,
    pub whole_program: bool,
    pub archs: Vec<ArchRequest>,
    pub includes: Vec<PathBuf>,
    pub exported_includes: Vec<PathBuf>,
    pub defines: Vec<(String, Option<String>)>,
    pub exported_defines: Vec<(String, Option<String>)>,
    pub flags: Vec<String>,
    pub device_flags: Vec<String>,
    pub host_flags: Vec<String>,
    pub file_flags: Vec<(PathBuf, String)>,
    pub standard: Option<String>,
    pub opt_level: Option<u32>,
    pub debug: Option<bool>,
    pub out_dir: Option<PathBuf>,
    pub compiler: Option<PathBuf>,
    pub quiet: bool,
    pub link_libs: Vec<String>,
    pub disabled: bool,
    pub unity: bool,
    /// Each with the architecture that it is for, if only one.
    pub device_libs: Vec<(Option<String>, PathBuf)>,
    pub no_default_device_libs: bool,
    pub outputs: Vec<Output>,
    pub device_only: bool,
    pub compress: bool,
    pub code_object_version: Option<u32>,
    /// Objects and archives from another build system.
    pub prebuilt: Vec<PathBuf>,
}

impl Request {
    pub fn has_code(&self) -> bool {
        !self.sources.is_empty() || !self.prebuilt.is_empty()
    }
}
