//! Decides whether a preamble is safe to precompile, and worth it. Preprocessing it tells, in a
//! fraction of the time that precompiling takes.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::clang::Job;
use super::headers::Read;
use super::lost_state;
use super::pch::{Compile, Pch, Wanted};
use super::preamble::Preamble;
use crate::error::{IoContext, Result};
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// With fewer bytes of headers than this beyond the prelude's, a preamble saves nothing.
const LEAST_BYTES: u64 = 16 << 10;
/// A word that the preprocessor passes through, and that no header holds.
const SECOND_TIME: &str = "hip_build_second_time";

pub(super) enum Verdict {
    Good {
        /// Whether all its headers are those of the compiler, ROCm and the system.
        only_toolchain: bool,
    },
    /// With the reason, and all that clang read.
    Bad(&'static str, Read),
    /// clang refused it.
    Failed,
}

/// `prelude` is what the source would use in the place of `wanted`, if that is made already.
pub(super) fn judge(
    compile: &Compile,
    preamble: &Preamble,
    wanted: &Wanted,
    prelude: Option<&Pch>,
    priority: Priority,
) -> Result<Verdict> {
    let context = compile.clang.context;
    let scratch = context.store.scratch()?;
    let again = preamble.inner.as_ref().map_or("", |inner| &inner.text);
    let text = format!("{}\n{SECOND_TIME}\n{again}", wanted.texts[0]);
    let (input, output) = (&scratch.write("preamble.hip", text)?, &scratch.join("preprocessed"));
    let step = &context.step(format!("examined {}", wanted.what));
    // The output has the macros expanded, and their definitions too.
    let command = compile.command().args(["-w", "-E", "-dD"]);
    let job = Job::unreported(step, priority, command, input, output);
    let Some(Ok((read, _))) = wanted.write_texts().map(|_| compile.clang.run(job)) else {
        return Ok(Verdict::Failed);
    };
    let preprocessed = fs::read(output).cannot("read", output)?;
    let obstacle = in_headers(compile, preamble, prelude, &read)
        .or_else(|| in_code(compile, &String::from_utf8_lossy(&preprocessed)));
    let only_toolchain =
        read.headers.iter().all(|header| compile.search.is_toolchain_header(&paths::text(header)));
    Ok(obstacle.map_or(Verdict::Good { only_toolchain }, |reason| Verdict::Bad(reason, read)))
}

fn in_headers(
    compile: &Compile,
    preamble: &Preamble,
    prelude: Option<&Pch>,
    read: &Read,
) -> Option<&'static str> {
    let in_prelude = prelude.iter().flat_map(|prelude| &prelude.tracked.headers.paths);
    let in_prelude: BTreeSet<_> = in_prelude.map(|path| path.as_os_str()).collect();
    let own: Vec<_> =
        read.headers.iter().filter(|it| !in_prelude.contains(it.as_os_str())).collect();
    let sizes = own.iter().filter_map(|header| Some(header.metadata().ok()?.len()));
    if sizes.sum::<u64>() < LEAST_BYTES {
        return Some("its headers are small");
    }
    let real = |path: &Path| path.canonicalize().ok();
    let inner = preamble.inner.as_ref().and_then(|inner| real(&inner.header));
    let edited = [real(&compile.source.path), inner];
    for header in own.iter().filter(|it| !compile.search.is_toolchain_header(&paths::text(it))) {
        if edited.contains(&real(header)) {
            return Some("it includes the file that is being edited");
        }
        let text = fs::read(header).unwrap_or_default();
        if lost_state::leaves_macro_pushed(&String::from_utf8_lossy(&text)) {
            return Some("a pragma in it affects the code that follows");
        }
    }
    None
}

fn in_code(compile: &Compile, preprocessed: &str) -> Option<&'static str> {
    let Some((first, second)) = preprocessed.rsplit_once(SECOND_TIME) else {
        return Some("clang did not preprocess it");
    };
    if !second.lines().all(|line| line.trim().is_empty() || line.starts_with("# ")) {
        return Some("a header in it has no include guard");
    }
    lost_state::obstacle(&lost_state::user_code(first, compile.search))
}
