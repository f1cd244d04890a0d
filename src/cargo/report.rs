//! The only printer. Directives are collected as values and printed together.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::package::Package;
use crate::error::Error;
use crate::formats::diagnostics::{self, Diagnostic};
use crate::sys::progress::Progress;
use crate::sys::{lock, os, progress};

pub(crate) enum Directive {
    WatchPath(PathBuf),
    WatchVariable(String),
    LinkSearch(PathBuf),
    /// A static archive, of which the linker reads every member. Otherwise it would skip members
    /// that seem unneeded, and could keep an image that another one replaces.
    LinkArchive(String),
    /// A static archive that the final link reads, taking only what the program needs.
    LinkAsNeeded(String),
    LinkShared(String),
    Metadata(&'static str, String),
    Warning(String),
}

impl Directive {
    /// What Cargo reads: one line, or for a warning one for each of its own. The form with two colons
    /// would be refused from a package whose `rust-version` is below 1.77.
    fn text(&self) -> String {
        let line = match self {
            Self::WatchPath(path) => format!("rerun-if-changed={}", path.display()),
            Self::WatchVariable(name) => format!("rerun-if-env-changed={name}"),
            Self::LinkSearch(path) => format!("rustc-link-search=native={}", path.display()),
            Self::LinkArchive(name) => format!("rustc-link-lib=static:+whole-archive={name}"),
            Self::LinkAsNeeded(name) => format!("rustc-link-lib=static:-bundle={name}"),
            Self::LinkShared(name) => format!("rustc-link-lib=dylib={name}"),
            Self::Metadata(key, value) => format!("{key}={value}"),
            Self::Warning(text) => {
                let lines = text.split(['\n', '\r']).filter(|line| !line.is_empty());
                return lines.map(|line| format!("cargo:warning={line}\n")).collect();
            }
        };
        format!("cargo:{}\n", one_line(&line))
    }
}

/// A line break would let the rest of the text begin a directive.
fn one_line(text: &str) -> String {
    // A script prints a line for every header, and this search is far quicker than `replace`.
    let has_break = os::contains(text, "\n") || os::contains(text, "\r");
    if has_break { text.replace(['\n', '\r'], " ") } else { text.to_owned() }
}

/// The first of each text, in order.
fn unique(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    texts.filter(|text| seen.insert(text.clone())).collect()
}

/// All that one `compile` has to tell Cargo and the user, each thing once.
#[derive(Default)]
pub(crate) struct Report {
    directives: Mutex<Vec<Directive>>,
    /// The first line of each compiler warning so far.
    headlines: Mutex<BTreeSet<String>>,
    pub progress: Arc<Progress>,
}

#[expect(clippy::print_stdout, clippy::print_stderr, reason = "this is the one printer")]
impl Report {
    /// Prints each change of progress while a build script does `work`. Cargo shows a script's
    /// output as it comes under `-vv`, and otherwise only if the script fails.
    pub fn showing_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut shown = String::new();
        let show = || {
            let line = self.progress.line();
            if std::mem::replace(&mut shown, line.clone()) != line {
                println!("progress: {}", one_line(&line));
            }
        };
        progress::ticking(Duration::from_secs(1), show, work)
    }

    /// Has Cargo run the script again when `path` changes, unless the script itself writes it.
    pub fn watch(&self, package: &Package, path: &Path) {
        if !package.generates(path) {
            self.add(Directive::WatchPath(path.to_owned()));
        }
    }

    /// Cargo reruns a script for as long as a watched file is missing.
    pub fn rerun_next_time(&self, package: &Package) {
        self.add(Directive::WatchPath(package.work_dir().join("never-written")));
    }

    pub fn add(&self, directive: Directive) {
        lock(&self.directives).push(directive);
    }

    pub fn watched_paths(&self) -> Vec<PathBuf> {
        let path = |directive: &Directive| match directive {
            Directive::WatchPath(path) => Some(path.clone()),
            _ => None,
        };
        lock(&self.directives).iter().filter_map(path).collect()
    }

    pub fn warn(&self, text: impl Into<String>) {
        let text = text.into();
        if !text.is_empty() {
            self.add(Directive::Warning(text));
        }
    }

    /// Shows what a compiler printed, but for the warnings that another source or pass gave already.
    pub fn warn_for_compiler(&self, printed: &str) {
        let mut seen = lock(&self.headlines);
        let is_new = |it: &Diagnostic| it.headline.is_none_or(|line| seen.insert(line.to_owned()));
        let new = diagnostics::split(printed).into_iter().filter(is_new);
        self.warn(Vec::from_iter(new.flat_map(|diagnostic| diagnostic.lines)).join("\n"));
    }

    pub fn print(&self, to_cargo: bool) {
        if !to_cargo {
            return self.print_warnings();
        }
        print!("{}", unique(lock(&self.directives).iter().map(Directive::text)).concat());
    }

    /// Cargo shows a failed script's standard error whole, but only one line of `cargo::error`.
    pub fn print_failure(&self, error: &Error, to_cargo: bool) {
        if to_cargo {
            let message = error.to_string();
            let headline = message.split(['\n', '\r']).next().unwrap_or_default();
            println!("cargo::error={headline}");
        }
        self.print_warnings();
        eprintln!("error: {error}");
    }

    fn print_warnings(&self) {
        let warning = |directive: &Directive| match directive {
            Directive::Warning(text) => Some(text.clone()),
            _ => None,
        };
        for text in unique(lock(&self.directives).iter().filter_map(warning)) {
            eprintln!("{}", text.trim_end());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_never_starts_a_directive() {
        let text = "a\ncargo::rustc-link-lib=x\rcargo:rustc-cfg=y";
        let printed = Directive::Warning(text.into()).text();
        let lines: Vec<_> = printed.split_terminator(['\n', '\r']).collect();
        assert_eq!(lines.len(), 3);
        assert!(lines.iter().all(|line| line.starts_with("cargo:warning=")));
        assert!(!Directive::WatchVariable(text.into()).text().trim_end().contains(['\n', '\r']));
    }
}
