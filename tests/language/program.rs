//! The description of a program: its crates, their sources and flags, and the functions to call.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::support::Scratch;

/// An index into [`Program::crates`].
pub type CrateId = usize;

#[derive(Clone, Default)]
pub struct Program {
    /// Dependencies come first. The last crate is the program's own, and sees all the others.
    pub crates: Vec<Crate>,
    /// The `extern "C" int function()`s to call, in order.
    pub calls: Vec<String>,
    /// Environment variables for every build script.
    pub variables: Vec<(&'static str, String)>,
}

#[derive(Clone, Default)]
pub struct Crate {
    pub dependencies: Vec<CrateId>,
    pub linking: Linking,
    pub flags: Flags,
    pub sources: Vec<Source>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Linking {
    #[default]
    Early,
    Deferred,
    WholeProgram,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flags {
    pub opt_level: u32,
    pub debug: bool,
    pub standard: &'static str,
}

impl Default for Flags {
    fn default() -> Self {
        Self { opt_level: 3, debug: false, standard: "gnu++17" }
    }
}

#[derive(Clone)]
pub struct Source {
    pub kind: SourceKind,
    pub code: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SourceKind {
    Relocatable,
    Ordinary,
    /// Plain clang compiles it with these further flags, and the crate lists the object.
    Prebuilt(&'static [&'static str]),
}

impl Program {
    /// The crate itself and all that it depends on, at any depth.
    pub fn seen_from(&self, id: CrateId) -> BTreeSet<CrateId> {
        let below = self.crates[id].dependencies.iter().flat_map(|&next| self.seen_from(next));
        below.chain([id]).collect()
    }

    /// Writes a crate's sources, and gives each with its path.
    pub fn write_sources(&self, id: CrateId, scratch: &Scratch) -> Vec<(&Source, PathBuf)> {
        // No two files have the same name, so that a log line is clear without its crate.
        let write = |(number, source): (usize, &Source)| {
            let path = format!("{}/file{id}{number}.hip", crate_name(id));
            scratch.write(path, format!("#include <language.h>\n{}\n", source.code))
        };
        let sources = &self.crates[id].sources;
        sources.iter().zip(sources.iter().enumerate().map(write)).collect()
    }
}

pub fn crate_name(id: CrateId) -> String {
    format!("crate{id}")
}

/// The host functions that `code` defines with the macros of `language.h`, in order.
pub fn host_functions(code: &str) -> Vec<String> {
    let name = |line: &str| {
        let (start, rest) = line.trim_start().split_once('(')?;
        let is_macro = ["ON_GPU", "ON_HOST", "WITH_MAIL"].contains(&start);
        is_macro.then(|| rest.split(',').next().unwrap().to_owned())
    };
    code.lines().filter_map(name).collect()
}
