//! What a build made.

use std::path::{Path, PathBuf};

use crate::formats::target::Target;

/// The files that [`compile`](crate::HipBuild::compile) made, so that nobody repeats the naming rules.
///
/// ```no_run
/// use hip_build::{HipBuild, Output};
///
/// let built = HipBuild::new().source("hip/scale.hip").emit(Output::Fatbin).compile("scale");
/// if let Some(fatbin) = built.fatbin() {
///     println!("cargo::rustc-env=SCALE_FATBIN={}", fatbin.display());
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Artifacts {
    pub(crate) archives: Vec<PathBuf>,
    pub(crate) host_archive: Option<PathBuf>,
    pub(crate) device_archive: Option<PathBuf>,
    pub(crate) is_interface: bool,
    pub(crate) fatbin: Option<PathBuf>,
    pub(crate) code_objects: Vec<(Target, PathBuf)>,
    pub(crate) bitcode: Vec<(Target, PathBuf)>,
    pub(crate) assembly: Vec<(Target, PathBuf)>,
    pub(crate) bindings: Option<PathBuf>,
    pub(crate) modules: Vec<(String, PathBuf)>,
    pub(crate) manifest: PathBuf,
    pub(crate) compile_commands: Option<PathBuf>,
    pub(crate) archs: Vec<String>,
    pub(crate) include_dirs: Vec<PathBuf>,
}

impl Artifacts {
    /// The archives that the linker is given, in order. Each must be linked whole.
    pub fn archives(&self) -> &[PathBuf] {
        &self.archives
    }

    /// The host objects of the early-linked sources, without their images. Never link it: the
    /// [device archive](Self::device_archive) holds the same objects.
    pub fn host_archive(&self) -> Option<&Path> {
        self.host_archive.as_deref()
    }

    /// The images that this library linked, with the host objects of its relocatable sources.
    pub fn device_archive(&self) -> Option<&Path> {
        self.device_archive.as_deref()
    }

    /// Whether the library has no code and linked none, and so only passes things on.
    pub fn is_interface(&self) -> bool {
        self.is_interface
    }

    /// The file of [`Output::Fatbin`](crate::Output::Fatbin).
    pub fn fatbin(&self) -> Option<&Path> {
        self.fatbin.as_deref()
    }

    /// The file of [`Output::CodeObjects`](crate::Output::CodeObjects) for one of [`archs`](Self::archs).
    pub fn code_object(&self, arch: &str) -> Option<&Path> {
        for_arch(&self.code_objects, arch)
    }

    /// The file of [`Output::Bitcode`](crate::Output::Bitcode) for one of [`archs`](Self::archs).
    pub fn bitcode(&self, arch: &str) -> Option<&Path> {
        for_arch(&self.bitcode, arch)
    }

    /// The file of [`Output::Assembly`](crate::Output::Assembly) for one of [`archs`](Self::archs).
    pub fn assembly(&self, arch: &str) -> Option<&Path> {
        for_arch(&self.assembly, arch)
    }

    /// The file of [`Output::Bindings`](crate::Output::Bindings).
    pub fn bindings(&self) -> Option<&Path> {
        self.bindings.as_deref()
    }

    /// The fat binary of the [`Module`](crate::Module) of this name, for a loader of your own. If it
    /// was built for both vendors, this is AMD's, and NVIDIA's lies beside it and ends in `.fatbin`.
    pub fn module(&self, name: &str) -> Option<&Path> {
        self.modules.iter().find(|(own, _)| own == name.trim()).map(|(_, path)| path.as_path())
    }

    /// The manifest that dependents read.
    pub fn manifest(&self) -> &Path {
        &self.manifest
    }

    /// A `compile_commands.json` for clangd, with the sources of every `compile` so far.
    pub fn compile_commands(&self) -> Option<&Path> {
        self.compile_commands.as_deref()
    }

    /// The target ids that were built for, sorted.
    pub fn archs(&self) -> &[String] {
        &self.archs
    }

    /// The folders searched for headers: the library's own, then those that dependencies export.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.include_dirs
    }
}

fn for_arch<'a>(files: &'a [(Target, PathBuf)], arch: &str) -> Option<&'a Path> {
    let wanted = Target::parse(arch.trim())?;
    files.iter().find(|(target, _)| *target == wanted).map(|(_, path)| path.as_path())
}
