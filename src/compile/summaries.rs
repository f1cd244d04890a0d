//! Loads the summaries of units from the stores of their libraries, each distinct one once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::cache;
use crate::cargo::manifest::{Identity, Variant};
use crate::context::Context;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::ir::Summary;
use crate::sys::lock;

#[derive(Default)]
pub(crate) struct Summaries(Mutex<HashMap<Digest, Arc<Summary>>>);

impl Summaries {
    /// The summary of a variant that this build made.
    pub fn own(&self, context: &Context, variant: &Variant) -> Result<Arc<Summary>> {
        self.of(context.library, variant)
    }

    pub fn of(&self, library: &Identity, variant: &Variant) -> Result<Arc<Summary>> {
        if let Some(summary) = lock(&self.0).get(&variant.summary) {
            return Ok(Arc::clone(summary));
        }
        let summary = cache::read_json(&library.blob(variant.summary))?;
        Ok(Arc::clone(lock(&self.0).entry(variant.summary).or_insert(Arc::new(summary))))
    }
}
