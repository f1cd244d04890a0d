//! Makes one precompiled header, or finds it again.
//!
//! It holds absolute paths, so it is shared no further than the target folder. That a header is of
//! no use is remembered like the header itself, so that the attempt is not paid for in every build.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::amd::clang::run::Compile;
use crate::cache::{Step, Store, Task, blob};
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::json;
use crate::sources::compiled::Read;
use crate::sources::headers::{Lookup, Tracked};
use crate::sources::options;
use crate::sys::command::Command;
use crate::sys::jobs;
use crate::sys::paths;

const EXTENSION: &str = "pch";
const TEXT_EXTENSION: &str = "h";
/// How long to wait before making a useless header again. The cause may have passed, as a lack of
/// memory does.
const RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// Instantiates, once in the precompiled header, the templates that the headers use themselves.
/// That can be half of a compile's time. The instances then cannot see what the source declares
/// later. The toolchain's headers never need that, but a user's may count on a later overload.
pub(crate) const INSTANTIATE_TEMPLATES: &str = "-fpch-instantiate-templates";

/// A part of clang's warning about a variable that is initialised before `main`: "… requires a
/// global constructor". The module `initialisers` says why such a variable matters.
pub(crate) const INITIALISER_WARNING: &str = "requires a global ";
pub(crate) const HAS_INITIALISER: &str =
    "it defines a variable that is initialised when the program starts";

/// What is remembered of an attempt.
#[derive(serde::Serialize, serde::Deserialize)]
enum Record {
    Made { name: Digest },
    Useless { since: SystemTime },
}

#[derive(Clone)]
pub(crate) struct Pch {
    /// A hash that names the header's file, and that differs each time the header is made.
    pub name: Digest,
    path: PathBuf,
    /// The headers that went into it, and the blob of its [`Record`].
    pub tracked: Tracked<Digest>,
}

#[derive(Clone)]
pub(crate) enum Status {
    Ready(Pch),
    Useless,
    /// It has not been made. The step lets the log say why it is made now.
    Missing(Step),
    /// clang refused it just now, perhaps for a mistake that the source's own compile will show.
    Failed(Step),
}

/// A precompiled header that a compile would like to use.
pub(crate) struct Wanted<'a> {
    pub compile: &'a Compile<'a>,
    /// Its name in the log, with its side.
    pub what: String,
    pub step: Step,
    /// The code to compile, then any generated file that it includes.
    pub texts: &'a [String],
}

impl Compile<'_> {
    /// Whether the user's own headers may be precompiled. They may not if a folder is given by a
    /// relative path, which would become absolute in the header, also in `__FILE__`.
    pub fn allows_users_headers(&self) -> bool {
        self.source.is_users_file() && !self.search.has_relative_folder
    }

    pub fn wanted<'s>(&'s self, what: &str, texts: &'s [String]) -> Result<Wanted<'s>> {
        let context = self.context;
        // Include folders are left out of the key, so that crates with different ones can share the
        // header. A folder matters only if a header is found in it, and the tracker checks that.
        let flags = self.arguments.without_absolute_folders();
        let place = paths::text(context.store.in_place_folder());
        let what = format!("{what} for {}", self.recipe.side);
        let step = (context.step(Task::Precompile, &[&what]))
            .shared_in_target_folder()
            .input("a flag", options::digest_in_place(context, &flags)?)
            .input("a folder", Digest::of(place))
            .input("its text", Digest::of_all(texts));
        Ok(Wanted { compile: self, what, step, texts })
    }
}

impl Wanted<'_> {
    pub fn status(&self) -> Result<Status> {
        let (Compile { context, tracker, search, .. }, store) =
            (self.compile, self.compile.context.store);
        let tracked = match tracker.lookup(context, &self.step, search)? {
            Lookup::Fresh(tracked) => tracked,
            Lookup::Stale(explained) => return Ok(Status::Missing(explained)),
        };
        let status = match store.read_json(tracked.made)? {
            Record::Made { name } => (store.kept_in_place(name, EXTENSION))
                .filter(|path| blob::is_intact(name, path))
                // clang opens these files again, to check the precompiled header against them.
                .filter(|_| self.write_texts().is_some())
                .map(|path| Status::Ready(Pch { name, path, tracked })),
            Record::Useless { since } => {
                since.elapsed().is_ok_and(|age| age < RETRY_AFTER).then_some(Status::Useless)
            }
        };
        Ok(status.unwrap_or_else(|| Status::Missing(self.step.clone())))
    }

    /// `command` is clang with the flags of the compiles that will use the header.
    /// `find_obstacle` is a slow check that runs meanwhile, and may give a reason to reject it.
    pub fn make(
        &self,
        explained: &Step,
        command: Command,
        find_obstacle: impl FnOnce() -> Result<Option<&'static str>> + Send,
    ) -> Result<Status> {
        let store = self.compile.context.store;
        let Some(files) = self.write_texts() else { return Ok(Status::Useless) };
        let command = (command.args(["-S", "-emit-llvm", "-Xclang", "-emit-pch"]))
            // We judge the headers by content. clang would also refuse one that was merely touched.
            .args(["-Xclang", "-fno-pch-timestamp"]);
        let scratch = store.scratch()?;
        let output = &scratch.join("header.pch");
        let run = || Ok(self.compile.run(explained, command, &files[0], output));
        let (made, obstacle) = jobs::both(run, find_obstacle)?;
        let Ok(read) = made else { return Ok(Status::Failed(self.step.clone())) };
        if let Some(reason) = obstacle {
            return self.reject(reason, read);
        }
        // A compile that uses a precompiled header does not repeat the header's warnings, so a
        // header that has any is rejected. Warnings about flags do no harm, since every compile
        // gives them.
        let is_about_flags = |line: &str| line.starts_with("clang") || line.starts_with("warning:");
        if !read.warnings.lines().all(is_about_flags) {
            let has_initialiser = read.warnings.contains(INITIALISER_WARNING);
            let reason = if has_initialiser { HAS_INITIALISER } else { "it gives a warning" };
            return self.reject(reason, read);
        }
        let origin = Digest::of(format!("{:?} {output:?}", read.start));
        let name = blob::name_of_file(origin, output).cannot("read", output)?;
        let path = store.keep_in_place(output, name, EXTENSION);
        let record = if path.is_some() { Record::Made { name } } else { useless() };
        let tracked = remember(self.compile, &self.step, read, &record)?;
        Ok(match path.filter(|_| tracked.recorded_as.is_some()) {
            Some(path) => Status::Ready(Pch { name, path, tracked }),
            None => Status::Useless,
        })
    }

    /// Remembers that the header is of no use for as long as what was `read` stays the same.
    pub fn reject(&self, reason: &str, read: Read) -> Result<Status> {
        self.compile.context.explain(|| format!("not using {}: {reason}", self.what));
        remember(self.compile, &self.step, read, &useless()).map(|_| Status::Useless)
    }

    /// Has `command` read `text`, to learn something about the header. Gives what it read and said,
    /// and its output, unless it failed.
    pub fn probe(
        &self,
        task: Task,
        command: Command,
        text: &str,
    ) -> Result<Option<(Read, String)>> {
        let (context, scratch) = (self.compile.context, self.compile.context.store.scratch()?);
        let (input, output) = (&scratch.write("probe.hip", text)?, &scratch.join("output"));
        let read = self.compile.run(&context.step(task, &[&self.what]), command, input, output);
        Ok(read.ok().map(|read| (read, paths::text_in(output))))
    }

    /// The files of [`Self::texts`], unless one cannot be written.
    pub fn write_texts(&self) -> Option<Vec<PathBuf>> {
        self.texts.iter().map(|text| keep_text(self.compile.context.store, text)).collect()
    }
}

impl Pch {
    pub fn add_to(&self, command: Command) -> Command {
        command.args(["-Xclang", "-include-pch", "-Xclang"]).path(&self.path)
    }

    /// What went into this header is an input of whatever uses it.
    pub fn add_headers(&self, read: &mut Read) {
        read.headers.extend(self.tracked.headers.paths.iter().cloned());
        read.headers.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        read.headers.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    }

    /// Remembers that a compile failed with this header and succeeded without.
    pub fn give_up(&self, store: &Store) -> Result<()> {
        // If another build has pruned the header meanwhile, that explains the failure, and the
        // header may be made again.
        match self.tracked.recorded_as.as_ref().filter(|_| self.path.is_file()) {
            Some(step) => store.record(step, &store.put(json(&useless()))?),
            None => Ok(()),
        }
    }
}

/// Remembers that the header of `step` could not be made, although the source itself compiles.
pub(crate) fn give_up_making(compile: &Compile, step: &Step) -> Result<()> {
    remember(compile, step, Read::nothing(), &useless()).map(drop)
}

fn remember(
    compile: &Compile,
    step: &Step,
    read: Read,
    record: &Record,
) -> Result<Tracked<Digest>> {
    let record = compile.context.store.put(json(record))?;
    compile.tracker.record(compile.context, step, compile.search, None, read, record)
}

/// Where a generated file with this text is kept. It is the same for every crate.
pub(crate) fn text_path(store: &Store, text: &str) -> PathBuf {
    store.in_place_path(Digest::of(text), TEXT_EXTENSION)
}

fn keep_text(store: &Store, text: &str) -> Option<PathBuf> {
    let name = Digest::of(text);
    let is_intact = |path: &Path| fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes());
    store.kept_in_place(name, TEXT_EXTENSION).filter(|path| is_intact(path)).or_else(|| {
        let scratch = store.scratch().ok()?;
        store.keep_in_place(&scratch.write("text", text).ok()?, name, TEXT_EXTENSION)
    })
}

fn useless() -> Record {
    Record::Useless { since: SystemTime::now() }
}
