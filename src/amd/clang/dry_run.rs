//! Asks clang what it would do with some flags. Under `-###` it prints its commands and runs none.

use crate::amd::toolchain::Toolchain;
use crate::error::{Error, FlagCause, Result};

/// What clang prints for `flags` followed by `task`.
pub(crate) fn run(toolchain: &Toolchain, flags: &[String], task: &[&str]) -> Result<String> {
    let command = toolchain.command(toolchain.clang());
    let outcome = command.arg("-###").args(flags).args(task).try_run()?;
    let printed = outcome.as_ref().map_or_else(|failure| &failure.printed, |it| &it.stderr);
    match (errors_in(printed), outcome) {
        (errors, _) if !errors.is_empty() => Err(Error::of(FlagCause::Refused(errors))),
        (_, Err(failure)) => Err(Error::of(FlagCause::DriverFailed(failure))),
        (_, Ok(printed)) => Ok(printed.stderr),
    }
}

/// The errors that clang printed. Older versions exit with success under `-###` even after an
/// error.
pub(crate) fn errors_in(printed: &str) -> Vec<String> {
    let is_error = |line: &&str| !line.starts_with(" \"") && line.contains(": error: ");
    printed.lines().filter(is_error).map(str::to_owned).collect()
}
