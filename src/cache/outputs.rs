//! The list of the files that a library has put into its output folder, so that none of them
//! outlives the call that made it. Rust code would otherwise go on including an old file.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use super::blob;
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::sys::paths;

pub(crate) struct Outputs {
    /// Each line has a blob's name, and the path within `out_dir` at which it was published.
    list: PathBuf,
    out_dir: PathBuf,
    /// The lines that this build added.
    added: String,
}

impl Outputs {
    /// `store` is the folder of the library's store.
    pub fn of(store: &Path, out_dir: &Path) -> Self {
        Self { list: store.join("outputs"), out_dir: out_dir.to_owned(), added: String::new() }
    }

    /// Lists a file. Call this before writing it, so that a killed build leaves no file unlisted.
    pub(super) fn add(&mut self, blob: Digest, path: &Path) -> Result<()> {
        let Ok(within) = path.strip_prefix(&self.out_dir) else { return Ok(()) };
        let line = format!("\n{blob} {}", paths::text(within));
        self.added += &line;
        let file = File::options().append(true).create(true).open(&self.list);
        file.and_then(|mut file| file.write_all(line.as_bytes())).cannot("write", &self.list)
    }

    /// Removes the files that this build did not publish, but for those that `is_spared` accepts.
    pub fn remove_old(&self, is_spared: impl Fn(&Path) -> bool) -> Result<()> {
        let current: BTreeSet<_> = entries(&self.added).map(|(_, path)| path).collect();
        let listed = fs::read(&self.list).unwrap_or_default();
        for (name, within) in entries(&String::from_utf8_lossy(&listed)) {
            let path = self.out_dir.join(within);
            // A file with other content is no longer ours: the script or another library wrote it.
            if !current.contains(within) && !is_spared(&path) && blob::is_intact(name, &path) {
                fs::remove_file(&path).cannot("remove", &path)?;
                for folder in path.ancestors().skip(1).take_while(|it| *it != self.out_dir) {
                    fs::remove_dir(folder).ok();
                }
            }
        }
        fs::write(&self.list, &self.added).cannot("write", &self.list)
    }

    /// The files that this build has published.
    pub(super) fn current(&self) -> Vec<PathBuf> {
        entries(&self.added).map(|(_, within)| self.out_dir.join(within)).collect()
    }
}

fn entries(list: &str) -> impl Iterator<Item = (Digest, &Path)> {
    list.lines().filter_map(|line| {
        let (name, path) = line.split_once(' ')?;
        let path = Path::new(path);
        let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        Some((Digest::parse(name)?, path)).filter(|_| stays_inside)
    })
}
