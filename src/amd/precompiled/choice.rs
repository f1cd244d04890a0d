//! Compiles a source with the best precompiled header that it can have. Parsing headers is most of a
//! small compile, and of any edit.
//!
//! There are three kinds. A *prelude* holds HIP's own headers and serves many sources and crates.
//! A *common header* is one of the user's with which several sources begin. A source's [`Preamble`]
//! holds all the headers with which that source begins. None may change whether a source builds, so
//! after any failure the source is compiled without them.
//!
//! A preamble does not continue a prelude, although clang allows that. When the second header
//! instantiates a static member of the first, such as `threadIdx.x`, clang forgets that the device
//! may use it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

use super::pch::{self, Pch, Status};
use super::preamble::{self, Preamble};
use super::preamble_check;
use super::shared_headers::{Shared, SharedHeaders};
use crate::amd::clang::run::Compile;
use crate::cache::{Input, Step, Store};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::sources::compiled::Read;
use crate::sources::source::Source;
use crate::sys::command::Command;
use crate::sys::{lock, paths};

const INCLUDED_FROM: &str = "In file included from ";

pub(crate) struct Precompiled {
    shared: SharedHeaders,
    /// The precompiled headers with which a source failed in this build, although it compiles
    /// without them.
    given_up: Mutex<BTreeSet<Digest>>,
}

/// What a compile starts from.
#[derive(Default)]
struct Choice {
    header: Option<Pch>,
    /// How many of the source's bytes the header stands for.
    skipped: usize,
    /// The steps of the headers that could not be made.
    failures: Vec<Step>,
}

impl Precompiled {
    pub fn new(sources: Vec<Source>) -> Self {
        Self { shared: SharedHeaders::new(sources), given_up: Mutex::default() }
    }

    /// Gives the same result as [`Compile::run`], but uses a precompiled header where it can.
    pub fn run(
        &self,
        compile: &Compile,
        step: &Step,
        command: Command,
        output: &Path,
    ) -> Result<Read> {
        let (&Compile { context, source, .. }, choice) = (compile, self.choose(compile, step)?);
        let run = |command| compile.run(step, command, &source.path, output);
        let with_header = choice.header.as_ref().map(|header| {
            let skip = ["-Xclang", &format!("-preamble-bytes={},1", choice.skipped)];
            let skip = skip.into_iter().filter(|_| choice.skipped > 0);
            (header, run(header.add_to(command.clone()).args(skip)))
        });
        let read = match with_header {
            Some((header, Ok(mut read))) => {
                match as_without_header(&read.warnings, context.store) {
                    Some(warnings) => {
                        header.add_headers(&mut read);
                        Read { warnings, ..read }
                    }
                    None => run(command)?,
                }
            }
            Some((header, Err(_))) => {
                let read = run(command)?;
                context.explain(|| format!("a precompiled header broke {}", source.shown));
                lock(&self.given_up).insert(header.name);
                header.give_up(context.store).map(|()| read)?
            }
            None => run(command)?,
        };
        choice.failures.iter().try_for_each(|step| pch::give_up_making(compile, step))?;
        Ok(read)
    }

    fn choose(&self, compile: &Compile, step: &Step) -> Result<Choice> {
        let mut choice = Choice::default();
        // A wrapper such as sccache would not find a compile again that names our header's file.
        let is_wrapped = !compile.context.settings.wrapper.is_empty();
        if is_wrapped || compile.search.has_forced_header || compile.arguments.describes_macros {
            return Ok(choice);
        }
        // Whoever edits a file once will edit it again, so then any header is worth making.
        let changed = compile.context.store.changed_input(step);
        let is_edit = matches!(changed, Some(Input::Source | Input::Headers));

        let preamble = compile.allows_users_headers().then(|| Preamble::of(&compile.source.path));
        if let Some(preamble) = preamble.flatten() {
            let is_edited = changed == Some(Input::Source) || is_edit && preamble.inner.is_some();
            let status = self.preamble(compile, &preamble, is_edited)?;
            if self.accept(status, &mut choice) {
                return Ok(Choice { skipped: preamble.length, ..choice });
            }
        }
        for shared in &Shared::all_for(compile) {
            let status = self.shared.find_or_make(compile, shared, is_edit)?;
            if self.accept(status, &mut choice) {
                break;
            }
        }
        Ok(choice)
    }

    /// Finds the source's own header. If it is missing, it is made for a source that `is_edited`.
    fn preamble(&self, compile: &Compile, preamble: &Preamble, is_edited: bool) -> Result<Status> {
        let Some(texts) = texts_of(preamble, compile.context.store) else {
            return Ok(Status::Useless);
        };
        let wanted =
            compile.wanted(&format!("the preamble of {}", compile.source.shown), &texts)?;
        let explained = match wanted.status()? {
            Status::Missing(explained) if is_edited => explained,
            status => return Ok(status),
        };
        let mut rival = None;
        for shared in &Shared::all_for(compile) {
            if let Status::Ready(header) = self.shared.find(compile, shared)? {
                rival.get_or_insert(header);
            }
        }
        let met_again = preamble.inner.as_ref().map_or("", |inner| &inner.text);
        let obstacle =
            &|read: &Read| preamble_check::of_preamble(compile, preamble, rival.as_ref(), read);
        preamble_check::make_if_safe(&wanted, &explained, met_again, obstacle)
    }

    fn accept(&self, status: Status, choice: &mut Choice) -> bool {
        match status {
            Status::Ready(header) if !lock(&self.given_up).contains(&header.name) => {
                choice.header = Some(header);
                return true;
            }
            Status::Failed(step) => choice.failures.push(step),
            _ => {}
        }
        false
    }
}

/// Rewrites warnings to what a compile without a precompiled header gives, or gives `None` if that
/// cannot be known.
///
/// When clang lists the includes that lead into a precompiled header, it starts with the source's
/// line 1. For a preamble the true line follows. For a prelude, clang does not know the true line.
fn as_without_header(warnings: &str, store: &Store) -> Option<String> {
    let generated = [paths::text(store.in_place_folder()), format!("{INCLUDED_FROM}<")];
    if generated.iter().any(|text| warnings.contains(text)) {
        return None;
    }
    let lines: Vec<_> = warnings.lines().collect();
    let is_added = |at: usize| {
        let file = lines[at].strip_suffix(":1:").filter(|line| line.starts_with(INCLUDED_FROM));
        file.zip(lines.get(at + 1))
            .is_some_and(|(file, next)| next.starts_with(&format!("{file}:")))
    };
    Some(
        Vec::from_iter((0..lines.len()).filter(|&at| !is_added(at)).map(|at| lines[at])).join("\n"),
    )
}

/// The code to precompile, then any generated file that it includes.
fn texts_of(preamble: &Preamble, store: &Store) -> Option<Vec<String>> {
    let Some(inner) = &preamble.inner else { return Some(vec![preamble.text.clone()]) };
    let path = preamble::quotable(&pch::text_path(store, &inner.text))?;
    Some(vec![format!("{}#include \"{path}\"\n", preamble.text), inner.text.clone()])
}
