//! Decides whether a preamble that clang has precompiled is safe to use, and worth it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::headers::Read;
use super::lost_state;
use super::pch::{Compile, Pch};
use super::preamble::Preamble;
use crate::error::{IoContext, Result};
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// With fewer bytes of headers than this beyond the prelude's, a preamble saves nothing.
const LEAST_BYTES: u64 = 16 << 10;
/// A word that the preprocessor passes through, and that no header holds.
const SECOND_TIME: &str = "hip_build_second_time";

/// Why the header that was made from `preamble` must not be used. `text` and `read` are what went
/// into it, and `prelude` is what the source would use in its place.
pub(super) fn obstacle(
    compile: &Compile,
    preamble: &Preamble,
    text: &str,
    prelude: Option<&Pch>,
    read: &Read,
    priority: Priority,
) -> Result<Option<&'static str>> {
    let in_prelude = prelude.iter().flat_map(|prelude| &prelude.tracked.headers.paths);
    let in_prelude: BTreeSet<_> = in_prelude.map(|path| path.as_os_str()).collect();
    let own: Vec<_> =
        read.headers.iter().filter(|it| !in_prelude.contains(it.as_os_str())).collect();
    let sizes = own.iter().filter_map(|header| Some(header.metadata().ok()?.len()));
    if sizes.sum::<u64>() < LEAST_BYTES {
        return Ok(Some("its headers are small"));
    }
    let real = |path: &Path| path.canonicalize().ok();
    let inner = preamble.inner.as_ref().and_then(|inner| real(&inner.header));
    let edited = [real(&compile.source.path), inner];
    for header in own.iter().filter(|it| !compile.search.is_toolchain_header(&paths::text(it))) {
        if edited.contains(&real(header)) {
            return Ok(Some("it includes the file that is being edited"));
        }
        let text = fs::read(header).unwrap_or_default();
        if lost_state::leaves_macro_pushed(&String::from_utf8_lossy(&text)) {
            return Ok(Some("a pragma in it affects the code that follows"));
        }
    }

    let again = preamble.inner.as_ref().map_or("", |inner| &inner.text);
    let text = format!("{text}\n{SECOND_TIME}\n{again}");
    let output = preprocess(compile, &text, priority)?.unwrap_or_default();
    let Some((first, second)) = output.rsplit_once(SECOND_TIME) else {
        return Ok(Some("clang did not preprocess it"));
    };
    if !second.lines().all(|line| line.trim().is_empty() || line.starts_with("# ")) {
        return Ok(Some("a header in it has no include guard"));
    }
    Ok(lost_state::obstacle(&lost_state::user_code(first, compile.search)))
}

/// The code with its macros expanded, and with their definitions.
fn preprocess(compile: &Compile, text: &str, priority: Priority) -> Result<Option<String>> {
    let context = compile.clang.context;
    let scratch = context.store.scratch()?;
    let (input, output) = (scratch.write("preamble.hip", text)?, scratch.join("preprocessed"));
    let command = compile.command().args(["-w", "-E", "-dD", "-x", "hip"]).path(&input);
    let command = command.arg("-o").path(&output);
    if context.jobs.with_slot(priority, || command.try_run())?.is_err() {
        return Ok(None);
    }
    let bytes = fs::read(&output).cannot("read", &output)?;
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}
