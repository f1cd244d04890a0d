//! Steps whose inputs are known only afterwards: the headers that the compiler read.
//!
//! Such a step is remembered twice. Its known inputs lead to the list of headers, and those
//! inputs with the headers' contents lead to its outputs.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use crate::cache::Step;
use crate::context::Context;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::sys::lock;
use crate::sys::paths;

pub(super) struct Headers {
    pub paths: Vec<PathBuf>,
    /// `None` if one of them is gone.
    contents: Option<Digest>,
    watched: OnceLock<()>,
}

/// The result of a step, with the headers behind it.
#[derive(Clone)]
pub(super) struct Tracked {
    pub blobs: Vec<Digest>,
    pub headers: Arc<Headers>,
}

pub(super) enum Lookup {
    Fresh(Tracked),
    /// The step with as many inputs as are known, to explain why it runs.
    Stale(Step),
}

/// Most sources read the same headers, so each list is hashed once.
#[derive(Default)]
pub(super) struct Tracker {
    lists: Mutex<HashMap<Digest, Arc<Headers>>>,
}

impl Tracker {
    pub fn lookup(&self, context: &Context, step: &Step) -> Result<Lookup> {
        let Some(list) = context.store.lookup(&step.aside("headers"))? else {
            return Ok(Lookup::Stale(step.clone()));
        };
        let headers = self.headers(context, list[0])?;
        let complete = step.clone().input("a header", headers.contents.unwrap_or_default());
        Ok(match context.store.lookup(&complete)? {
            Some(blobs) => Lookup::Fresh(watched(context, blobs, headers)),
            None => Lookup::Stale(complete),
        })
    }

    /// Remembers `blobs`, unless `source` or a header changed after the compiler's `start`.
    pub fn record(
        &self,
        context: &Context,
        step: &Step,
        read: Read,
        blobs: Vec<Digest>,
    ) -> Result<Tracked> {
        let names: Vec<_> = read.headers.iter().map(|path| paths::text(path)).collect();
        let list = context.store.put(context.roots.portable(&names.join("\n")))?;
        let headers = self.headers(context, list)?;
        let held_still = |paths| context.files.held_still(context.store, paths, read.start);
        match headers
            .contents
            .filter(|_| held_still(&headers.paths) && held_still(read.source.as_slice()))
        {
            Some(contents) => {
                context.store.record(&step.clone().input("a header", contents), &blobs)?;
                context.store.record(&step.aside("headers"), &[list])?;
            }
            None => context.rerun_next_time(),
        }
        Ok(watched(context, blobs, headers))
    }

    fn headers(&self, context: &Context, list: Digest) -> Result<Arc<Headers>> {
        let mut lists = lock(&self.lists);
        if let Some(headers) = lists.get(&list) {
            return Ok(Arc::clone(headers));
        }
        let paths: Vec<_> = context
            .roots
            .local(&context.store.read_text(list)?)
            .lines()
            .map(PathBuf::from)
            .collect();
        let digests: Option<Vec<_>> =
            paths.iter().map(|path| context.files.digest(context.store, path).ok()).collect();
        let contents = digests.map(|digests| Digest::of_all(digests.into_iter().chain([list])));
        let headers = Arc::new(Headers { paths, contents, watched: OnceLock::new() });
        Ok(Arc::clone(lists.entry(list).or_insert(headers)))
    }
}

/// What one run of the compiler read.
pub(super) struct Read {
    pub start: SystemTime,
    pub source: Option<PathBuf>,
    pub headers: Vec<PathBuf>,
}

fn watched(context: &Context, blobs: Vec<Digest>, headers: Arc<Headers>) -> Tracked {
    headers.watched.get_or_init(|| headers.paths.iter().for_each(|path| context.watch(path)));
    Tracked { blobs, headers }
}
