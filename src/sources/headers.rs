//! Steps whose inputs are known only afterwards: the headers that the compiler read, and the files
//! that it looked for in vain.
//!
//! Such a step is remembered twice. Its known inputs lead to the list of headers. Those inputs,
//! with the headers' contents and the [`Candidates`] that exist, lead to its outputs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::candidates::{Candidates, Existing, OfSource, SeenInToolchain};
use super::compiled::{Keep, Output, Read};
use super::search::Search;
use super::source::Source;
use crate::cache::{Blobs, Input, Step, Task, Warned, blobs};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::json;
use crate::runner::Runner;
use crate::sys::once::Once;
use crate::sys::paths;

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

    /// What `keep` makes of the compiled `source`, whose warnings are shown even if it is fresh.
    /// `step` has all inputs but the source and its headers. `compile` gets the step for the log,
    /// and the file to write.
    pub fn run<T: Blobs>(
        &self,
        runner: &Runner,
        (step, source): (Step, &Source),
        search: &Search,
        keep: Keep<T>,
        compile: impl FnOnce(&Step, &Path) -> Result<Read>,
    ) -> Result<Tracked<T>> {
        let (text, file) = source.text(runner)?;
        let step = &step.shared().input(Input::Source, text);
        let Tracked { made, headers, recorded_as } = match self.lookup(runner, step, search)? {
            Lookup::Fresh(tracked) => tracked,
            Lookup::Stale(explained) => {
                let scratch = runner.store.scratch()?;
                let output = &scratch.join("output.o");
                let read = compile(&explained, output)?;
                let made = keep(&Output { file: output, read: &read, search })?;
                let warnings = runner.store.put(runner.roots.portable(&read.warnings))?;
                self.record(runner, step, search, file, read, Warned { warnings, made })?
            }
        };
        Ok(Tracked { made: runner.replay_warnings(made)?, headers, recorded_as })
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
        source: Option<PathBuf>,
        read: Read,
        made: T,
    ) -> Result<Tracked<T>> {
        let store = runner.store;
        // A pass for bindings may include the source, whose text is not an input of that pass.
        let files = read.headers.iter().chain(&read.assembler_files.paths);
        let files = files.filter(|&file| Some(file) != source.as_ref());
        let list = Vec::from_iter(files.map(|path| paths::text(path))).join("\n");
        let of_source =
            source.as_ref().map(|path| OfSource::read(runner, path)).unwrap_or_default();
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
            let inputs = [&headers.paths, &state.candidates.user_files, source.as_slice()];
            inputs.into_iter().all(held_still)
        });
        if !is_settled || read.assembler_files.has_unknown {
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
