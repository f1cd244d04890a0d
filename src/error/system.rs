//! Errors of files and of the programs that a build starts.

use std::fmt;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

use super::{Error, ErrorKind, help, indented};

const SIGBUS: i32 = 7;
const SIGKILL: i32 = 9;

#[derive(Debug, thiserror::Error)]
pub enum SystemCause {
    #[error("cannot {verb} {}: {cause}{}", path.display(), help(disk_advice(cause)))]
    File { verb: String, path: PathBuf, cause: io::Error },

    /// A full disk makes tools fail in ways that do not name it, so this wraps any other error.
    #[error(
        "{error}\nhelp: only {} KiB of disk space are left in {}: free some and build again",
        free_bytes >> 10, folder.display()
    )]
    OnFullDisk { error: Error, folder: PathBuf, free_bytes: u64 },
}

impl SystemCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::File { .. } => ErrorKind::Io,
            Self::OnFullDisk { error, .. } => error.kind(),
        }
    }
}

fn disk_advice(cause: &io::Error) -> Option<&'static str> {
    (cause.kind() == io::ErrorKind::StorageFull).then_some("free some disk space and build again")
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

    fn advice(&self) -> Option<&'static str> {
        // lld maps its output into memory, and so dies this way, also as clang's child.
        if self.signal == Some(SIGBUS) || self.mentions(&["Bus error"]) {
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
