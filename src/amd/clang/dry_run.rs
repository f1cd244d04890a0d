//! Asks clang what it would do with some flags. Under `-###` it prints its commands and runs none.

use crate::amd::toolchain::Toolchain;
use crate::cache::{Step, Store};
use crate::error::{Error, FlagCause, Result};

/// What clang prints for `flags` followed by `task`, which is remembered as `step`.
pub(crate) fn run(
    store: &Store,
    toolchain: &Toolchain,
    step: &Step,
    flags: &[String],
    task: &[&str],
) -> Result<String> {
    store.text(step, || {
        let command = toolchain.command(toolchain.clang());
        let outcome = command.arg("-###").args(flags).args(task).try_run()?;
        let printed = outcome.as_ref().map_or_else(|failure| &failure.printed, |it| &it.stderr);
        // Older versions exit with success under `-###` even after an error.
        let errors =
            printed.lines().filter(|it| !it.starts_with(" \"") && it.contains(": error: "));
        let errors = Vec::from_iter(errors.map(str::to_owned));
        if !errors.is_empty() {
            let target = task.iter().find_map(|word| word.strip_prefix("--offload-arch="));
            return Err(Error::of(FlagCause::Refused { target: target.map(String::from), errors }));
        }
        Ok(outcome.map_err(|failure| Error::of(FlagCause::DriverFailed(failure)))?.stderr)
    })
}
