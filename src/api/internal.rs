//! What `cargo hip` needs of the library. It is no part of the API, and changes in any release.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::artifacts::Artifacts;
use super::builder::HipBuild;
use super::script;
use crate::amd::toolchain::{self, Toolchain};
use crate::cache::shared::SharedCache;
use crate::cargo::manifest;
use crate::cargo::report::Report;
use crate::error::{Result, SystemCause};
use crate::formats::ir::{self, Kind, Module};
use crate::formats::target::Platform;
use crate::formats::{archive, bundle, code_object};
use crate::nvidia::toolchain::architectures::Capabilities;
use crate::settings::env::Env;
use crate::settings::request::{Caller, Request};
use crate::settings::targets::{self, Architectures};
use crate::sys::command::Command;
use crate::sys::progress;
use crate::{nvidia, vendor};

pub use crate::cache::shared::parse_size;
pub use crate::cargo::manifest::live_images;
pub use crate::formats::archive_writer::write_archive;
pub use crate::formats::bundle::read::is_bundle;
pub use crate::formats::elf::{Editor, embedded_bitcode, holds_bitcode};
pub use crate::formats::ir::BITCODE_MAGIC;
pub use crate::formats::symbol_name::without_suffix;
pub use crate::sys::progress::ticking;

pub type Bundle<'a> = bundle::read::Bundle<'a>;
pub type Code = code_object::Code;
pub type Cuda = nvidia::toolchain::Toolchain;
pub type FatBinary = crate::formats::fat_binary_listing::FatBinary;
pub type Kernel = code_object::Kernel;
pub type Problem = crate::error::Problem;
pub type Digest = crate::formats::digest::Digest;
pub type Image = manifest::Image;
pub type Library = manifest::Library;
pub type Manifest = manifest::Manifest;
pub type Target = crate::formats::target::Target;
pub type Unit = manifest::Unit;

pub type Environment = Env;
pub type Cache = SharedCache;
pub type Progress = progress::Progress;

/// Visits a file, or each member of an archive, with its name. `visit` may say what is wrong with it.
pub fn for_each_object(
    path: &Path,
    mut visit: impl FnMut(&str, &[u8]) -> std::result::Result<(), Problem>,
) -> Result<()> {
    archive::for_each(path, &path.to_string_lossy(), &mut |object| {
        visit(object.name, object.bytes)
            .map_err(|problem| archive::unreadable(object.name, problem))
    })
}

/// Like [`for_each_object`], but also opens the archives inside an archive, where an rlib keeps its
/// native libraries. `visit` gets the name for messages, then the member's name if it is one.
pub fn for_each_nested_object(
    path: &Path,
    mut visit: impl FnMut(&str, Option<&str>, &[u8]) -> std::result::Result<(), Problem>,
) -> Result<()> {
    let file = &*path.to_string_lossy();
    let within = |outer: &str, name: &str| {
        Some(name.strip_prefix(outer)?.strip_prefix('(')?.strip_suffix(')')?.to_owned())
    };
    let mut visit = |object: archive::Object, member: Option<String>| {
        visit(object.name, member.as_deref(), object.bytes)
            .map_err(|it| archive::unreadable(object.name, it))
    };
    archive::for_each(path, file, &mut |outer| match (
        within(file, outer.name),
        archive::inner_archive(outer.bytes),
    ) {
        (Some(member), Some(bytes)) => {
            archive::for_each_in(bytes, outer.file, outer.name, &mut |inner| {
                let name = within(outer.name, inner.name);
                visit(inner, name.map(|name| format!("{member}({name})")))
            })
        }
        (member, _) => visit(outer, member),
    })
}

/// Makes errors speak to the user of `cargo hip link`, and call the library `output`.
pub fn for_link_command(build: &mut HipBuild, output: &Path) {
    build.request.caller = Caller::LinkCommand;
    build.request.label = Some(output.display().to_string());
}

impl Env {
    pub fn toolchain(&self) -> Result<Toolchain> {
        Toolchain::locate(self, None, None)
    }

    pub fn cuda(&self) -> Result<Cuda> {
        Cuda::locate(self, None, None)
    }

    /// The vendor of a crate that names none and receives none.
    pub fn platform(&self) -> Result<Platform> {
        vendor::default_platform(self)
    }

    pub fn amd_gpus(&self) -> Vec<String> {
        toolchain::local_gpus_in(self)
    }

    pub fn nvidia_gpus(&self, cuda: &Cuda) -> Vec<String> {
        let gpus = Capabilities(Some(cuda)).local(self).unwrap_or_default();
        gpus.into_iter().map(|gpu| format!("sm_{}", gpu.text)).collect()
    }

    /// The targets of a crate that names none and receives none.
    pub fn default_amd_targets(&self, toolchain: &Toolchain) -> Result<Vec<Target>> {
        targets::choose(self, &Request::default(), Vec::new(), &toolchain.architectures())
    }

    pub fn default_nvidia_targets(&self, cuda: &Cuda) -> Result<Vec<Target>> {
        targets::choose(self, &Request::default(), Vec::new(), &Capabilities(Some(cuda)))
    }

    /// Runs a program. `task` completes the error's "cannot …".
    pub fn run(&self, program: &Path, args: &[OsString], task: &'static str) -> Result<()> {
        let args = args.iter().map(|arg| arg.to_string_lossy());
        let command = Command::new(program).variables(self.added()).args(args);
        command.run(|tool| SystemCause::ProgramFailed { task, tool }).map(drop)
    }

    /// Builds a library, and prints its warnings to standard error.
    pub fn compile(
        &self,
        build: &HipBuild,
        name: &str,
        progress: &Arc<Progress>,
    ) -> Result<Artifacts> {
        let mut report = Report::default();
        report.progress = Arc::clone(progress);
        let result = script::run(&build.request, name, self, &report);
        report.print(false);
        result
    }
}

/// Adds the kernels and variables of a bitcode file to `code`. Messages call the file `name`.
pub fn list_bitcode(
    toolchain: &Toolchain,
    file: &Path,
    name: &str,
    code: &mut Code,
) -> std::result::Result<(), String> {
    let text = toolchain.print_bitcode(file, name).map_err(|error| error.to_string())?;
    let summary = Module::parse(text, false).and_then(|module| ir::summarise(&module, ""));
    let symbols = summary.map_err(|why| format!("cannot list {name}: {why}"))?.symbols;
    for ir::Symbol { name, kind, entry, .. } in symbols.iter().filter(|it| it.binding.is_defined())
    {
        let symbol = String::from_utf8_lossy(&ir::name_bytes(name)).into_owned();
        match (kind, entry) {
            (Kind::Kernel, _) => code.add_kernel(Kernel { symbol, ..Kernel::default() }),
            (Kind::Variable, _) | (Kind::Constant, true) => code.add_variable(&symbol, None, None),
            _ => {}
        }
    }
    Ok(())
}
