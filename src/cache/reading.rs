//! Reads blobs back. Each is checked when its content is first used. After damage is found, nothing
//! more is recorded or published, and the caller removes the damaged blobs and builds again.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::blob;
use super::store::Store;
use crate::error::{Error, FormatCause, Result};
use crate::formats::digest::Digest;
use crate::sys::{lock, paths};

impl Store {
    /// The file of a blob, for a tool to read.
    pub fn path(&self, blob: Digest) -> PathBuf {
        self.path_in(&self.blobs, blob)
    }

    /// The same for a blob of any library, whose store has this [`Store::folder`].
    pub fn path_in(&self, folder: impl AsRef<Path>, blob: Digest) -> PathBuf {
        let path = folder.as_ref().join(blob.to_string());
        let is_own = folder.as_ref().as_os_str() == self.blobs.as_os_str();
        if !if is_own { self.is_intact(blob) } else { blob::is_intact(blob, &path) } {
            // Without the file, the tool fails at once. Given damaged input, it might never end.
            fs::remove_file(&path).ok();
            lock(&self.damaged).insert(path.clone());
        }
        path
    }

    pub(super) fn is_intact(&self, blob: Digest) -> bool {
        if lock(&self.intact).contains(&blob) {
            return true;
        }
        blob::is_intact(blob, &self.place(blob)).then(|| lock(&self.intact).insert(blob)).is_some()
    }

    pub(super) fn refuse_after_damage(&self) -> Result<()> {
        let path = lock(&self.damaged).first().cloned();
        path.map_or(Ok(()), |path| Err(Error::of(FormatCause::DamagedRecord { path })))
    }

    /// Gives the folders of the stores in which damage was found, after removing all their damaged
    /// blobs. A step runs again if a blob that it made is missing.
    pub fn remove_damaged(&self) -> BTreeSet<PathBuf> {
        let damaged = std::mem::take(&mut *lock(&self.damaged));
        let folders =
            BTreeSet::from_iter(damaged.iter().flat_map(|it| it.parent()).map(Into::into));
        for file in folders.iter().flat_map(|folder: &PathBuf| paths::entries(folder)) {
            let name = Digest::parse(paths::file_name(&file));
            if name.is_some_and(|name| !blob::is_intact(name, &file)) {
                fs::remove_file(file).ok();
            }
        }
        if !folders.is_empty() {
            lock(&self.present).retain(|&blob| self.place(blob).exists());
            lock(&self.intact).clear();
            lock(&self.waiting).clear();
        }
        folders
    }

    pub fn read(&self, blob: Digest) -> Result<Vec<u8>> {
        let path = self.place(blob);
        fs::read(&path).ok().filter(|content| blob::matches(blob, content)).ok_or_else(|| {
            lock(&self.damaged).insert(path.clone());
            Error::of(FormatCause::DamagedRecord { path })
        })
    }

    pub fn read_text(&self, blob: Digest) -> Result<String> {
        String::from_utf8(self.read(blob)?)
            .map_err(|_| Error::of(FormatCause::DamagedRecord { path: self.place(blob) }))
    }

    pub fn read_json<T: DeserializeOwned>(&self, blob: Digest) -> Result<T> {
        serde_json::from_str(&self.read_text(blob)?)
            .map_err(|_| Error::of(FormatCause::DamagedRecord { path: self.place(blob) }))
    }
}

/// Reads a file that [`Store::path_in`] gave.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let value = fs::read_to_string(path).ok().and_then(|text| serde_json::from_str(&text).ok());
    value.ok_or_else(|| Error::of(FormatCause::DamagedRecord { path: path.into() }))
}
