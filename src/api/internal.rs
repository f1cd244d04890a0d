//! What `cargo hip` needs of the library. It is no part of the API, and changes in any release.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::artifacts::Artifacts;
use super::builder::HipBuild;
use super::script;
use crate::amd::toolchain::{self, Toolchain};
use crate::cache::shared::{self, SharedCache};
use crate::cargo::manifest;
use crate::cargo::report::Report;
use crate::error::{Error, FormatCause, Result, SettingCause, SystemCause};
use crate::formats::ir::{self, Kind, Module};
use crate::formats::target::Platform;
use crate::formats::{archive, bundle, code_object, elf};
use crate::nvidia::toolchain::architectures::Capabilities;
use crate::settings::env::Env;
use crate::settings::request::{Caller, Request};
use crate::settings::targets::{self, Architectures};
use crate::sys::command::Command;
use crate::{nvidia, vendor};

pub use crate::formats::archive_writer::write_archive;
pub use crate::formats::elf::Editor;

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

pub fn live_images(libraries: &[Library]) -> Vec<(&Library, &Image)> {
    manifest::live_images(libraries)
}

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

pub fn embedded_bitcode(object: &[u8]) -> std::result::Result<Vec<(Target, &[u8])>, Problem> {
    elf::embedded_bitcode(object)
}

pub fn holds_bitcode(section: &[u8]) -> bool {
    elf::holds_bitcode(section)
}

pub fn is_bundle(bytes: &[u8]) -> bool {
    bundle::read::is_bundle(bytes)
}

/// A bitcode file as text. Messages say that it came from `name`.
pub fn print_bitcode(toolchain: &Toolchain, file: &Path, name: &str) -> Result<String> {
    let blame = |tool| FormatCause::UnreadableBitcode { name: name.to_owned(), tool };
    Ok(toolchain.print_bitcode(file).run(blame)?.stdout)
}

pub fn parse_size(text: &str) -> Option<u64> {
    shared::parse_size(text)
}

/// Runs a program and gives its standard output. `task` completes the error's "cannot …".
pub fn run(
    toolchain: &Toolchain,
    program: &Path,
    args: &[OsString],
    task: &'static str,
) -> Result<String> {
    run_command(toolchain.command(program), args, task)
}

fn run_command(command: Command, args: &[OsString], task: &'static str) -> Result<String> {
    let text = |arg: &OsString| {
        let unusable = || Error::of(SettingCause::PathNotText { path: arg.into() });
        arg.to_str().map(str::to_owned).ok_or_else(unusable)
    };
    let command = command.args(args.iter().map(text).collect::<Result<Vec<_>>>()?);
    Ok(command.run(|tool| SystemCause::ProgramFailed { task, tool })?.stdout)
}

/// Makes errors speak to the user of `cargo hip link`, and call the library `output`.
pub fn for_link_command(build: &mut HipBuild, output: &Path) {
    build.request.caller = Caller::LinkCommand;
    build.request.label = Some(output.display().to_string());
}

/// The variables that a command works with: a copy of the process's, which it may change.
pub struct Environment(Env);

impl Environment {
    pub fn of_process() -> Self {
        Self(Env::snapshot())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.has(name)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.set(name, value);
    }

    pub fn hide(&mut self, is_hidden: impl Fn(&str) -> bool) {
        self.0.hide(is_hidden);
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.0.path(name)
    }

    pub fn switch(&self, name: &str) -> Result<bool> {
        Ok(self.0.switch(name)?.unwrap_or(false))
    }

    pub fn words(&self, name: &str) -> Result<Vec<String>> {
        self.0.words(name)
    }

    pub fn toolchain(&self) -> Result<Toolchain> {
        Toolchain::locate(&self.0, None, None)
    }

    /// The vendor of a crate that names none and receives none.
    pub fn platform(&self) -> Result<Platform> {
        vendor::default_platform(&self.0)
    }

    pub fn cuda(&self) -> Result<Cuda> {
        Cuda::locate(&self.0, None, None)
    }

    pub fn nvidia_gpus(&self, cuda: &Cuda) -> Vec<String> {
        let gpus = Capabilities(Some(cuda)).local(&self.0).unwrap_or_default();
        gpus.into_iter().map(|gpu| format!("sm_{}", gpu.text)).collect()
    }

    /// Like [`Self::default_targets`].
    pub fn default_nvidia_targets(&self, cuda: &Cuda) -> Result<Vec<Target>> {
        targets::choose(&self.0, &Request::default(), Vec::new(), &Capabilities(Some(cuda)))
    }

    /// Runs a program and gives its standard output. `task` completes the error's "cannot …".
    pub fn run(&self, program: &Path, args: &[OsString], task: &'static str) -> Result<String> {
        run_command(Command::new(program).variables(self.0.added()), args, task)
    }

    pub fn gpus(&self) -> Vec<String> {
        toolchain::local_gpus_in(&self.0)
    }

    /// The targets of a crate that names none and receives none.
    pub fn default_targets(&self, toolchain: &Toolchain) -> Result<Vec<Target>> {
        targets::choose(&self.0, &Request::default(), Vec::new(), &toolchain.architectures())
    }

    pub fn cache(&self) -> Result<Option<Cache>> {
        Ok(SharedCache::from_env(&self.0)?.map(Cache))
    }

    /// Builds a library, and prints its warnings to standard error.
    pub fn compile(
        &self,
        build: &HipBuild,
        name: &str,
        show_progress: fn(&str),
    ) -> Result<Artifacts> {
        let report = Report::with_progress(Arc::new(show_progress));
        let result = script::run(&build.request, name, &self.0, &report);
        report.print(false);
        result
    }
}

/// The kernels, then the variables, that a module of LLVM IR defines. An error says why they
/// cannot be told.
pub fn kernels_and_variables(
    text: String,
) -> std::result::Result<(Vec<String>, Vec<String>), String> {
    let summary = Module::parse(text, false)
        .and_then(|module| ir::summarise(&module, ""))
        .map_err(|why| why.to_string())?;
    let (mut kernels, mut variables) = (Vec::new(), Vec::new());
    for symbol in summary.symbols.into_iter().filter(|symbol| symbol.binding.is_defined()) {
        let name = String::from_utf8_lossy(&ir::name_bytes(&symbol.name)).into_owned();
        match symbol.kind {
            Kind::Kernel => kernels.push(name),
            Kind::Variable => variables.push(name),
            Kind::Constant if symbol.entry => variables.push(name),
            Kind::Constant | Kind::Function | Kind::Transient => {}
        }
    }
    Ok((kernels, variables))
}

/// The cache in `HIP_BUILD_CACHE_DIR`.
pub struct Cache(SharedCache);

impl Cache {
    pub fn limit(&self) -> u64 {
        self.0.limit
    }

    /// When each entry was last used, and its size.
    pub fn entries(&self) -> Vec<(SystemTime, u64)> {
        self.0.entries().into_iter().map(|entry| (entry.last_used, entry.size)).collect()
    }

    /// Removes the entries used longest ago until `size` bytes hold the rest, and gives their size.
    pub fn prune(&self, size: u64) -> u64 {
        self.0.prune(size)
    }
}
