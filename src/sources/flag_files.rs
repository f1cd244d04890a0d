//! Reads response files, which are never given to a compiler. So their flags are checked like any
//! others, are part of each step's key, and are seen by a wrapper such as ccache.

use std::path::{Path, PathBuf};

use crate::call::Call;
use crate::error::{Error, FlagCause, IoContext, Result};
use crate::formats::arguments;
use crate::sys::paths;

/// The same words, with the content of each `@file` in its place.
pub(crate) fn without_response_files(call: Call, words: &[String]) -> Result<Vec<String>> {
    expand(call, words, &mut Vec::new())
}

/// Replaces each `@file` by the words in that file. `open` lists the files that we are inside of.
fn expand(call: Call, words: &[String], open: &mut Vec<PathBuf>) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for word in words {
        // As in clang, a word that names no file stays as it is. It may be a flag's value.
        match word.strip_prefix('@').map(Path::new).filter(|path| path.is_file()) {
            Some(path) => {
                let inner = arguments::split(&enter(call, path, open)?);
                expanded.extend(expand(call, &inner, open)?);
                open.pop();
            }
            None => expanded.push(word.clone()),
        }
    }
    Ok(expanded)
}

/// The text of a file of flags, which is added to `open` and which Cargo now watches.
pub(crate) fn enter(call: Call, path: &Path, open: &mut Vec<PathBuf>) -> Result<String> {
    call.watch(&paths::absolute(path)?);
    let real = path.canonicalize().cannot("read", path)?;
    if open.contains(&real) {
        return Err(Error::of(FlagCause::CircularFile(path.to_owned())));
    }
    open.push(real);
    Ok(arguments::decode(&paths::read(path)?))
}
