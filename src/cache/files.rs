//! Hashes of input files. A file's hash is remembered for as long as its inode, size and change time
//! stay the same. The modification time would not do, because programs can set it back.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use super::step::Step;
use super::store::Store;
use super::task::Task;
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::sys::os;
use crate::sys::{lock, paths};

/// On some file systems, two writes this close together can get the same time.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// Changes whenever a file does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp {
    inode: u64,
    size: u64,
    changed: Duration,
}

impl Stamp {
    pub fn of(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).cannot("read", path)?;
        let (inode, changed) = os::inode_and_change_time(&metadata).cannot("read", path)?;
        Ok(Self { inode, size: metadata.len(), changed })
    }

    pub fn digest(self) -> Digest {
        let numbers = [self.inode, self.size, self.changed.as_nanos() as u64];
        Digest::of_all(numbers.map(u64::to_le_bytes))
    }

    fn changed_at(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.changed
    }
}

#[derive(Clone, Copy)]
struct Seen {
    digest: Digest,
    stamp: Stamp,
    at: SystemTime,
}

/// The input files as this build first saw them.
#[derive(Default)]
pub(crate) struct Files {
    seen: Mutex<HashMap<std::ffi::OsString, Seen>>,
}

impl Files {
    pub fn digest(&self, store: &Store, path: &Path) -> Result<Digest> {
        Ok(self.see(store, path)?.digest)
    }

    /// Whether a tool that started at `start` read what [`Files::digest`] hashed.
    pub fn held_still(&self, store: &Store, paths: &[PathBuf], start: SystemTime) -> bool {
        paths.iter().all(|path| match (self.see(store, path), Stamp::of(path)) {
            (Ok(seen), Ok(now)) => {
                seen.stamp == now && (seen.at < start || now.changed_at() < start)
            }
            _ => false,
        })
    }

    fn see(&self, store: &Store, path: &Path) -> Result<Seen> {
        if let Some(seen) = lock(&self.seen).get(path.as_os_str()) {
            return Ok(*seen);
        }
        let stamp = Stamp::of(path)?;
        let hash = || Ok(Digest::of(paths::read(path)?));
        let digest = if stamp.changed_at() + CLOCK_STEP < SystemTime::now() {
            let step = Step::new(Task::HashFile, &[&path.to_string_lossy()]);
            store.value(&step.input("the file", stamp.digest()), hash)?
        } else {
            hash()?
        };
        let seen = Seen { digest, stamp, at: SystemTime::now() };
        Ok(*lock(&self.seen).entry(path.into()).or_insert(seen))
    }
}
