//! A header of the user's with which several sources begin, such as one that hides the differences
//! between CUDA and HIP. Its macros come before `hip_runtime.h`, so no prelude can hold that for
//! these sources. The user's header is then precompiled in its place, once for all of them.

use std::path::{Path, PathBuf};

use super::pch::Pch;
use super::preamble::quotable;
use super::prelude::{self, FirstInclude, RUNTIME_HEADER};
use crate::amd::clang::run::Compile;
use crate::sources::compiled::Read;
use crate::sys::{os, paths};

/// With fewer passes that use it, making the header costs as much as it saves.
const LEAST_USES: usize = 3;
/// Macros whose values depend on the source that includes the header.
const ABOUT_THE_SOURCE: [&str; 2] = ["__BASE_FILE__", "__INCLUDE_LEVEL__"];

pub(crate) struct CommonHeader {
    pub name: String,
    /// The code to precompile: an include of the header by its full path. The source includes the
    /// header again, and the header's guard makes that do nothing.
    pub text: String,
    /// The source, and the headers through which that reaches this one.
    includers: Vec<PathBuf>,
}

impl CommonHeader {
    /// The headers that `source` could share with others, the one that holds the most first.
    pub fn candidates(source: &Path, folders: &[PathBuf]) -> Vec<Self> {
        let (mut candidates, mut includers) = (Vec::new(), vec![source.to_owned()]);
        for include in prelude::first_includes(source, folders) {
            // The header might test the guard's macro, which would come too late.
            let Some(path) = include.path.clone().filter(|_| !include.follows_guard) else { break };
            let Some(text) = directive(&include, &path) else { break };
            candidates.push(Self { name: include.name, text, includers: includers.clone() });
            includers.push(path);
        }
        candidates
    }

    /// Whether `precompiled` can replace this header in the source. It cannot if the header
    /// includes the source, or a header between the two, because that file's code would then come
    /// in another order.
    pub fn is_stood_for_by(&self, precompiled: &Pch, compile: &Compile) -> bool {
        let includers = Vec::from_iter(self.includers.iter().flat_map(|it| it.canonicalize()));
        let headers = compile.search.users_headers(&precompiled.tracked.headers.paths);
        !headers.flat_map(|header| header.canonicalize()).any(|header| includers.contains(&header))
    }
}

fn directive(include: &FirstInclude, path: &Path) -> Option<String> {
    Some(match include {
        FirstInclude { is_beside: true, .. } => format!("#include \"{}\"\n", quotable(path)?),
        FirstInclude { is_quoted: true, name, .. } => format!("#include \"{name}\"\n"),
        FirstInclude { name, .. } => format!("#include <{name}>\n"),
    })
}

/// Whether precompiling a header saves time, when `uses` passes for the host and as many for each
/// target would use it. If every pass has a core to itself, waiting for the header only delays
/// them.
pub(crate) fn is_worthwhile(uses: usize, targets: usize, jobs: usize) -> bool {
    uses >= LEAST_USES && uses * (targets + 1) > jobs
}

/// Why a header cannot serve several sources, given all that it includes. These reasons do not
/// apply to one source's own preamble.
pub(crate) fn obstacle(compile: &Compile, read: &Read) -> Option<&'static str> {
    if !read.headers.iter().any(|header| header.ends_with(RUNTIME_HEADER)) {
        return Some("it does not include HIP's runtime header");
    }
    let asks_about_source = |header: &PathBuf| {
        let text = paths::text_in(header);
        ABOUT_THE_SOURCE.iter().any(|name| os::contains(&text, name))
    };
    let asks = compile.search.users_headers(&read.headers).any(asks_about_source);
    asks.then_some("it asks which source includes it")
}
