//! The precompiled headers that serve several sources: which of them a source can use, and whether
//! one is worth making. Each is looked for and made only once in a build.

use std::collections::HashMap;

use super::common_header::{self, CommonHeader};
use super::pch::{INSTANTIATE_TEMPLATES, Status};
use super::preamble_check;
use super::prelude::Prelude;
use crate::amd::clang::run::Compile;
use crate::cache::Step;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::sources::compiled::Read;
use crate::sources::source::Source;
use crate::sys::once::Once;

/// A header that several sources may use.
pub(crate) enum Shared {
    Prelude(Prelude),
    Common(CommonHeader),
}

impl Shared {
    /// The shared headers that the source can use, the best first.
    pub fn all_for(compile: &Compile) -> Vec<Self> {
        if compile.arguments.lacks_hip_headers {
            return Vec::new();
        }
        let (source, folders) = (&compile.source.path, compile.arguments.first_folders());
        let mut all = match Prelude::of(source, folders) {
            Prelude::Wrapper if compile.allows_users_headers() => {
                CommonHeader::candidates(source, folders).into_iter().map(Self::Common).collect()
            }
            Prelude::Wrapper => Vec::new(),
            Prelude::Runtime => vec![Self::Prelude(Prelude::Runtime)],
        };
        all.push(Self::Prelude(Prelude::Wrapper));
        all
    }

    fn name(&self) -> &str {
        match self {
            Self::Prelude(prelude) => prelude.name(),
            Self::Common(header) => &header.name,
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Prelude(prelude) => prelude.text(),
            Self::Common(header) => header.text.clone(),
        }
    }

    /// Turns the header's `status` into its status for one source, which may be unable to use it.
    fn for_source(&self, status: Status, compile: &Compile) -> Status {
        match (self, &status) {
            (Self::Common(header), Status::Ready(it)) if !header.is_stood_for_by(it, compile) => {
                Status::Useless
            }
            _ => status,
        }
    }
}

pub(crate) struct SharedHeaders {
    sources: Vec<Source>,
    /// The texts of the headers that save more than they cost in a first build, by the hash
    /// of the flags.
    worthwhile: Once<Digest, Vec<String>>,
    /// By the hash of the flags and their text.
    found: Once<(Digest, String), Result<Status>>,
    made: Once<(Digest, String), Result<Status>>,
}

impl SharedHeaders {
    pub fn new(sources: Vec<Source>) -> Self {
        let (worthwhile, found, made) = Default::default();
        Self { sources, worthwhile, found, made }
    }

    /// After an edit, a prelude is worth making even for one source.
    pub fn find_or_make(
        &self,
        compile: &Compile,
        shared: &Shared,
        is_edit: bool,
    ) -> Result<Status> {
        let helps_edits = is_edit && matches!(shared, Shared::Prelude(_));
        match self.find(compile, shared)? {
            Status::Missing(step) if helps_edits || self.is_worthwhile(compile, shared) => {
                self.make(compile, shared, &step)
            }
            status => Ok(status),
        }
    }

    fn is_worthwhile(&self, compile: &Compile, shared: &Shared) -> bool {
        let worthwhile = self.worthwhile.get(compile.search.key, || {
            let (context, source) = (compile.context, compile.source);
            let is_alike =
                |it: &&Source| it.flags == source.flags && it.relocatable == source.relocatable;
            // Bindings take a second pass over each source.
            let passes = 1 + usize::from(context.request.bindings.wanted);
            let (folders, mut best) = (compile.arguments.first_folders(), Vec::new());
            let mut uses = HashMap::<String, usize>::new();
            for Source { path, .. } in self.sources.iter().filter(is_alike) {
                let prelude = Prelude::of(path, folders);
                best.extend(std::iter::repeat_n(prelude, passes));
                if prelude == Prelude::Wrapper {
                    for header in CommonHeader::candidates(path, folders) {
                        *uses.entry(header.text).or_default() += passes;
                    }
                }
            }
            let (targets, jobs) = (context.targets.len(), context.jobs.limit());
            uses.retain(|_, uses| common_header::is_worthwhile(*uses, targets, jobs));
            let preludes = Prelude::worthwhile(best.into_iter());
            preludes.into_iter().map(Prelude::text).chain(uses.into_keys()).collect()
        });
        worthwhile.contains(&shared.text())
    }

    /// The header as earlier builds left it.
    pub fn find(&self, compile: &Compile, shared: &Shared) -> Result<Status> {
        let status = || compile.wanted(shared.name(), &[shared.text()])?.status();
        let status = self.found.get((compile.search.key, shared.text()), status)?;
        Ok(shared.for_source(status, compile))
    }

    fn make(&self, compile: &Compile, shared: &Shared, explained: &Step) -> Result<Status> {
        let status = self.made.get((compile.search.key, shared.text()), || {
            let texts = [shared.text()];
            let wanted = &compile.wanted(shared.name(), &texts)?;
            if let Shared::Prelude(_) = shared {
                let command = compile.command().arg(INSTANTIATE_TEMPLATES);
                return wanted.make(explained, command, || Ok(None));
            }
            let obstacle = &|read: &Read| common_header::obstacle(compile, read);
            preamble_check::make_if_safe(wanted, explained, &texts[0], obstacle)
        })?;
        Ok(shared.for_source(status, compile))
    }
}
