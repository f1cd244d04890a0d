//! The one error type: a cause, details, and what to change.

use std::fmt;
use std::io;
use std::path::Path;

use crate::os;

/// A failed tool removes its output, so a disk that was full has about that much room again.
const LOW_DISK_SPACE: u64 = 64 << 20;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a build failed, with what to change.
///
/// `Debug` prints like `Display`, so `unwrap` in a build script stays readable.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    help: Vec<String>,
}

/// The broad cause of an [`Error`].
///
/// ```no_run
/// use hip_build::{ErrorKind, HipBuild};
///
/// match HipBuild::new().source("hip/fill.hip").try_compile("fill") {
///     Ok(_) => println!("cargo::rustc-cfg=gpu"),
///     Err(error) if error.kind() == ErrorKind::Toolchain => println!("cargo::warning=CPU only"),
///     Err(error) => panic!("{error}"),
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No usable HIP toolchain was found, or two crates used different ones.
    Toolchain,
    /// An architecture is missing, unknown, or not one that a dependency was built for.
    Architecture,
    /// A setting, environment variable or input file cannot be used.
    Input,
    /// The compiler rejected a source.
    Compile,
    /// Device code could not be linked.
    Link,
    /// Reading or writing a file, or starting a program, failed.
    Io,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: Vec::new() }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    /// Adds indented lines below the first.
    pub(crate) fn detail(mut self, detail: impl AsRef<str>) -> Self {
        for line in detail.as_ref().lines() {
            self.message.push_str("\n  ");
            self.message.push_str(line);
        }
        self
    }

    pub(crate) fn details(self, details: impl IntoIterator<Item: AsRef<str>>) -> Self {
        details.into_iter().fold(self, Self::detail)
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// A full disk makes tools fail in ways that do not name it.
    pub(crate) fn suspect_disk(self, folder: &Path) -> Self {
        let advised = self.help.iter().any(|help| help.contains("disk space"));
        match os::free_space(folder).filter(|&free| free < LOW_DISK_SPACE && !advised) {
            Some(free) => self.help(format!(
                "only {} KiB of disk space are left in {}: free some and build again",
                free >> 10,
                folder.display()
            )),
            None => self,
        }
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    /// The broad cause, for a script that falls back on some failures only.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Names the file in an I/O error.
pub(crate) trait IoContext<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let error =
                Error::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()));
            match cause.kind() {
                io::ErrorKind::StorageFull => error.help("free some disk space and build again"),
                _ => error,
            }
        })
    }
}
