//! Decides whether the beginning of a source is safe to precompile, and worth it. Preprocessing it
//! tells, in a fraction of the time that precompiling takes.

use std::collections::BTreeSet;

use super::device_variables;
use super::initialisers;
use super::lost_state;
use super::pch::{INSTANTIATE_TEMPLATES, Pch, Status, Wanted};
use super::preamble::Preamble;
use crate::amd::clang::run::Compile;
use crate::cache::{Step, Task};
use crate::error::Result;
use crate::sources::compiled::Read;
use crate::sources::source::HOST;
use crate::sys::paths;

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
    wanted: &Wanted,
    explained: &Step,
    met_again: &str,
    own_obstacle: &dyn Fn(&Read) -> Option<&'static str>,
) -> Result<Status> {
    let (compile, text) =
        (wanted.compile, format!("{}\n{SECOND_TIME}\n{met_again}", wanted.texts[0]));
    // The output has the macros expanded, and their definitions too.
    let examine =
        || wanted.probe(Task::ExamineHeader, compile.command().args(["-w", "-E", "-dD"]), &text);
    let examined = wanted.write_texts().map_or(Ok(None), |_| examine())?;
    let Some((read, ref preprocessed)) = examined else {
        return Ok(Status::Failed(wanted.step.clone()));
    };

    let mut obstacle = own_obstacle(&read).or_else(|| in_code(compile, preprocessed));
    if obstacle.is_none() && may_leave_macro_pushed(wanted, &read)? {
        obstacle = Some("a pragma in it affects the code that follows");
    }
    if let Some(reason) = obstacle {
        return wanted.reject(reason, read);
    }
    let only_toolchain = compile.search.users_headers(&read.headers).next().is_none();
    let command = compile.command().args(only_toolchain.then_some(INSTANTIATE_TEMPLATES));
    let code = preprocessed.rsplit_once(SECOND_TIME).unwrap_or_default().0;
    let is_host = compile.recipe.side == HOST;
    let find_obstacle = || match device_variables::obstacle(wanted, code)? {
        None if is_host => initialisers::hidden_obstacle(wanted, preprocessed),
        found => Ok(found),
    };
    let warning_flags = initialisers::WARNING_FLAGS.iter().filter(|_| is_host);
    wanted.make(explained, command.args(warning_flags), find_obstacle)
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
    let inner = preamble.inner.iter().map(|inner| &inner.header);
    let is_edited =
        |header| inner.clone().chain([&compile.source.path]).any(|it| paths::is_same(it, header));
    let is_included = compile.search.users_headers(&read.headers).any(is_edited);
    is_included.then_some("it includes the file that is being edited")
}

/// A precompiled header forgets what `#pragma push_macro` has saved. The preprocessor tells whether
/// anything is: popping a macro then changes it.
fn may_leave_macro_pushed(wanted: &Wanted, read: &Read) -> Result<bool> {
    let (compile, mut probes) = (wanted.compile, BTreeSet::new());
    for header in compile.search.users_headers(&read.headers) {
        for name in lost_state::pushed_macros(&paths::text_in(header)) {
            let Some(name) = name else { return Ok(true) };
            probes.insert(format!(
                "#undef {name}\n#define {name} 271828\n#pragma pop_macro(\"{name}\")\n\
                 #if {name} != 271828\n#error\n#endif\n"
            ));
        }
    }
    let text = format!("{}\n{}", wanted.texts[0], String::from_iter(probes.clone()));
    let probe = || wanted.probe(Task::FindSavedMacros, compile.command().args(["-w", "-E"]), &text);
    Ok(!probes.is_empty() && probe()?.is_none())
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
