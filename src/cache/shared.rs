//! Caches that several libraries and concurrent builds share.
//!
//! Every file is `v1/<first two digits of a hash>/<the hash>`. Without an extension it is the
//! [`entry`] of the step with that key. With one it is a large blob, or a file that clang reads in
//! place. Any file may be removed at any time.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use super::blob::is_intact;
use super::entry::{self, Content};
use super::index::Outcome;
use super::step::Reach;
use super::target;
use crate::error::{Error, IoContext, Result, SettingCause};
use crate::formats::digest::Digest;
use crate::settings::env::Env;
use crate::sys::{draft, os, paths};

pub(crate) const DEFAULT_LIMIT: u64 = 5 << 30;
/// The cache in the target folder gets a smaller limit, because every project and profile has one.
const DEFAULT_LIMIT_IN_TARGET: u64 = 2 << 30;
/// From this size on, a blob is hard-linked instead of copied.
const LARGE_BLOB: u64 = 256 << 10;
const BLOB_EXTENSION: &str = "blob";

/// The caches behind a library's store.
pub(crate) struct Caches {
    /// In the target folder. Outside a build script it is in the output folder instead.
    pub(super) nearby: SharedCache,
    is_in_target: bool,
    /// In `HIP_BUILD_CACHE_DIR`.
    chosen: Option<SharedCache>,
}

impl Caches {
    pub fn new(env: &Env, in_build_script: bool, work_dir: &Path) -> Result<Self> {
        let common = in_build_script.then(target::common_folder).flatten();
        let is_in_target = common.is_some();
        let folder = common.unwrap_or_else(|| work_dir.join("cache"));
        let limit = size_limit(env)?.unwrap_or(DEFAULT_LIMIT_IN_TARGET);
        let name = "the cache in the target folder";
        let nearby = SharedCache { name, ..SharedCache::new(&folder, limit) };
        Ok(Self { nearby, is_in_target, chosen: SharedCache::from_env(env)? })
    }

    pub(super) fn for_reach(&self, reach: Reach) -> Option<&SharedCache> {
        match reach {
            Reach::Library => None,
            Reach::TargetFolder => Some(&self.nearby),
            Reach::Anywhere => self.chosen.as_ref().or(self.is_in_target.then_some(&self.nearby)),
        }
    }

    /// Enforces the size limits, and gives a warning if a cache could not be written.
    pub(super) fn finish(&self) -> Option<String> {
        self.chosen.as_ref().and_then(SharedCache::finish).or(self.nearby.finish())
    }
}

fn size_limit(env: &Env) -> Result<Option<u64>> {
    let Some(value) = env.get("HIP_BUILD_CACHE_SIZE") else { return Ok(None) };
    let size = parse_size(value).map(Some);
    size.ok_or_else(|| Error::of(SettingCause::BadCacheSize { value: value.into() }))
}

pub struct SharedCache {
    /// What a warning calls it.
    name: &'static str,
    pub(super) folder: PathBuf,
    pub limit: u64,
    written: AtomicU64,
    failure: OnceLock<Error>,
}

/// One file of the cache.
pub struct Entry {
    pub last_used: SystemTime,
    pub size: u64,
    pub path: PathBuf,
}

impl SharedCache {
    /// The cache in `HIP_BUILD_CACHE_DIR`.
    pub fn from_env(env: &Env) -> Result<Option<Self>> {
        let Some(folder) = env.path("HIP_BUILD_CACHE_DIR") else { return Ok(None) };
        if !folder.is_absolute() {
            return Err(Error::of(SettingCause::RelativeCacheFolder { folder }));
        }
        Ok(Some(Self::new(&folder, size_limit(env)?.unwrap_or(DEFAULT_LIMIT))))
    }

    pub fn new(folder: &Path, limit: u64) -> Self {
        Self {
            name: "HIP_BUILD_CACHE_DIR",
            folder: folder.join("v1"),
            limit,
            written: AtomicU64::new(0),
            failure: OnceLock::new(),
        }
    }

    pub(super) fn path(&self, hash: Digest, extension: &str) -> PathBuf {
        let name = hash.to_string();
        self.folder.join(&name[..2]).join(name).with_extension(extension)
    }

    pub(super) fn get(&self, key: Digest) -> Option<(Outcome, Vec<Content>)> {
        let path = self.path(key, "");
        let entry = entry::decode(key, &fs::read(&path).ok()?)?;
        mark_used(&path);
        Some(entry)
    }

    /// The file of a blob that is kept apart from its entry, if it is there and undamaged.
    pub(super) fn large_blob(&self, blob: Digest) -> Option<PathBuf> {
        let path = self.path(blob, BLOB_EXTENSION);
        mark_used(&path);
        is_intact(blob, &path).then_some(path)
    }

    /// `files` hold the outcome's blobs. A cache that cannot be written slows later builds but fails
    /// none.
    pub(super) fn put(&self, key: Digest, outcome: &Outcome, files: &[PathBuf]) {
        let content = |(&blob, file): (&Digest, &PathBuf)| -> io::Result<Content> {
            let is_large = fs::metadata(file)?.len() >= LARGE_BLOB;
            // A link fails if the cache is on another disk.
            if is_large && self.link(file, &self.path(blob, BLOB_EXTENSION)).is_ok() {
                return Ok(Content::Apart);
            }
            fs::read(file).map(Content::Inline)
        };
        let path = self.path(key, "");
        let write = || -> io::Result<()> {
            let contents = outcome.blobs().iter().zip(files).map(content);
            let bytes = entry::encode(key, outcome, &contents.collect::<io::Result<Vec<_>>>()?);
            let (shard, prefix) = prepare_draft(&path)?;
            draft::finish(draft::file_in(shard, &prefix)?, &bytes, &path)?;
            self.written.fetch_add(bytes.len() as u64, Ordering::Relaxed);
            Ok(())
        };
        if let Err(error) = write().cannot("write", &path) {
            self.failure.set(error).ok();
        }
    }

    /// Gives `file` the second name `path`, which came from [`SharedCache::path`].
    pub(super) fn link(&self, file: &Path, path: &Path) -> io::Result<()> {
        let (shard, prefix) = prepare_draft(path)?;
        let draft = draft::names(&prefix).make_in(shard, |draft| fs::hard_link(file, draft))?;
        // If both are one file already, renaming does nothing, and dropping the draft removes it.
        fs::rename(draft.path(), path)?;
        mark_used(path);
        self.written.fetch_add(fs::metadata(file)?.len(), Ordering::Relaxed);
        Ok(())
    }

    fn finish(&self) -> Option<String> {
        let failure = self.failure.get().cloned().or(self.account().err())?;
        Some(format!("hip-build: {} was not updated: {failure}", self.name))
    }

    /// Keeps a running total, so that the folder is walked only when it may be full.
    fn account(&self) -> Result<()> {
        let written = self.written.load(Ordering::Relaxed);
        if written == 0 {
            return Ok(());
        }
        let path = self.folder.join("size");
        let mut file = os::open_locked(&path)?;
        let before = io::read_to_string(&file).ok().and_then(|text| text.parse::<u64>().ok());
        let total = match before.map(|before| before.saturating_add(written)) {
            Some(total) if total <= self.limit => total,
            // A tenth is freed, so that the next few builds need not prune again.
            _ => self.prune(self.limit / 10 * 9),
        };
        file.rewind().and_then(|()| write!(file, "{total:020}")).cannot("write", &path)
    }

    /// The files that the cache made, and no others.
    pub fn entries(&self) -> Vec<Entry> {
        let files =
            paths::entries(&self.folder).into_iter().flat_map(|shard| paths::entries(&shard));
        let entry = |path: PathBuf| {
            Digest::parse(path.file_stem()?.to_str()?)?;
            let metadata = fs::symlink_metadata(&path).ok()?;
            Some(Entry { last_used: metadata.modified().ok()?, size: metadata.len(), path })
        };
        files.filter_map(entry).collect()
    }

    /// Removes the entries used longest ago until `size` bytes hold the rest, and gives their size.
    pub fn prune(&self, size: u64) -> u64 {
        let mut entries = self.entries();
        entries.sort_by_key(|entry| entry.last_used);
        let mut total: u64 = entries.iter().map(|entry| entry.size).sum();
        for entry in entries {
            if total > size && fs::remove_file(&entry.path).is_ok() {
                total -= entry.size;
            }
        }
        total
    }
}

/// Sets the modification time, by which pruning finds the entries that were used longest ago.
pub(super) fn mark_used(path: &Path) {
    File::open(path).and_then(|file| file.set_modified(SystemTime::now())).ok();
}

/// Creates the folder of `path`, and gives it with the prefix for a draft's name. A draft is named
/// like an entry, so that pruning removes one that a killed build left.
fn prepare_draft(path: &Path) -> io::Result<(&Path, String)> {
    let shard = path.parent().unwrap_or(path);
    fs::create_dir_all(shard)?;
    Ok((shard, format!("{}.", path.file_stem().unwrap_or_default().to_string_lossy())))
}

/// Reads `1048576`, `500M`, `1.5 GiB` or `5gb`. Units are powers of 1024.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim_matches(['"', '\'', ' ']).to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.trim_end_matches("ib").trim_end_matches('b');
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit)?;
    let number: f64 = number.trim().parse().ok().filter(|number| *number >= 0.0)?;
    Some((number * 1024_f64.powi(power as i32)) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_type_them() {
        for text in ["1.5G", "1.5 GiB", "1536mb", "'1610612736'"] {
            assert_eq!(parse_size(text), Some(3 << 29), "{text}");
        }
        for text in ["", "big", "-1G", "1,5G", "5X"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }

    #[test]
    fn any_size_is_read_back_in_any_unit() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (number, power) = (random.u64(..4096), random.usize(..5));
            let (gap, unit) = (" ".repeat(random.usize(..2)), ["", "k", "M", "g", "T"][power]);
            let text = format!("{number}{gap}{unit}{}", random.choice(["", "B", "b"]).unwrap());
            assert_eq!(parse_size(&text), Some(number << (10 * power)), "{text}");
        }
    }
}
