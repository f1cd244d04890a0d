//! The summaries of units, each read once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::cache;
use crate::cargo::manifest::{Identity, Unit, Variant};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::ir::Summary;
use crate::sys::lock;

/// Gives the summary of a library's unit for one target.
pub(crate) type Summariser<'a> =
    &'a (dyn Fn(&Identity, &Unit, &Variant) -> Result<Arc<Summary>> + Sync);

#[derive(Default)]
pub(crate) struct Summaries(Mutex<HashMap<Digest, Arc<Summary>>>);

impl Summaries {
    pub fn insert(&self, blob: Digest, summary: Summary) {
        lock(&self.0).insert(blob, Arc::new(summary));
    }

    /// `path` is the file of `blob`.
    pub fn read(&self, blob: Digest, path: &Path) -> Result<Arc<Summary>> {
        if let Some(summary) = lock(&self.0).get(&blob) {
            return Ok(Arc::clone(summary));
        }
        let summary = Arc::new(cache::read_json(path)?);
        Ok(Arc::clone(lock(&self.0).entry(blob).or_insert(summary)))
    }
}
