//! What the build script asked for in the way of bindings and modules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::define::Define;
use crate::error::{BindingsCause, Error, Result};
use crate::formats::cpp;
use crate::formats::target::Target;

#[derive(Clone, Debug, Default)]
pub(crate) struct BindingsRequest {
    pub wanted: bool,
    pub bound: Vec<Bound>,
    pub checked_in: Option<PathBuf>,
    /// From `bind`.
    pub names: BTreeSet<String>,
    /// From `instantiate`, each with its source.
    pub instances: BTreeSet<(PathBuf, String)>,
    /// The Rust module in which dependents find the bindings.
    pub exported_as: Option<String>,
}

/// The name is pasted into C++ that we compile, so text that could be more than a name is refused.
pub(crate) fn check_cpp_name(method: &'static str, name: &str) -> Result<()> {
    let (start, arguments) = name.split_at(name.find('<').unwrap_or(name.len()));

    let is_paired =
        |[open, close]: [char; 2]| name.matches(open).count() == name.matches(close).count();
    let is_name = start.trim_end().split("::").all(cpp::is_name)
        && arguments.chars().all(|c| cpp::is_in_word(c) || " :,<>()[]*&+-.".contains(c))
        && [['<', '>'], ['(', ')'], ['[', ']']].into_iter().all(is_paired)
        && (method != "instantiate" || name.ends_with('>'));
    is_name
        .then_some(())
        .ok_or_else(|| Error::of(BindingsCause::NotACppName { method, name: name.into() }))
}

/// A C++ name with what stands for it in Rust: a type from `bind_type`, or a member such as
/// `Vec2::x` from `bind_field`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bound {
    pub cpp: String,
    pub rust: String,
}

impl Bound {
    /// In place of a member's name, says that no member of the type is checked.
    pub const ANY_MEMBER: &str = "*";

    pub fn is_for(&self, name: &str) -> bool {
        let letters = |text: &'_ str| text.trim_start_matches("::").replace(' ', "");
        letters(&self.cpp) == letters(name)
    }
}

/// Something that applies only to the architectures that match a pattern.
#[derive(Clone, Debug)]
pub(crate) struct ForArch<T> {
    pattern: String,
    pub value: T,
}

impl<T> ForArch<T> {
    pub fn new(pattern: &str, value: T) -> Self {
        Self { pattern: pattern.trim().to_ascii_lowercase(), value }
    }

    /// The values of those that match the target's id or its processor.
    pub fn matching<'a>(all: &'a [Self], target: &Target) -> Result<Vec<&'a T>> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "*:+-_".contains(c);
        let mut values = Vec::new();
        for Self { pattern, value } in all {
            let start = pattern.split('*').next().unwrap_or_default();
            let fits = |prefix: &&str| {
                start.starts_with(prefix) || prefix.starts_with(start) && start != pattern
            };
            let names_a_gpu = ["gfx", "sm_", "compute_"].iter().any(fits);
            if !names_a_gpu || !pattern.chars().all(is_allowed) {
                return Err(Error::of(BindingsCause::BadArchPattern(pattern.clone())));
            }
            // PTX is code for that GPU too.
            let gpu = if target.is_ptx() { &target.with_prefix("sm") } else { target };
            if matches(pattern, gpu.processor()) || matches(pattern, target.as_str()) {
                values.push(value);
            }
        }
        Ok(values)
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let tails = |text: &str| (0..=text.len()).any(|at| matches(rest, &text[at..]));
    text.strip_prefix(start).is_some_and(tails)
}

/// A fat binary that is embedded in the program and loaded on first use.
///
/// Each module is a program of its own: two may define the same names, and neither meets linked
/// code. Its sources may call each other's device functions and those of dependencies. It has the
/// builder's settings, plus its own. Its host code is not compiled.
///
/// ```no_run
/// use hip_build::{HipBuild, Module, Output};
///
/// let mut build = HipBuild::new();
/// for tile in ["8", "16"] {
///     build.module(Module::new(&format!("tile{tile}")).source("hip/fill.hip").define("TILE", tile));
/// }
/// build.emit(Output::Bindings).compile("kernels");
/// ```
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) name: String,
    pub(crate) sources: Vec<PathBuf>,
    pub(crate) arch_sources: Vec<ForArch<PathBuf>>,
    pub(crate) defines: Vec<Define>,
    pub(crate) flags: Vec<String>,
}

impl Module {
    /// A module with no sources. The bindings have a Rust module of this name.
    pub fn new(name: &str) -> Self {
        let (sources, arch_sources, defines, flags) = Default::default();
        Self { name: name.trim().to_owned(), sources, arch_sources, defines, flags }
    }

    /// Adds a source.
    #[must_use]
    pub fn source(mut self, path: impl AsRef<Path>) -> Self {
        self.sources.push(path.as_ref().into());
        self
    }

    /// Adds a source for the architectures that match `pattern`, such as `gfx90a` or `gfx12*`.
    /// Where any pattern matches, the files of [`source`](Self::source) are not used.
    #[must_use]
    pub fn source_for_arch(mut self, pattern: &str, path: impl AsRef<Path>) -> Self {
        self.arch_sources.push(ForArch::new(pattern, path.as_ref().into()));
        self
    }

    /// Defines a macro for this module alone.
    #[must_use]
    pub fn define<'a>(mut self, name: &str, value: impl Into<Option<&'a str>>) -> Self {
        self.defines.push(Define::new(name, value.into()));
        self
    }

    /// Adds one compiler argument for this module alone.
    #[must_use]
    pub fn flag(mut self, flag: impl AsRef<str>) -> Self {
        self.flags.push(flag.as_ref().into());
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_the_processor_or_the_whole_id() {
        let target = Target::parse("gfx90a:xnack-").unwrap();
        let test =
            |pattern| ForArch::matching(&[ForArch::new(pattern, ())], &target).map(|all| all.len());
        for pattern in ["gfx90a", " GFX9* ", "*", "gfx*a", "*:xnack-"] {
            assert_eq!(test(pattern).unwrap(), 1, "{pattern}");
        }
        for pattern in ["gfx90", "gfx11*", "sm_*", "gfx90a:xnack+"] {
            assert_eq!(test(pattern).unwrap(), 0, "{pattern}");
        }
        for pattern in ["", "sm90", "gfx9?", "gfx90a,gfx942"] {
            assert!(test(pattern).is_err(), "{pattern}");
        }
    }
}
