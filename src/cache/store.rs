//! A library's own cache in `OUT_DIR`, which holds exactly what its last build used.
//!
//! A stored file is a *blob*, named by a hash. It enters the store by renaming and is recorded
//! afterwards, so an interrupted build leaves nothing that looks finished.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::{TempDir, TempPath};

use super::blob;
use super::entry::Content;
use super::index::{Index, Outcome};
use super::made::Blobs;
use super::outputs::Outputs;
use super::shared::{self, Caches};
use super::step::{Input, Reach, Step};
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::sys::{draft, lock, os, paths};

pub(crate) struct Store {
    pub(super) blobs: PathBuf,
    /// This build's temporary files. If it is killed, the next build removes them.
    scratch: TempDir,
    /// Blobs that are on disk.
    pub(super) present: Mutex<HashSet<Digest>>,
    /// Blobs that this build made or used.
    live: Mutex<HashSet<Digest>>,
    /// Blobs that this build wrote or checked.
    pub(super) intact: Mutex<HashSet<Digest>>,
    /// The files that failed their check, in this store or in another library's.
    pub(super) damaged: Mutex<BTreeSet<PathBuf>>,
    outputs: Mutex<Outputs>,
    /// What [`Store::publish_on_success`] holds back.
    pub(super) waiting: Mutex<Vec<(Digest, PathBuf)>>,
    index: Mutex<Index>,
    caches: Caches,
    _lock: File,
}

impl Store {
    pub fn open(folder: &Path, out_dir: &Path, caches: Caches) -> Result<Self> {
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
            intact: Mutex::default(),
            damaged: Mutex::default(),
            outputs: Mutex::new(Outputs::of(folder, out_dir)),
            waiting: Mutex::default(),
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

    pub(super) fn place(&self, blob: Digest) -> PathBuf {
        self.blobs.join(blob.to_string())
    }

    pub fn put(&self, bytes: impl AsRef<[u8]>) -> Result<Digest> {
        let blob = blob::name_of(bytes.as_ref());
        self.create(blob, |path| fs::write(path, &bytes).cannot("write", path))?;
        Ok(blob)
    }

    pub fn put_file(&self, path: &Path) -> Result<Digest> {
        self.put(paths::read(path)?)
    }

    /// The file that `write` makes, unless `step` ran before. It is named after the step and not
    /// after its content, which would be slow to hash.
    pub fn file(&self, step: &Step, write: impl FnOnce(&Path) -> Result<()>) -> Result<Digest> {
        self.remember(step, || {
            let draft = self.draft(write)?;
            let blob = blob::name_of_file(step.key(), &draft).cannot("read", &draft)?;
            self.admit(blob, draft).map(|()| blob)
        })
    }

    fn create(&self, blob: Digest, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let is_present = lock(&self.present).contains(&blob);
        if !is_present || !self.is_intact(blob) {
            return self.admit(blob, self.draft(write)?);
        }
        lock(&self.live).insert(blob);
        Ok(())
    }

    fn draft(&self, write: impl FnOnce(&Path) -> Result<()>) -> Result<TempPath> {
        let draft = draft::file_in(self.scratch.path(), "").cannot("write to", &self.blobs)?;
        let draft = draft.into_temp_path();
        write(&draft).map(|()| draft)
    }

    fn admit(&self, blob: Digest, draft: TempPath) -> Result<()> {
        let path = self.place(blob);
        draft.persist(&path).map_err(|failed| failed.error).cannot("write", &path)?;
        [&self.present, &self.intact, &self.live].iter().for_each(|set| _ = lock(set).insert(blob));
        Ok(())
    }

    /// Makes a blob appear at `destination`, whole or not at all. It stays there until a build
    /// succeeds without publishing it.
    pub fn publish(&self, blob: Digest, destination: &Path) -> Result<()> {
        let file = self.path(blob);
        self.refuse_after_damage()?;
        lock(&self.outputs).add(blob, destination)?;
        let link = |draft: &Path| fs::hard_link(&file, draft);
        let draft = draft::names("").make_in(&self.scratch, link).cannot("write", destination)?;
        draft.persist(destination).map_err(|failed| failed.error).cannot("write", destination)
    }

    /// Like [`Store::publish`], for a file that the last good program may still need.
    pub fn publish_on_success(&self, blob: Digest, destination: &Path) {
        lock(&self.waiting).push((blob, destination.to_owned()));
    }

    /// Publishes what was held back, and removes the outputs that only earlier builds made. Gives
    /// those of this build.
    pub fn complete_outputs(&self) -> Result<Vec<PathBuf>> {
        let waiting = std::mem::take(&mut *lock(&self.waiting));
        waiting.iter().try_for_each(|(blob, destination)| self.publish(*blob, destination))?;
        self.refuse_after_damage()?;
        let outputs = lock(&self.outputs);
        outputs.remove_old(|_| false).map(|()| outputs.current())
    }

    /// A folder for tools' temporary files, which is removed when the build ends.
    pub fn temporary_folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn scratch(&self) -> Result<Scratch> {
        let parent = self.temporary_folder();
        draft::folder_in(parent).map(Scratch).cannot("create a folder in", parent)
    }

    /// What `step` made, if it ran before.
    pub fn lookup<T: Blobs>(&self, step: &Step) -> Result<Option<T>> {
        let Some(outcome) = self.find(step)? else { return Ok(None) };
        Ok(T::read(&mut &outcome.digests[..]))
    }

    pub fn record(&self, step: &Step, made: &impl Blobs) -> Result<()> {
        let mut digests = Vec::new();
        made.write(&mut digests);
        self.save(step, Outcome { digests, are_blobs: true })
    }

    /// What `step` made, from `make` if it never ran.
    pub fn remember<T: Blobs>(&self, step: &Step, make: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(made) = self.lookup(step)? {
            return Ok(made);
        }
        let made = make()?;
        self.record(step, &made)?;
        Ok(made)
    }

    pub fn text(&self, step: &Step, make: impl FnOnce() -> Result<String>) -> Result<String> {
        self.read_text(self.remember(step, || self.put(make()?))?)
    }

    /// A remembered hash that has no file behind it.
    pub fn value(&self, step: &Step, make: impl FnOnce() -> Result<Digest>) -> Result<Digest> {
        if let Some(value) = self.lookup(step)? {
            return Ok(value);
        }
        let value = make()?;
        self.save(step, Outcome { digests: vec![value], are_blobs: false })?;
        Ok(value)
    }

    /// A remembered answer of yes or no.
    pub fn holds(&self, step: &Step, test: impl FnOnce() -> Result<bool>) -> Result<bool> {
        let as_digest = |answer| Digest::of([u8::from(answer)]);
        Ok(self.value(step, || test().map(as_digest))? == as_digest(true))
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
        self.refuse_after_damage()?;
        if let Some(cache) = self.caches.for_reach(step.reach) {
            // A damaged blob would make the entry a miss.
            let files: Vec<_> = outcome.blobs().iter().map(|&blob| self.place(blob)).collect();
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

    /// The first input that differs from the last run of the same step.
    pub fn changed_input(&self, step: &Step) -> Option<Input> {
        lock(&self.index).changed_input(step)
    }

    /// Why `step` has to run.
    pub fn why(&self, step: &Step) -> String {
        match self.changed_input(step) {
            Some(input) => format!("{} changed", input.name()),
            None => "not built before".to_owned(),
        }
    }

    /// Drops all that this build did not use. Gives a warning if the shared cache failed.
    pub fn finish(&self) -> Result<Option<String>> {
        lock(&self.index).compact(self.scratch.path())?;
        for &blob in lock(&self.present).difference(&lock(&self.live)) {
            fs::remove_file(self.place(blob)).ok();
        }
        Ok(self.caches.finish())
    }
}

fn link_or_copy(file: &Path, draft: &Path) -> std::io::Result<()> {
    fs::remove_file(draft)?;
    fs::hard_link(file, draft).or_else(|_| fs::copy(file, draft).map(drop))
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
