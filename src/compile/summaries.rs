//! Loads units' summaries from the stores of their libraries, each distinct one once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::cache;
use crate::cargo::manifest::{Library, Unit, Variant};
use crate::context::Context;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::ir::Summary;
use crate::plan;
use crate::sys::lock;

#[derive(Default)]
pub(crate) struct Summaries(Mutex<HashMap<Digest, Arc<Summary>>>);

pub(crate) struct Loaded(HashMap<Digest, Arc<Summary>>);

impl Summaries {
    /// The summary of a variant that this build made.
    pub fn own(&self, context: &Context, variant: &Variant) -> Result<Arc<Summary>> {
        self.load(variant.summary, &context.store.path(variant.summary))
    }

    fn load(&self, digest: Digest, path: &Path) -> Result<Arc<Summary>> {
        if let Some(summary) = lock(&self.0).get(&digest) {
            return Ok(Arc::clone(summary));
        }
        let summary = cache::read_json(path)?;
        Ok(Arc::clone(lock(&self.0).entry(digest).or_insert(Arc::new(summary))))
    }

    pub fn load_all(&self, context: &Context, records: &[(&Library, &Unit)]) -> Result<Loaded> {
        context.jobs.map(records, |(library, record)| {
            record.variants.iter().try_for_each(|variant| {
                self.load(variant.summary, &library.blob(variant.summary)).map(drop)
            })
        })?;
        Ok(Loaded(lock(&self.0).clone()))
    }
}

impl Loaded {
    pub fn units<'a>(&'a self, records: &[(&'a Library, &'a Unit)]) -> Vec<plan::Unit<'a>> {
        let summaries = |record: &Unit| {
            record.variants.iter().map(|variant| &*self.0[&variant.summary]).collect()
        };
        records
            .iter()
            .map(|&(library, record)| plan::Unit { library, record, summaries: summaries(record) })
            .collect()
    }
}
