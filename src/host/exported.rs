//! Lets a shared library export the `extern "C"` functions of our host objects.
//!
//! rustc gives the linker a version script that hides every name but those of Rust's own functions,
//! and GNU ld takes no second script beside it. A script does not apply to a name that states its
//! version itself, and `name@` states that it has none. So each function gets that second name.

use super::code::{self, HostObject};
use crate::cache::Task;
use crate::error::Result;
use crate::runner::Runner;

pub(crate) fn export_c_functions(runner: &Runner, objects: &mut [HostObject]) -> Result<()> {
    for object in objects {
        let step = runner.step(Task::ExportFunctions, &[&object.shown]);
        object.blob = code::edit(runner, step, object.blob, |it| it.alias_c_functions("@"))?;
    }
    Ok(())
}
