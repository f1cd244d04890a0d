//! Every error that a build can end in. Code elsewhere says what happened, as a value. The words,
//! with the advice on what to change, are all in this folder.
//!
//! To add an error, add a variant to the enum of its stage.

mod compile;
mod link;
mod script;
mod system;

use std::fmt;
use std::io;
use std::path::Path;
use std::sync::Arc;

pub use compile::*;
pub use link::*;
pub use script::*;
pub use system::*;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a build failed, with what to change.
///
/// `Debug` prints like `Display`, so `unwrap` in a build script stays readable.
#[derive(Clone)]
pub struct Error {
    cause: Arc<Cause>,
    help: Vec<String>,
}

/// What went wrong, by the stage that found it.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    System(#[from] SystemCause),
    #[error(transparent)]
    Script(#[from] ScriptCause),
    #[error(transparent)]
    Compile(#[from] CompileCause),
    #[error(transparent)]
    Link(#[from] LinkCause),
    #[error("{1}")]
    Text(ErrorKind, String),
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
    pub(crate) fn of(cause: impl Into<Cause>) -> Self {
        Self { cause: Arc::new(cause.into()), help: Vec::new() }
    }

    pub(crate) fn cause(&self) -> &Cause {
        &self.cause
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::of(Cause::Text(kind, message.into()))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    /// Adds indented lines below the first.
    pub(crate) fn detail(self, detail: impl AsRef<str>) -> Self {
        let text = Cause::Text(self.kind(), self.message() + &indented(detail.as_ref().lines()));
        Self { cause: Arc::new(text), ..self }
    }

    pub(crate) fn details(self, details: impl IntoIterator<Item: AsRef<str>>) -> Self {
        details.into_iter().fold(self, Self::detail)
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    pub(crate) fn message(&self) -> String {
        self.cause.to_string()
    }

    /// The broad cause, for a script that falls back on some failures only.
    pub fn kind(&self) -> ErrorKind {
        match self.cause() {
            Cause::System(cause) => cause.kind(),
            Cause::Script(_) => ErrorKind::Input,
            Cause::Compile(cause) => cause.kind(),
            Cause::Link(cause) => cause.kind(),
            Cause::Text(kind, _) => *kind,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)?;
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
        let failed = |cause| SystemCause::File { verb: verb.into(), path: path.into(), cause };
        self.map_err(|cause| Error::of(failed(cause)))
    }
}

/// Details, each on a line of its own below a message's first.
fn indented(lines: impl IntoIterator<Item: AsRef<str>>) -> String {
    lines.into_iter().fold(String::new(), |text, line| text + "\n  " + line.as_ref())
}

/// A line of advice, if there is any.
fn help(advice: Option<impl fmt::Display>) -> String {
    advice.map(|advice| format!("\nhelp: {advice}")).unwrap_or_default()
}
