//! What one run of a compiler read, said and made, whichever compiler it was.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::assembler_files::AssemblerFiles;
use super::search::Search;
use crate::cache::Step;
use crate::error::{Cause, IoContext, Result, ToolFailure};
use crate::formats::depfile;
use crate::runner::Runner;
use crate::sys::command::Command;
use crate::sys::jobs::Priority;

pub(crate) struct Read {
    pub start: SystemTime,
    pub headers: Vec<PathBuf>,
    pub assembler_files: AssemblerFiles,
    pub warnings: String,
}

/// A file that a compiler has just made.
pub(crate) struct Output<'a> {
    pub file: &'a Path,
    pub read: &'a Read,
    pub search: &'a Search,
}

/// Makes blobs of a compiler's output.
pub(crate) type Keep<'a, T> = &'a dyn Fn(&Output) -> Result<T>;

/// Where a compiler that writes `output` is to list the files that it read.
pub(crate) fn depfile_of(output: &Path) -> PathBuf {
    output.with_extension("d")
}

impl Read {
    pub fn nothing() -> Self {
        let (headers, assembler_files, warnings) = Default::default();
        Self { start: SystemTime::now(), headers, assembler_files, warnings }
    }

    /// Runs `command`, which compiles `input` and writes `depfile`.
    pub fn of_run<C: Into<Cause>>(
        runner: &Runner,
        (step, priority): (&Step, Priority),
        command: &Command,
        [input, depfile]: [&Path; 2],
        blame: impl FnOnce(ToolFailure) -> C,
    ) -> Result<Self> {
        let run = || Ok((Self::nothing(), command.run(blame)?));
        let (read, printed) = runner.perform(step, priority, run)?;
        let files = depfile::parse(&fs::read_to_string(depfile).cannot("read", depfile)?);
        let files = files.iter().map(|file| runner.package.root.join(file.trim()));
        let headers = files.filter(|file| file.as_os_str() != input).collect();
        Ok(Self { headers, warnings: printed.stdout + &printed.stderr, ..read })
    }
}
