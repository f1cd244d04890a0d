//! A library's own cache in `OUT_DIR`, which holds exactly what its last build used.
//!
//! A stored file is a *blob*, named by a hash. It enters the store by renaming and is recorded
//! afterwards, so an interrupted build leaves nothing that looks finished.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::entry::Content;
use super::index::{Index, Outcome};
use super::shared::{self, Caches};
use super::step::{Reach, Step};
use crate::error::{Error, FormatCause, IoContext, Result};
use crate::formats::digest::Digest;
use crate::sys::{draft, lock, os};

pub(crate) struct Store {
    blobs: PathBuf,
    /// This build's temporary files. If it is killed, the next build removes them.
    scratch: TempDir,
    /// Blobs that are on disk.
    present: Mutex<HashSet<Digest>>,
    /// Blobs that this build made or used.
    live: Mutex<HashSet<Digest>>,
    index: Mutex<Index>,
    caches: Caches,
    _lock: File,
}

impl Store {
    pub fn open(folder: &Path, caches: Caches) -> Result<Self> {
        let (blobs, scratch) = (folder.join("blobs"), folder.join("scratch"));
        fs::create_dir_all(&blobs).cannot("create", &blobs)?;
        // A script can outlive a killed Cargo, and so meet the next build here.
        let guard = os::open_locked(&folder.join("lock"))?;
        fs::remove_dir_all(&scratch).ok();
        fs::create_dir_all(&scratch).cannot("create", &scratch)?;
        let scratch = draft::folder_in(&scratch).cannot("create", &scratch)?;
        let names = fs::read_dir(&blobs).cannot("read", &blobs)?.flatten();
        let present = names.filter_map(|entry| Digest::parse(entry.file_name().to_str()?));
        Ok(Self {
            present: Mutex::new(present.collect()),
            live: Mutex::default(),
            index: Mutex::new(Index::open(&folder.join("steps"))?),
            blobs,
            scratch,
            caches,
            _lock: guard,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.blobs
    }

    pub fn path(&self, blob: Digest) -> PathBuf {
        self.blobs.join(blob.to_string())
    }

    pub fn read(&self, blob: Digest) -> Result<Vec<u8>> {
        fs::read(self.path(blob)).cannot("read", &self.path(blob))
    }

    pub fn read_text(&self, blob: Digest) -> Result<String> {
        fs::read_to_string(self.path(blob)).cannot("read", &self.path(blob))
    }

    pub fn read_json<T: DeserializeOwned>(&self, blob: Digest) -> Result<T> {
        read_json(&self.path(blob))
    }

    pub fn put(&self, bytes: impl AsRef<[u8]>) -> Result<Digest> {
        let blob = Digest::of(&bytes);
        self.create(blob, |path| fs::write(path, &bytes).cannot("write", path))?;
        Ok(blob)
    }

    pub fn put_file(&self, path: &Path) -> Result<Digest> {
        self.put(fs::read(path).cannot("read", path)?)
    }

    /// A file named after its step and not its content, which would be slow to hash.
    pub fn file(&self, step: &Step, write: impl FnOnce(&Path) -> Result<()>) -> Result<Digest> {
        let blob = step.key();
        self.create(blob, write)?;
        Ok(blob)
    }

    /// Like [`Store::file`], and remembers the inputs so that [`Store::why`] can explain a rerun.
    pub fn explained_file(
        &self,
        step: &Step,
        write: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Digest> {
        self.blob(step, || self.file(step, write))
    }

    fn create(&self, blob: Digest, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        if !lock(&self.present).contains(&blob) {
            let path = self.path(blob);
            let draft = draft::file_in(self.scratch.path(), "").cannot("write", &path)?;
            let draft = draft.into_temp_path();
            write(&draft)?;
            draft.persist(&path).map_err(|failed| failed.error).cannot("write", &path)?;
            lock(&self.present).insert(blob);
        }
        lock(&self.live).insert(blob);
        Ok(())
    }

    /// Makes a blob appear at `destination`, whole or not at all.
    pub fn publish(&self, blob: Digest, destination: &Path) -> Result<()> {
        let link = |draft: &Path| fs::hard_link(self.path(blob), draft);
        let draft = draft::names("").make_in(&self.scratch, link).cannot("write", destination)?;
        draft.persist(destination).map_err(|failed| failed.error).cannot("write", destination)
    }

    pub fn scratch(&self) -> Result<Scratch> {
        let parent = self.scratch.path();
        draft::folder_in(parent).map(Scratch).cannot("create a folder in", parent)
    }

    /// The blobs that `step` made, if it ran before.
    pub fn lookup(&self, step: &Step) -> Result<Option<Vec<Digest>>> {
        Ok(self.find(step)?.map(|outcome| outcome.digests))
    }

    pub fn record(&self, step: &Step, blobs: &[Digest]) -> Result<()> {
        self.save(step, Outcome { digests: blobs.to_vec(), are_blobs: true })
    }

    /// The blobs of `step`, from `make` if it never ran.
    pub fn blobs(
        &self,
        step: &Step,
        make: impl FnOnce() -> Result<Vec<Digest>>,
    ) -> Result<Vec<Digest>> {
        if let Some(blobs) = self.lookup(step)? {
            return Ok(blobs);
        }
        let blobs = make()?;
        self.record(step, &blobs)?;
        Ok(blobs)
    }

    pub fn blob(&self, step: &Step, make: impl FnOnce() -> Result<Digest>) -> Result<Digest> {
        Ok(self.blobs(step, || Ok(vec![make()?]))?[0])
    }

    pub fn text(&self, step: &Step, make: impl FnOnce() -> Result<String>) -> Result<String> {
        self.read_text(self.blob(step, || self.put(make()?))?)
    }

    /// A remembered hash that has no file behind it.
    pub fn value(&self, step: &Step, make: impl FnOnce() -> Result<Digest>) -> Result<Digest> {
        if let Some(outcome) = self.find(step)? {
            return Ok(outcome.digests[0]);
        }
        let value = make()?;
        self.save(step, Outcome { digests: vec![value], are_blobs: false })?;
        Ok(value)
    }

    fn find(&self, step: &Step) -> Result<Option<Outcome>> {
        let key = step.key();
        // Another crate may have replaced what lies in the target folder.
        let local = lock(&self.index).get(key).filter(|_| step.reach != Reach::TargetFolder);
        if let Some(outcome) = local {
            if outcome.blobs().iter().all(|blob| lock(&self.present).contains(blob)) {
                lock(&self.live).extend(outcome.blobs());
                return Ok(Some(outcome));
            }
        }
        let Some(cache) = self.caches.for_reach(step.reach) else { return Ok(None) };
        let Some((outcome, contents)) = cache.get(key) else { return Ok(None) };
        for (&blob, content) in outcome.blobs().iter().zip(contents) {
            if let Content::Inline(bytes) = content {
                self.create(blob, |path| fs::write(path, &bytes).cannot("write", path))?;
                continue;
            }
            let Some(file) = cache.large_blob(blob) else { return Ok(None) };
            // Another build may prune the file at any moment.
            if self.create(blob, |path| link_or_copy(&file, path).cannot("write", path)).is_err() {
                return Ok(None);
            }
        }
        lock(&self.index).insert(step, outcome.clone())?;
        Ok(Some(outcome))
    }

    fn save(&self, step: &Step, outcome: Outcome) -> Result<()> {
        if let Some(cache) = self.caches.for_reach(step.reach) {
            let files: Vec<_> = outcome.blobs().iter().map(|&blob| self.path(blob)).collect();
            cache.put(step.key(), &outcome, &files);
        }
        lock(&self.index).insert(step, outcome)
    }

    /// The folder of the files that [`Store::keep_in_place`] keeps.
    pub fn in_place_folder(&self) -> &Path {
        &self.caches.nearby.folder
    }

    /// Keeps a file at a path that all crates of this build can use, for a tool that writes the
    /// paths of its inputs into its output. It can be pruned at any time.
    pub fn keep_in_place(&self, file: &Path, name: Digest, extension: &str) -> Option<PathBuf> {
        let path = self.caches.nearby.path(name, extension);
        self.caches.nearby.link(file, &path).ok().map(|()| path)
    }

    pub fn in_place_path(&self, name: Digest, extension: &str) -> PathBuf {
        self.caches.nearby.path(name, extension)
    }

    /// The path of such a file, if it is still there.
    pub fn kept_in_place(&self, name: Digest, extension: &str) -> Option<PathBuf> {
        let path = self.caches.nearby.path(name, extension);
        shared::mark_used(&path);
        path.is_file().then_some(path)
    }

    /// The name of the first input that differs from the last run of the same step.
    pub fn changed_input(&self, step: &Step) -> Option<&'static str> {
        lock(&self.index).changed_input(step)
    }

    /// Why `step` has to run.
    pub fn why(&self, step: &Step) -> String {
        match self.changed_input(step) {
            Some(name) => format!("{name} changed"),
            None => "not built before".to_owned(),
        }
    }

    /// Drops all that this build did not use. Gives a warning if the shared cache failed.
    pub fn finish(&self) -> Result<Option<String>> {
        lock(&self.index).compact(self.scratch.path())?;
        for &blob in lock(&self.present).difference(&lock(&self.live)) {
            fs::remove_file(self.path(blob)).ok();
        }
        Ok(self.caches.finish())
    }
}

fn link_or_copy(file: &Path, draft: &Path) -> std::io::Result<()> {
    fs::remove_file(draft)?;
    fs::hard_link(file, draft).or_else(|_| fs::copy(file, draft).map(drop))
}

/// Reads a blob of this store or of a dependency's.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let value = fs::read_to_string(path).ok().and_then(|text| serde_json::from_str(&text).ok());
    value.ok_or_else(|| Error::of(FormatCause::DamagedRecord { path: path.into() }))
}

/// A folder for one step's temporary files, which is removed when the value is dropped.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.join(name);
        fs::write(&path, bytes).cannot("write", &path)?;
        Ok(path)
    }
}

impl std::ops::Deref for Scratch {
    type Target = Path;

    fn deref(&self) -> &Path {
        self.0.path()
    }
}
