//! Decides what the compiler's output calls the source files.
//!
//! Two wishes conflict. Output that does not name the checkout's folder is reproducible and can be
//! shared through a cache, but a debugger finds a source only by its real path. `__FILE__` is always
//! `<package>/hip/fill.hip`; the rest depends on the [`Naming`].

use crate::cache::{Step, Task};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::host;
use crate::runner::Runner;
use crate::sys::paths::Roots;

/// Asks for debug information that [`localize`] can correct: from DWARF 5 on, all paths are in tables
/// of strings. `--debug` means `-g`. No flag of a user's reaches clang in this spelling.
pub(crate) const CORRECTABLE_DEBUG: [&str; 2] = ["--debug", "-fdebug-default-version=5"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Naming {
    /// By their package's name and their path in it, as in `__FILE__`.
    Portable,
    /// By a placeholder for each folder, which [`localize`] replaces after the cache.
    Placeholders,
    /// By their real paths, so the output is of use only in this checkout.
    Real,
}

impl Naming {
    /// The flags that make clang name files this way. Of two maps that match, the later wins.
    pub fn flags(self, roots: &Roots) -> Vec<String> {
        let mut flags = Vec::new();
        for root in roots.iter().rev() {
            flags.push(root.prefix_map(if self == Self::Portable { "file" } else { "macro" }));
            if self == Self::Placeholders {
                flags.push(format!("-fdebug-prefix-map={}={}", root.folder, root.placeholder()));
            }
        }
        // A debugger puts this folder before each relative path, which has the package's name already.
        flags.extend((self == Self::Portable).then(|| "-fdebug-compilation-dir=.".to_owned()));
        flags
    }
}

/// A host object in whose debug information the placeholders are this checkout's folders.
pub(crate) fn localize(runner: &Runner, object: Digest) -> Result<Digest> {
    let folders: Vec<_> = runner.roots.iter().map(|it| (it.placeholder(), &it.folder)).collect();
    let step = Step::new(Task::CorrectDebugPaths, &[])
        .input("a folder", Digest::of_all(folders.iter().map(|(_, folder)| folder)));
    host::code::edit(runner, step, object, |editor| {
        for (placeholder, folder) in &folders {
            editor.replace_debug_prefix(placeholder, folder);
        }
    })
}
