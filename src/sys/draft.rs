//! Temporary files and folders. A file is written as a *draft* and then renamed to its real name,
//! so that nobody ever sees half of it.

use std::io::{self, Write};
use std::path::Path;

use tempfile::{Builder, NamedTempFile, TempDir};

/// The tools of a killed build can go on writing for a moment, into paths that no longer exist.
/// With this many random characters, no later build picks one of those paths again.
const RANDOM_CHARACTERS: usize = 12;

/// Makes names that begin with `prefix`.
pub(crate) fn names(prefix: &str) -> Builder<'_, 'static> {
    let mut builder = Builder::new();
    builder.prefix(prefix).rand_bytes(RANDOM_CHARACTERS);
    builder
}

/// A new folder inside `parent`, which is removed when the value is dropped.
pub(crate) fn folder_in(parent: &Path) -> io::Result<TempDir> {
    names("").tempdir_in(parent)
}

/// A new, empty file. It gets the mode of any other new file, which the user's umask decides:
/// `tempfile` would make it private, and other users of a shared cache could not read it.
pub(crate) fn file_in(folder: &Path, prefix: &str) -> io::Result<NamedTempFile> {
    names(prefix).make_in(folder, |path| std::fs::File::create_new(path))
}

/// Fills `draft`, and then gives it the name `destination`.
pub(crate) fn finish(mut draft: NamedTempFile, bytes: &[u8], destination: &Path) -> io::Result<()> {
    draft.as_file_mut().write_all(bytes)?;
    draft.persist(destination)?;
    Ok(())
}
