//! What a build made.

use std::path::{Path, PathBuf};

use crate::formats::target::Target;
use crate::pipeline::Built;
use crate::settings::request::Output;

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
    pub(crate) built: Built,
    pub(crate) is_interface: bool,
    pub(crate) manifest: PathBuf,
    pub(crate) archs: Vec<String>,
    pub(crate) include_dirs: Vec<PathBuf>,
}

impl Artifacts {
    /// The archives that the linker is given, in order. Each must be linked whole.
    pub fn archives(&self) -> &[PathBuf] {
        &self.built.archives.for_linker
    }

    /// The host objects of the early-linked sources, without their images. Never link it: the
    /// [device archive](Self::device_archive) holds the same objects.
    pub fn host_archive(&self) -> Option<&Path> {
        self.built.archives.host.as_deref()
    }

    /// The images that this library linked, with the host objects of its relocatable sources.
    pub fn device_archive(&self) -> Option<&Path> {
        self.built.archives.device.as_deref()
    }

    /// Whether the library has no code and linked none, and so only passes things on.
    pub fn is_interface(&self) -> bool {
        self.is_interface
    }

    /// The file of [`Output::Fatbin`].
    pub fn fatbin(&self) -> Option<&Path> {
        self.emitted(Output::Fatbin, None)
    }

    /// The file of [`Output::CodeObjects`] for one of [`archs`](Self::archs).
    pub fn code_object(&self, arch: &str) -> Option<&Path> {
        self.emitted(Output::CodeObjects, Some(arch))
    }

    /// The file of [`Output::Bitcode`] for one of [`archs`](Self::archs).
    pub fn bitcode(&self, arch: &str) -> Option<&Path> {
        self.emitted(Output::Bitcode, Some(arch))
    }

    /// The file of [`Output::Assembly`] for one of [`archs`](Self::archs).
    pub fn assembly(&self, arch: &str) -> Option<&Path> {
        self.emitted(Output::Assembly, Some(arch))
    }

    /// The file of [`Output::Bindings`].
    pub fn bindings(&self) -> Option<&Path> {
        self.built.bindings.as_deref()
    }

    /// The fat binary of the [`Module`](crate::Module) of this name, for a loader of your own. If it
    /// was built for both vendors, this is AMD's, and NVIDIA's lies beside it and ends in `.fatbin`.
    pub fn module(&self, name: &str) -> Option<&Path> {
        self.built.modules.iter().find(|it| it.name == name.trim()).map(|it| &*it.path)
    }

    /// The manifest that dependents read.
    pub fn manifest(&self) -> &Path {
        &self.manifest
    }

    /// A `compile_commands.json` for clangd, with the sources of every `compile` so far.
    pub fn compile_commands(&self) -> Option<&Path> {
        self.built.compile_commands.as_deref()
    }

    /// The target ids that were built for, sorted.
    pub fn archs(&self) -> &[String] {
        &self.archs
    }

    /// The folders searched for headers: the library's own, then those that dependencies export.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.include_dirs
    }

    fn emitted(&self, output: Output, arch: Option<&str>) -> Option<&Path> {
        let target = arch.and_then(|arch| Target::parse(arch.trim()));
        let mut files = self.built.emitted.iter();
        files.find(|it| it.output == output && it.target == target).map(|it| &*it.path)
    }
}
