//! Every error that a build can end in. Code elsewhere says what happened, as a value. The words,
//! with the advice on what to change, are all in this folder.
//!
//! To add an error, add a variant to the enum of its stage.

mod architecture;
mod bindings;
mod compile;
mod cuda;
mod flags;
mod format;
mod link;
mod nvidia;
mod script;
mod settings;
mod system;
mod toolchain;

use std::fmt;
use std::io;
use std::path::Path;
use std::sync::Arc;

pub use architecture::*;
pub use bindings::*;
pub use compile::*;
pub use flags::*;
pub use format::*;
pub use link::*;
pub use nvidia::*;
pub use script::*;
pub use settings::*;
pub use system::*;
pub use toolchain::*;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a build failed, with what to change.
///
/// `Debug` prints like `Display`, so `unwrap` in a build script stays readable.
#[derive(Clone)]
pub struct Error {
    cause: Arc<Cause>,
    /// Whether the message already advises a look at the free disk space.
    blames_disk: bool,
}

/// What went wrong, by the stage that found it.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    System(#[from] SystemCause),
    #[error(transparent)]
    Script(#[from] ScriptCause),
    #[error(transparent)]
    Setting(#[from] SettingCause),
    #[error(transparent)]
    Toolchain(#[from] ToolchainCause),
    #[error(transparent)]
    Architecture(#[from] ArchitectureCause),
    #[error(transparent)]
    Format(#[from] FormatCause),
    #[error(transparent)]
    Flag(#[from] FlagCause),
    #[error(transparent)]
    Compile(#[from] CompileCause),
    #[error(transparent)]
    Link(#[from] LinkCause),
    #[error(transparent)]
    Bindings(#[from] BindingsCause),
    #[error(transparent)]
    Nvidia(#[from] NvidiaCause),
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
    /// No usable toolchain was found, or two crates used different ones.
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
        let cause = cause.into();
        let blames_disk = matches!(&cause, Cause::System(cause) if cause.blames_disk());
        Self { cause: Arc::new(cause), blames_disk }
    }

    /// The error for a program that failed. `blame` says what its failure means.
    pub(crate) fn of_tool<C: Into<Cause>>(
        tool: ToolFailure,
        blame: impl FnOnce(ToolFailure) -> C,
    ) -> Self {
        Self { blames_disk: tool.suggests_full_disk(), ..Self::of(blame(tool)) }
    }

    pub(crate) fn cause(&self) -> &Cause {
        &self.cause
    }

    /// Whether it says that a vendor's toolchain is not installed at all.
    pub(crate) fn is_absent_toolchain(&self) -> bool {
        matches!(
            *self.cause,
            Cause::Toolchain(ToolchainCause::NotFound { .. })
                | Cause::Nvidia(NvidiaCause::NotFound { .. })
        )
    }

    /// All that the compiler printed, if it rejected a source with device code.
    pub(crate) fn compilers_output(&self) -> &str {
        match &*self.cause {
            Cause::Compile(CompileCause::Rejected { failure, .. })
            | Cause::Nvidia(NvidiaCause::Rejected { failure, .. }) => &failure.printed,
            _ => "",
        }
    }

    /// The broad cause, for a script that falls back on some failures only.
    pub fn kind(&self) -> ErrorKind {
        match &*self.cause {
            Cause::System(cause) => cause.kind(),
            Cause::Script(_) | Cause::Setting(_) => ErrorKind::Input,
            Cause::Toolchain(_) => ErrorKind::Toolchain,
            Cause::Architecture(_) => ErrorKind::Architecture,
            Cause::Format(cause) => cause.kind(),
            Cause::Flag(cause) => cause.kind(),
            Cause::Compile(cause) => cause.kind(),
            Cause::Link(cause) => cause.kind(),
            Cause::Bindings(cause) => cause.kind(),
            Cause::Nvidia(cause) => cause.kind(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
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
