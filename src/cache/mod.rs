//! Remembers the result of every step under a hash of its inputs.
//!
//! Each library has a store of its own in `OUT_DIR`, which holds exactly what its last build
//! used. Files enter it by renaming and are recorded afterwards, so an interrupted build leaves
//! nothing that looks fresh. `HIP_BUILD_CACHE_DIR` adds a second tier behind it.

mod files;
mod index;
pub(crate) mod shared;

use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use files::{Files, Stamp};
use index::{Index, Outcome};
use serde::de::DeserializeOwned;
use shared::SharedCache;

use crate::error::{Error, IoContext, Result};
use crate::formats::digest::Digest;
use crate::sys::lock;
use crate::sys::os;
use crate::sys::paths;

/// Part of every key. Raise the number when a step gives another result for the same inputs.
const EDITION: &str = concat!(env!("CARGO_PKG_VERSION"), "/2");

/// One piece of work, described by everything that its result depends on.
#[derive(Clone)]
pub(crate) struct Step {
    /// Stays the same when inputs change, so that a rebuild can be explained.
    label: String,
    inputs: Vec<(&'static str, Digest)>,
    shared: bool,
}

impl Step {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), inputs: Vec::new(), shared: false }
    }

    /// Adds an input. `name` completes the sentence "… changed".
    pub fn input(mut self, name: &'static str, digest: Digest) -> Self {
        self.inputs.push((name, digest));
        self
    }

    /// Marks a result that is valid in any checkout and worth copying there.
    pub fn shared(mut self) -> Self {
        self.shared = true;
        self
    }

    /// Another thing to remember under the same inputs.
    pub fn aside(&self, what: &str) -> Self {
        Self { label: format!("{what} of {}", self.label), ..self.clone() }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    fn key(&self) -> Digest {
        let fixed = [EDITION.as_bytes(), self.label.as_bytes()];
        Digest::of_all(fixed.into_iter().chain(self.inputs.iter().map(|input| input.1.as_ref())))
    }
}

pub(crate) struct Store {
    blobs: PathBuf,
    scratch: PathBuf,
    scratch_count: AtomicUsize,
    present: Mutex<HashSet<Digest>>,
    /// Blobs that this build made or used.
    live: Mutex<HashSet<Digest>>,
    index: Mutex<Index>,
    shared: Option<SharedCache>,
    _lock: File,
}

impl Store {
    pub fn open(folder: &Path, shared: Option<SharedCache>) -> Result<Self> {
        let (blobs, scratch) = (folder.join("blobs"), folder.join("scratch"));
        fs::create_dir_all(&blobs).cannot("create", &blobs)?;
        // A script can outlive a killed Cargo, and so meet the next build here.
        let guard = lock_file(&folder.join("lock"))?;
        fs::remove_dir_all(&scratch).ok();
        // A killed build's tools can still be writing, so no path of theirs is used again.
        let scratch = scratch.join(unique_name());
        fs::create_dir_all(&scratch).cannot("create", &scratch)?;
        let names = fs::read_dir(&blobs).cannot("read", &blobs)?.flatten();
        let present = names.filter_map(|entry| Digest::parse(entry.file_name().to_str()?));
        Ok(Self {
            present: Mutex::new(present.collect()),
            live: Mutex::default(),
            index: Mutex::new(Index::open(&folder.join("steps"))?),
            blobs,
            scratch,
            scratch_count: AtomicUsize::new(0),
            shared,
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
            let (draft, path) = (self.scratch_path(), self.path(blob));
            write(&draft)?;
            fs::rename(&draft, &path).cannot("write", &path)?;
            lock(&self.present).insert(blob);
        }
        lock(&self.live).insert(blob);
        Ok(())
    }

    /// Makes a blob appear at `destination`, whole or not at all.
    pub fn publish(&self, blob: Digest, destination: &Path) -> Result<()> {
        let draft = self.scratch_path();
        fs::hard_link(self.path(blob), &draft).cannot("write", &draft)?;
        fs::rename(&draft, destination).cannot("write", destination)
    }

    fn scratch_path(&self) -> PathBuf {
        self.scratch.join(self.scratch_count.fetch_add(1, Ordering::Relaxed).to_string())
    }

    pub fn scratch(&self) -> Result<Scratch> {
        let folder = self.scratch_path();
        fs::create_dir(&folder).cannot("create", &folder)?;
        Ok(Scratch(folder))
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
        let local = lock(&self.index).get(key);
        if let Some(outcome) = local {
            if outcome.blobs().iter().all(|blob| lock(&self.present).contains(blob)) {
                lock(&self.live).extend(outcome.blobs());
                return Ok(Some(outcome));
            }
        }
        let Some(shared) = self.shared.as_ref().filter(|_| step.shared) else { return Ok(None) };
        let Some((outcome, contents)) = shared.get(key) else { return Ok(None) };
        for (&blob, bytes) in outcome.blobs().iter().zip(contents) {
            self.create(blob, |path| fs::write(path, &bytes).cannot("write", path))?;
        }
        lock(&self.index).insert(step, outcome.clone())?;
        Ok(Some(outcome))
    }

    fn save(&self, step: &Step, outcome: Outcome) -> Result<()> {
        if let Some(shared) = self.shared.as_ref().filter(|_| step.shared) {
            let contents = outcome.blobs().iter().map(|&blob| self.read(blob));
            shared.put(step.key(), &outcome, &contents.collect::<Result<Vec<_>>>()?);
        }
        lock(&self.index).insert(step, outcome)
    }

    /// Why `step` has to run.
    pub fn why(&self, step: &Step) -> String {
        match lock(&self.index).changed_input(step) {
            Some(name) => format!("{name} changed"),
            None => "not built before".to_owned(),
        }
    }

    /// Drops all that this build did not use. Gives a warning if the shared cache failed.
    pub fn finish(&self) -> Result<Option<String>> {
        lock(&self.index).compact()?;
        for &blob in lock(&self.present).difference(&lock(&self.live)) {
            fs::remove_file(self.path(blob)).ok();
        }
        for leftover in paths::entries(&self.scratch) {
            fs::remove_file(leftover).ok();
        }
        Ok(self.shared.as_ref().and_then(SharedCache::finish))
    }
}

/// Reads a blob of this store or of a dependency's.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let value = fs::read_to_string(path).ok().and_then(|text| serde_json::from_str(&text).ok());
    value.ok_or_else(|| {
        Error::input(format!("{} is missing or damaged", path.display()))
            .help("run `cargo clean` and build again")
    })
}

/// A folder for one step's temporary files.
pub(crate) struct Scratch(PathBuf);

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
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).ok();
    }
}

/// A name that no other process picks, even one with the same id in another container.
fn unique_name() -> String {
    RandomState::new().hash_one(std::process::id()).to_string()
}

/// Opens a file and waits until no other process holds it. Closing it lets go.
fn lock_file(path: &Path) -> Result<File> {
    let options = File::options().read(true).write(true).create(true).truncate(false).clone();
    let file = options.open(path).cannot("open", path)?;
    os::lock(&file);
    Ok(file)
}
