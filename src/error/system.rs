//! Errors of files and of the programs that a build starts.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::{Error, ErrorKind, help, indented};

const SIGBUS: i32 = 7;
const SIGKILL: i32 = 9;

#[derive(Debug, thiserror::Error)]
pub enum SystemCause {
    #[error("cannot {verb} {}: {cause}{}", path.display(), help(disk_advice(cause)))]
    File { verb: String, path: PathBuf, cause: io::Error },

    /// A full disk makes tools fail in ways that do not name it, so this wraps any other error.
    #[error("{error}{}", help(free_space_advice(error, folder, *free_bytes)))]
    OnFullDisk { error: Error, folder: PathBuf, free_bytes: u64 },

    /// A program that `cargo hip` runs itself. `task` completes "cannot …".
    #[cfg(feature = "cli")]
    #[error("cannot {task}{tool}")]
    ProgramFailed { task: &'static str, tool: ToolFailure },
}

impl SystemCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::OnFullDisk { error, .. } => error.kind(),
            _ => ErrorKind::Io,
        }
    }

    pub(super) fn blames_disk(&self) -> bool {
        matches!(self, Self::File { cause, .. } if disk_advice(cause).is_some())
            || matches!(self, Self::OnFullDisk { .. })
    }
}

fn disk_advice(cause: &io::Error) -> Option<&'static str> {
    (cause.kind() == io::ErrorKind::StorageFull).then_some("free some disk space and build again")
}

fn free_space_advice(error: &Error, folder: &Path, free_bytes: u64) -> Option<String> {
    let (kibibytes, folder) = (free_bytes / 1024, folder.display());
    (!error.blames_disk).then(|| {
        format!(
            "only {kibibytes} KiB of disk space are left in {folder}: free some and build again"
        )
    })
}

/// A program that ran and failed. It prints as the lines that follow a message's first.
#[derive(Debug)]
pub struct ToolFailure {
    pub command: String,
    /// Its standard output, then its standard error.
    pub printed: String,
    pub status: ExitStatus,
    pub signal: Option<i32>,
}

impl ToolFailure {
    /// Whether the program printed any of these texts.
    pub fn mentions(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.printed.contains(sign))
    }

    /// lld maps its output into memory, so a full disk kills it with a bus error. When clang started
    /// it, we learn that only from what clang prints.
    pub(super) fn suggests_full_disk(&self) -> bool {
        self.signal == Some(SIGBUS) || self.mentions(&["Bus error"])
    }

    /// Whether it was killed or ran out of disk space, so that its input may be fine.
    pub fn is_the_machines_fault(&self) -> bool {
        matches!(self.signal, Some(SIGBUS | SIGKILL)) || self.mentions(&["No space left on device"])
    }

    pub fn first_line(&self) -> String {
        self.printed.lines().next().map_or_else(|| self.status.to_string(), str::to_owned)
    }

    /// The first error of a compiler, with its place, as the end of a message's first line. That
    /// line is all that an editor shows.
    pub(super) fn first_error(&self) -> String {
        let is_error = |line: &&str| !line.starts_with(' ') && line.contains("error: ");
        self.printed.lines().find(is_error).map(|line| format!(": {line}")).unwrap_or_default()
    }

    fn advice(&self) -> Option<&'static str> {
        if self.suggests_full_disk() {
            return Some("check the free disk space: a full disk crashes the linker like this");
        }
        Some(match self.signal? {
            SIGKILL => {
                "it was killed, often for lack of memory: try fewer jobs (`cargo build -j1`)"
            }
            _ => "the tool crashed: report the command above to its makers",
        })
    }
}

impl fmt::Display for ToolFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, printed, status, .. } = self;
        let (printed, advice) = (indented(printed.lines()), help(self.advice()));
        write!(f, "{printed}\n  command: {command}\n  ended with {status}{advice}")
    }
}
