//! Steps whose inputs are known only afterwards: the headers that the compiler read, and the files
//! that it looked for in vain.
//!
//! Such a step is remembered twice. Its known inputs lead to the list of headers. Those inputs,
//! with the headers' contents and the [`Candidates`] that exist, lead to its outputs.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::assembler_files::AssemblerFiles;
use super::candidates::{Candidates, Existing, OfSource, SeenInToolchain};
use super::search::Search;
use crate::cache::{Blobs, Input, Step, Task, blobs};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::json;
use crate::runner::Runner;
use crate::sys::once::Once;
use crate::sys::paths;

/// What one run of the compiler read.
pub(crate) struct Read {
    pub start: SystemTime,
    pub source: Option<PathBuf>,
    pub headers: Vec<PathBuf>,
    /// Whether it read a file whose name we could not find out. Its result is then never fresh.
    pub has_unknown: bool,
}

impl Read {
    /// The record of a run that began at `start`, before anything is added.
    pub fn since(start: SystemTime) -> Self {
        Self { start, source: None, headers: Vec::new(), has_unknown: false }
    }

    pub fn add(&mut self, files: AssemblerFiles) {
        self.headers.extend(files.paths);
        self.has_unknown |= files.has_unknown;
    }
}

/// The blobs that say where a step's other inputs are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Listed {
    /// A path on each line.
    headers: Digest,
    /// An [`OfSource`].
    source: Digest,
}
blobs!(Listed { headers, source });

pub(crate) struct Headers {
    pub paths: Vec<PathBuf>,
    /// `None` if a header is gone or is being changed.
    state: Option<State>,
    watched: OnceLock<()>,
}

struct State {
    contents: Digest,
    candidates: Existing,
}

/// The result of a step, with the headers behind it.
#[derive(Clone)]
pub(crate) struct Tracked<T> {
    pub made: T,
    pub headers: Arc<Headers>,
    /// The step with all its inputs, unless one of them changed while the compiler ran.
    pub recorded_as: Option<Step>,
}

pub(crate) enum Lookup<T> {
    Fresh(Tracked<T>),
    /// The step with as many inputs as are known, to explain why it runs.
    Stale(Step),
}

/// Most sources have the same flags and read the same headers, so each of those is examined once.
#[derive(Default)]
pub(crate) struct Tracker {
    searches: Once<Digest, Result<Arc<Search>>>,
    /// By the key of their search.
    lists: Once<(Listed, Digest), Result<Arc<Headers>>>,
    seen_in_toolchain: SeenInToolchain,
}

impl Tracker {
    pub fn search_once(
        &self,
        key: Digest,
        ask: impl FnOnce() -> Result<Search>,
    ) -> Result<Arc<Search>> {
        self.searches.get(key, || ask().map(Arc::new))
    }

    /// The result of `step`, from `compile` unless it is fresh. `compile` gets the step for the log.
    pub fn run<T: Blobs>(
        &self,
        runner: &Runner,
        step: &Step,
        search: &Search,
        source: Option<PathBuf>,
        compile: impl FnOnce(&Step) -> Result<(Read, T)>,
    ) -> Result<Tracked<T>> {
        match self.lookup(runner, step, search)? {
            Lookup::Fresh(tracked) => Ok(tracked),
            Lookup::Stale(explained) => {
                let (mut read, made) = compile(&explained)?;
                // A depfile lists the source too, and a pass for bindings includes it.
                read.headers.retain(|header| Some(header) != source.as_ref());
                self.record(runner, step, search, Read { source, ..read }, made)
            }
        }
    }

    pub fn lookup<T: Blobs>(
        &self,
        runner: &Runner,
        step: &Step,
        search: &Search,
    ) -> Result<Lookup<T>> {
        let Some(listed) = runner.store.lookup(&step.listing_headers())? else {
            return Ok(Lookup::Stale(step.clone()));
        };
        let headers = self.headers(runner, listed, search)?;
        let complete = headers.complete(step, search);
        Ok(match runner.store.lookup(&complete)? {
            Some(made) => {
                headers.watch(runner);
                Lookup::Fresh(Tracked { made, headers, recorded_as: Some(complete) })
            }
            None => Lookup::Stale(complete),
        })
    }

    /// Remembers `made`, unless an input is unknown or changed after the compiler started.
    pub fn record<T: Blobs>(
        &self,
        runner: &Runner,
        step: &Step,
        search: &Search,
        read: Read,
        made: T,
    ) -> Result<Tracked<T>> {
        let (store, source) = (runner.store, read.source.as_deref());
        let list = Vec::from_iter(read.headers.iter().map(|path| paths::text(path))).join("\n");
        let of_source = source.map(|path| OfSource::read(runner, path)).unwrap_or_default();
        let listed = Listed {
            headers: store.put(if step.is_shared() {
                runner.roots.portable(&list)
            } else {
                list
            })?,
            source: store.put(json(&of_source))?,
        };
        let headers = self.headers(runner, listed, search)?;
        headers.watch(runner);

        let held_still = |paths: &[PathBuf]| runner.files.held_still(store, paths, read.start);
        let is_settled = headers.state.as_ref().is_some_and(|state| {
            let inputs = [&headers.paths, &state.candidates.user_files, read.source.as_slice()];
            inputs.into_iter().all(held_still)
        });
        if !is_settled || read.has_unknown {
            runner.report.rerun_next_time(runner.package);
            return Ok(Tracked { made, headers, recorded_as: None });
        }
        let complete = headers.complete(step, search);
        store.record(&complete, &made)?;
        store.record(&step.listing_headers(), &listed)?;
        Ok(Tracked { made, headers, recorded_as: Some(complete) })
    }

    fn headers(&self, runner: &Runner, listed: Listed, search: &Search) -> Result<Arc<Headers>> {
        self.lists.get((listed, search.key), || {
            let list = runner.roots.local(&runner.store.read_text(listed.headers)?);
            let paths: Vec<_> = list.lines().map(PathBuf::from).collect();
            let state = self.examine(runner, listed, search, &paths)?;
            Ok(Arc::new(Headers { paths, state, watched: OnceLock::new() }))
        })
    }

    fn examine(
        &self,
        runner: &Runner,
        listed: Listed,
        search: &Search,
        paths: &[PathBuf],
    ) -> Result<Option<State>> {
        let store = runner.store;
        let digests: Option<Vec<_>> =
            paths.iter().map(|path| runner.files.digest(store, path).ok()).collect();
        let Some(digests) = digests.filter(|_| search.is_known) else { return Ok(None) };
        let contents = Digest::of_all(digests.into_iter().chain([listed.headers]));

        // Finding the candidates means reading every header, so they are remembered too.
        let step = (runner.step(Task::ListCandidates, &[]).shared().input("a flag", search.key))
            .input(Input::Source, listed.source)
            .input(Input::Headers, contents);
        let candidates: Candidates = match store.lookup(&step)? {
            Some(blob) => store.read_json(blob)?,
            None => {
                let new = Candidates::new(runner, search, store.read_json(listed.source)?, paths);
                if !runner.files.held_still(store, paths, SystemTime::now()) {
                    return Ok(None);
                }
                store.record(&step, &store.put(json(&new))?)?;
                new
            }
        };
        let candidates = candidates.existing(runner, search, &self.seen_in_toolchain);
        Ok(Some(State { contents, candidates }))
    }
}

impl Headers {
    /// `step` with the inputs that these headers add.
    fn complete(&self, step: &Step, search: &Search) -> Step {
        let Some(State { contents, candidates }) = &self.state else {
            return step.clone().input(Input::Headers, Digest::default());
        };
        // A precompiled header's step leaves the include folders out, so that crates can share it.
        // They count after all once one of them holds a candidate, and by their real paths: each
        // run of a script has another `OUT_DIR`.
        let folders = match step.is_shared() || candidates.user_files.is_empty() {
            true => Digest::default(),
            false => Digest::of_all([search.key, Digest::of_all(&search.user_folders)]),
        };
        (step.clone().input(Input::Headers, *contents))
            .input("the set of headers in reach", Digest::of_all([candidates.digest, folders]))
    }

    fn watch(&self, runner: &Runner) {
        self.watched.get_or_init(|| {
            self.paths.iter().for_each(|path| runner.watch(path));
            self.state.iter().for_each(|state| state.candidates.watch(runner));
        });
    }
}
