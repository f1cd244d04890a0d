//! Has Cargo notice when a symbolic link on the way to an input is pointed elsewhere.
//!
//! For a watched file, Cargo looks only at the time of the link's target, which may be old. It looks
//! at a link's own time only while it searches a folder. So we have it search the folder that a link
//! leads to, or for a link to a file, the folder in which the link lies.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::package::{Package, TARGET_FOLDER_MARK};
use crate::sys::paths;

/// Cargo searches a watched folder in every build, which takes too long with more entries than this.
const MOST_ENTRIES: usize = 20_000;

/// The folders to watch beside `inputs`.
pub(crate) fn folders_to_watch(package: &Package, inputs: Vec<PathBuf>) -> Vec<PathBuf> {
    let (mut pending, mut seen, mut folders) = (inputs, HashSet::new(), Vec::new());
    while let Some(input) = pending.pop() {
        // The system's packages own these links, and most headers lie there.
        let text = input.as_os_str().as_encoded_bytes();
        if text.starts_with(b"/usr/") && !text.starts_with(b"/usr/local/") {
            continue;
        }
        for path in input.ancestors().take_while(|it| seen.insert(it.as_os_str().to_owned())) {
            let (Ok(target), Some(parent)) = (fs::read_link(path), path.parent()) else { continue };
            // A loop of links leads nowhere, and this search would not end either.
            if !path.exists() {
                continue;
            }
            pending.push(parent.join(target));
            let folder = if path.is_dir() { path } else { parent };
            if !is_installation(path) && !folders.iter().any(|it| it == folder) {
                folders.push(folder.to_owned());
            }
        }
    }
    folders.retain(|folder| !package.generates(folder) && can_be_watched(package, folder));
    folders
}

/// A link such as `/lib` or `/opt/rocm`, whose folder is known to be too large without counting.
fn is_installation(link: &Path) -> bool {
    let is_in = |folder: &str| link.parent() == Some(Path::new(folder));
    let is_toolkit = ["rocm", "cuda"].iter().any(|name| paths::file_name(link).starts_with(name));
    is_in("/") || is_toolkit && ["/opt", "/usr/local", "/etc/alternatives"].into_iter().any(is_in)
}

/// Whether Cargo can watch `folder`. A large one would slow every build, and one that holds a
/// build's output would run the script every time.
fn can_be_watched(package: &Package, folder: &Path) -> bool {
    let (mut pending, mut entries) = (vec![folder.to_owned()], 0);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            entries += 1;
            if entries > MOST_ENTRIES || entry.file_name() == TARGET_FOLDER_MARK {
                return false;
            }
            pending.extend(entry.file_type().is_ok_and(|it| it.is_dir()).then(|| entry.path()));
        }
    }
    !package.writes_below(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_systems_and_the_toolkits_links_go_unwatched() {
        for link in ["/lib", "/opt/rocm", "/usr/local/cuda-13"] {
            assert!(is_installation(Path::new(link)), "{link}");
        }
        for link in ["/opt/sdk", "/usr/local/sdk", "/home/me/cuda"] {
            assert!(!is_installation(Path::new(link)), "{link}");
        }
    }
}
