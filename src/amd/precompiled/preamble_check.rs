//! Decides whether the beginning of a source is safe to precompile, and worth it. Preprocessing it
//! tells, in a fraction of the time that precompiling takes.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::device_variables;
use super::initialisers;
use super::lost_state;
use super::pch::{Compile, INSTANTIATE_TEMPLATES, Pch, Status, Wanted};
use super::preamble::Preamble;
use crate::amd::clang::run::Job;
use crate::cache::{Step, Task};
use crate::error::{IoContext, Result};
use crate::sources::headers::Read;
use crate::sources::source::HOST;
use crate::sys::jobs::Priority;

/// A preamble saves time only if it holds this many bytes of headers more than the shared header
/// that the source has already.
const LEAST_BYTES: u64 = 16 << 10;
/// A word that the preprocessor passes through, and that no header holds.
const SECOND_TIME: &str = "hip_build_second_time";

/// Makes the header unless something speaks against it. `explained` is its step, with the inputs
/// that tell the log why it runs.
///
/// `met_again` is the part of its text that clang meets a second time in the source.
/// `own_obstacle` knows what speaks against this kind of header.
pub(crate) fn make_if_safe(
    compile: &Compile,
    wanted: &Wanted,
    explained: &Step,
    met_again: &str,
    priority: Priority,
    own_obstacle: &dyn Fn(&Read) -> Option<&'static str>,
) -> Result<Status> {
    let context = compile.clang.context;
    let scratch = context.store.scratch()?;
    let text = format!("{}\n{SECOND_TIME}\n{met_again}", wanted.texts[0]);
    let (input, output) = (&scratch.write("preamble.hip", text)?, &scratch.join("preprocessed"));
    let step = &context.step(Task::ExamineHeader, &[&wanted.what]);
    // The output has the macros expanded, and their definitions too.
    let command = compile.command().args(["-w", "-E", "-dD"]);
    let job = Job::unreported(step, priority, command, input, output);
    let Some(Ok((read, _))) = wanted.write_texts().map(|_| compile.clang.run(job)) else {
        return Ok(Status::Failed(wanted.step.clone()));
    };
    let preprocessed = fs::read(output).cannot("read", output)?;
    let preprocessed = &String::from_utf8_lossy(&preprocessed);
    let mut obstacle = own_obstacle(&read).or_else(|| in_code(compile, preprocessed));
    if obstacle.is_none() && may_leave_macro_pushed(compile, wanted, &read, priority)? {
        obstacle = Some("a pragma in it affects the code that follows");
    }
    if let Some(reason) = obstacle {
        return wanted.reject(reason, read);
    }
    let only_toolchain = compile.search.users_headers(&read.headers).next().is_none();
    let command = compile.command().args(only_toolchain.then_some(INSTANTIATE_TEMPLATES));
    let code = preprocessed.rsplit_once(SECOND_TIME).unwrap_or_default().0;
    let find_variable = || device_variables::obstacle(compile, wanted, code, priority);
    if compile.recipe.side != HOST {
        return wanted.make(explained, command, priority, find_variable);
    }
    let find_obstacle = || match find_variable()? {
        None => initialisers::hidden_obstacle(compile, wanted, preprocessed, priority),
        found => Ok(found),
    };
    wanted.make(explained, command.args(initialisers::WARNING_FLAGS), priority, find_obstacle)
}

/// Why a preamble is not worth making. `rival` is the shared header that the source would use
/// otherwise.
pub(crate) fn of_preamble(
    compile: &Compile,
    preamble: &Preamble,
    rival: Option<&Pch>,
    read: &Read,
) -> Option<&'static str> {
    let in_rival = rival.iter().flat_map(|rival| &rival.tracked.headers.paths);
    let in_rival: BTreeSet<_> = in_rival.map(|path| path.as_os_str()).collect();
    let own = read.headers.iter().filter(|it| !in_rival.contains(it.as_os_str()));
    if own.filter_map(|header| Some(header.metadata().ok()?.len())).sum::<u64>() < LEAST_BYTES {
        return Some("its headers are small");
    }
    let real = |path: &Path| path.canonicalize().ok();
    let inner = preamble.inner.as_ref().and_then(|inner| real(&inner.header));
    let edited = [real(&compile.source.path), inner];
    let is_included =
        compile.search.users_headers(&read.headers).any(|it| edited.contains(&real(it)));
    is_included.then_some("it includes the file that is being edited")
}

/// A precompiled header forgets what `#pragma push_macro` has saved. The preprocessor tells whether
/// anything is: popping a macro then changes it.
fn may_leave_macro_pushed(
    compile: &Compile,
    wanted: &Wanted,
    read: &Read,
    priority: Priority,
) -> Result<bool> {
    let mut probes = BTreeSet::new();
    for header in compile.search.users_headers(&read.headers).flat_map(fs::read) {
        for name in lost_state::pushed_macros(&String::from_utf8_lossy(&header)) {
            let Some(name) = name else { return Ok(true) };
            probes.insert(format!(
                "#undef {name}\n#define {name} 271828\n#pragma pop_macro(\"{name}\")\n\
                 #if {name} != 271828\n#error\n#endif\n"
            ));
        }
    }
    if probes.is_empty() {
        return Ok(false);
    }
    let scratch = compile.clang.context.store.scratch()?;
    let text = format!("{}\n{}", wanted.texts[0], String::from_iter(probes));
    let (input, output) = (&scratch.write("probe.hip", text)?, &scratch.join("unused"));
    let step = &compile.clang.context.step(Task::FindSavedMacros, &[&wanted.what]);
    let command = compile.command().args(["-w", "-E"]);
    Ok(compile.clang.run(Job::unreported(step, priority, command, input, output)).is_err())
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
