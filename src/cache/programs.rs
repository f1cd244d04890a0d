//! What a store remembers about the programs of a toolchain.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::files::Stamp;
use super::step::Step;
use super::store::Store;
use super::task::Task;
use crate::error::{Cause, IoContext, Result, ToolFailure};
use crate::formats::digest::Digest;
use crate::sys::command::Command;

/// How much of a program we hash. A compiler can be hundreds of megabytes, but the linker put a hash
/// of all of it, the build id, near its start.
const IDENTIFYING_BYTES: u64 = 16 << 10;

/// All that `command` prints. With a `store`, that is kept until the file `program` changes.
pub(crate) fn ask<C: Into<Cause>>(
    command: &Command,
    program: &Path,
    store: Option<&Store>,
    blame: impl FnOnce(ToolFailure) -> C,
) -> Result<String> {
    let run = || command.run(blame).map(|printed| printed.stdout + &printed.stderr);
    let Some(store) = store else { return run() };
    let stamp = Stamp::of(program).map(Stamp::digest).unwrap_or_default();
    let step = Step::new(Task::AskProgram, &[command]).input("the compiler", stamp);
    store.text(&step.shared_in_target_folder(), run)
}

/// A hash of `files` that is the same wherever the same packages are installed.
pub(crate) fn identity(files: &[PathBuf], description: &str, store: &Store) -> Result<Digest> {
    let stamps =
        files.iter().map(|file| Ok(Stamp::of(file)?.digest())).collect::<Result<Vec<_>>>()?;
    let step = Step::new(Task::IdentifyToolchain, &[&description]);
    store.value(&step.input("the toolchain", Digest::of_all(stamps)), || {
        let mut bytes = description.as_bytes().to_vec();
        for path in files {
            let file = File::open(path).cannot("read", path)?;
            let metadata = file.metadata().cannot("read", path)?;
            bytes.extend(format!("{} {:?}", metadata.len(), metadata.modified().ok()).bytes());
            file.take(IDENTIFYING_BYTES).read_to_end(&mut bytes).cannot("read", path)?;
        }
        Ok(Digest::of(bytes))
    })
}
