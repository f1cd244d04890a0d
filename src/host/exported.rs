//! Lets a shared library export the `extern "C"` functions of our host objects.
//!
//! rustc gives the linker a version script that hides every name but those of Rust's own functions,
//! and GNU ld takes no second script beside it. A script does not apply to a name that states its
//! version itself, and `name@` states that it has none. So each function gets that second name.

use super::code::HostCode;
use crate::cache::Task;
use crate::error::Result;
use crate::formats::elf::Editor;
use crate::runner::Runner;

pub(crate) fn export_c_functions(runner: &Runner, host: &mut HostCode) -> Result<()> {
    for object in &mut host.objects {
        let step = runner.step(Task::ExportFunctions, &[&object.shown]);
        let (store, original) = (runner.store, object.blob);
        object.blob = store.remember(&step.input("its host code", original), || {
            let bytes = store.read(original)?;
            let Some(mut editor) = Editor::parse(&bytes) else { return Ok(original) };
            editor.alias_c_functions("@");
            store.put(editor.finish())
        })?;
    }
    Ok(())
}
