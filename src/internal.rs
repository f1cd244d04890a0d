//! What `cargo hip` needs of the library. It is no part of the API, and changes in any release.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::cache::shared::{self, SharedCache};
use crate::cargo::manifest;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::archive;
use crate::formats::elf;
use crate::formats::ir::{Kind, Module, Summary};
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::sys::command::Command;
use crate::toolchain::Toolchain;
use crate::toolchain::targets;

pub use crate::formats::archive::write_archive;
pub use crate::formats::elf::Editor;
pub use crate::formats::symbol_name::demangle_with_suffix;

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
    mut visit: impl FnMut(&str, &[u8]) -> std::result::Result<(), String>,
) -> Result<()> {
    archive::for_each(path, &path.to_string_lossy(), &mut |object| {
        visit(object.name, object.bytes)
            .map_err(|problem| archive::unreadable(object.name, problem))
    })
}

pub fn embedded_bitcode(object: &[u8]) -> std::result::Result<Vec<(Target, &[u8])>, String> {
    elf::embedded_bitcode(object)
}

pub fn holds_bitcode(section: &[u8]) -> bool {
    elf::holds_bitcode(section)
}

/// A bitcode file as text. An error begins with `failure`.
pub fn print_bitcode(toolchain: &Toolchain, file: &Path, failure: &str) -> Result<String> {
    Ok(toolchain.print_bitcode(file).run_text(ErrorKind::Input, failure)?.stdout)
}

pub fn parse_size(text: &str) -> Option<u64> {
    shared::parse_size(text)
}

pub fn variable(name: &str) -> Option<String> {
    Env::snapshot().get(name).map(str::to_owned)
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    Env::snapshot().path(name)
}

pub fn switch(name: &str) -> Result<bool> {
    Ok(Env::snapshot().switch(name)?.unwrap_or(false))
}

pub fn words(name: &str) -> Result<Vec<String>> {
    Env::snapshot().words(name)
}

/// The targets of a crate that names none and receives none.
pub fn default_targets(toolchain: &Toolchain) -> Result<Vec<Target>> {
    targets::choose(&Env::snapshot(), &Request::default(), Vec::new(), Some(toolchain))
}

/// Runs a program and gives its standard output. An error begins with `failure`.
pub fn run(program: &Path, args: &[OsString], failure: &str) -> Result<String> {
    let text = |arg: &OsString| {
        let unusable = || Error::input(format!("the path {arg:?} is not UTF-8")).help("rename it");
        arg.to_str().map(str::to_owned).ok_or_else(unusable)
    };
    let args = args.iter().map(text).collect::<Result<Vec<_>>>()?;
    Ok(Command::new(program).args(args).run_text(ErrorKind::Io, failure)?.stdout)
}

/// The kernels, then the variables, that a module of LLVM IR defines.
pub fn kernels_and_variables(ir: String) -> (Vec<String>, Vec<String>) {
    let summary = Summary::of(&Module::parse(ir));
    let (mut kernels, mut variables) = (Vec::new(), Vec::new());
    for symbol in summary.symbols.into_iter().filter(|symbol| symbol.binding.is_defined()) {
        match symbol.kind {
            Kind::Kernel => kernels.push(symbol.name),
            Kind::Variable => variables.push(symbol.name),
            Kind::Constant if symbol.entry => variables.push(symbol.name),
            Kind::Constant | Kind::Function => {}
        }
    }
    (kernels, variables)
}

/// The cache in `HIP_BUILD_CACHE_DIR`.
pub struct Cache(SharedCache);

impl Cache {
    pub fn from_env() -> Result<Option<Self>> {
        Ok(SharedCache::from_env(&Env::snapshot())?.map(Self))
    }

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
