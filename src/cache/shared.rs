//! The cache in `HIP_BUILD_CACHE_DIR`, shared by profiles, checkouts and concurrent builds.
//!
//! A step is one file, `v1/<first two digits of its key>/<key>`: a line with its outcome, a line
//! with the sizes of its blobs, a line with a hash of the key and those two, then the blobs.
//! Whatever fails its hash is a miss.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use super::index::Outcome;
use crate::error::{Error, IoContext, Result, SettingCause};
use crate::formats::digest::Digest;
use crate::settings::env::Env;
use crate::sys::{draft, os, paths};

pub(crate) const DEFAULT_LIMIT: u64 = 5 << 30;

pub(crate) struct SharedCache {
    folder: PathBuf,
    pub limit: u64,
    written: AtomicU64,
    failure: OnceLock<Error>,
}

/// One file of the cache.
pub(crate) struct Entry {
    pub last_used: SystemTime,
    pub size: u64,
    pub path: PathBuf,
}

impl SharedCache {
    pub fn from_env(env: &Env) -> Result<Option<Self>> {
        let Some(folder) = env.path("HIP_BUILD_CACHE_DIR") else { return Ok(None) };
        if !folder.is_absolute() {
            return Err(Error::of(SettingCause::RelativeCacheFolder { folder }));
        }
        let limit = env.get("HIP_BUILD_CACHE_SIZE").map(|value| {
            parse_size(value)
                .ok_or_else(|| Error::of(SettingCause::BadCacheSize { value: value.into() }))
        });
        Ok(Some(Self::new(&folder, limit.transpose()?.unwrap_or(DEFAULT_LIMIT))))
    }

    pub fn new(folder: &Path, limit: u64) -> Self {
        Self {
            folder: folder.join("v1"),
            limit,
            written: AtomicU64::new(0),
            failure: OnceLock::new(),
        }
    }

    fn path(&self, key: Digest) -> PathBuf {
        let name = key.to_string();
        self.folder.join(&name[..2]).join(name)
    }

    pub(super) fn get(&self, key: Digest) -> Option<(Outcome, Vec<Vec<u8>>)> {
        let path = self.path(key);
        let entry = decode(key, &fs::read(&path).ok()?)?;
        File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Some(entry)
    }

    /// A cache that cannot be written slows later builds but fails none.
    pub(super) fn put(&self, key: Digest, outcome: &Outcome, contents: &[Vec<u8>]) {
        let (path, bytes) = (self.path(key), encode(key, outcome, contents));
        let write = || -> io::Result<()> {
            let shard = path.parent().unwrap_or(&self.folder);
            fs::create_dir_all(shard)?;
            // A draft is named like an entry, so that pruning removes one that a killed build left.
            draft::finish(draft::file_in(shard, &format!("{key}."))?, &bytes, &path)
        };
        match write().cannot("write", &path) {
            Ok(()) => drop(self.written.fetch_add(bytes.len() as u64, Ordering::Relaxed)),
            Err(error) => drop(self.failure.set(error)),
        }
    }

    /// Enforces the size limit, and gives a warning if anything failed.
    pub(super) fn finish(&self) -> Option<String> {
        let failure = self.failure.get().cloned().or(self.account().err())?;
        Some(format!("hip-build: HIP_BUILD_CACHE_DIR was not updated: {failure}"))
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

/// Reads `1048576`, `500M`, `1.5 GiB` or `5gb`. Units are powers of 1024.
pub(crate) fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim_matches(['"', '\'', ' ']).to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.trim_end_matches("ib").trim_end_matches('b');
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit)?;
    let number: f64 = number.trim().parse().ok().filter(|number| *number >= 0.0)?;
    Some((number * 1024_f64.powi(power as i32)) as u64)
}

fn checksum(key: Digest, outcome: &str, sizes: &str) -> String {
    Digest::of_all([key.as_ref(), outcome.as_bytes(), sizes.as_bytes()]).to_string()
}

fn encode(key: Digest, outcome: &Outcome, contents: &[Vec<u8>]) -> Vec<u8> {
    let sizes: Vec<_> = contents.iter().map(|bytes| bytes.len().to_string()).collect();
    let (outcome, sizes) = (outcome.to_line(), sizes.join(" "));
    let header = format!("{outcome}\n{sizes}\n{}\n", checksum(key, &outcome, &sizes));
    [header.into_bytes(), contents.concat()].concat()
}

fn decode(key: Digest, bytes: &[u8]) -> Option<(Outcome, Vec<Vec<u8>>)> {
    let mut parts = bytes.splitn(4, |&byte| byte == b'\n');
    let mut line = || std::str::from_utf8(parts.next()?).ok();
    let (outcome, sizes, sum) = (line()?, line()?, line()?);
    let outcome = Outcome::parse(outcome).filter(|_| sum == checksum(key, outcome, sizes))?;
    let (mut rest, mut contents) = (parts.next()?, Vec::new());
    for (blob, size) in outcome.blobs().iter().zip(sizes.split(' ')) {
        let (content, after) = rest.split_at_checked(size.parse().ok()?)?;
        contents.push((Digest::of(content) == *blob).then(|| content.to_vec())?);
        rest = after;
    }
    Some((outcome, contents))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_to_an_entry_makes_it_a_miss() {
        let contents = vec![b"one\n".to_vec(), Vec::new(), b"three".to_vec()];
        let outcome =
            Outcome { digests: contents.iter().map(Digest::of).collect(), are_blobs: true };
        let key = Digest::of("key");
        let bytes = encode(key, &outcome, &contents);
        assert_eq!(decode(key, &bytes), Some((outcome, contents)));
        assert_eq!(decode(Digest::of("another key"), &bytes), None);
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1;
            assert_eq!(decode(key, &damaged), None);
            assert_eq!(decode(key, &bytes[..at]), None);
        }
    }

    #[test]
    fn an_entry_is_as_readable_to_others_as_any_new_file() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, key) = (SharedCache::new(folder.path(), DEFAULT_LIMIT), Digest::of("key"));
        cache.put(key, &Outcome { digests: vec![key], are_blobs: false }, &[]);
        let plain = File::create(folder.path().join("plain")).unwrap().metadata().unwrap();
        assert_eq!(cache.path(key).metadata().unwrap().permissions(), plain.permissions());
    }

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
