//! All that a library hands to a vendor's compiler.

use super::described::Subject;
use super::modules::{self, ModuleSource};
use super::prebuilt::{self, Finder};
use super::source::{self, Origin, Source, Wording};
use super::{instances, options, unity};
use crate::context::Context;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::target::Target;

pub(crate) struct Inputs {
    /// The library's own sources, and then the prebuilt objects with relocatable device code.
    pub sources: Vec<Source>,
    pub modules: Vec<ModuleSource>,
    /// The other prebuilt objects, each with its blob. They are linked as they are.
    pub plain_objects: Vec<(Source, Digest)>,
}

impl Inputs {
    pub fn list(context: &Context, word: Wording, find: Finder) -> Result<Self> {
        options::check_wrapper(context)?;
        let own = source::list(context.call(), word)?;
        let own = instances::add_to_all(context, context.request, own)?;
        let mut sources = unity::combine(context, own)?;
        let modules = modules::list(context, word)?;
        let prebuilt = prebuilt::read_all(context.call(), find)?;
        sources.extend(prebuilt.sources);
        Ok(Self { sources, modules, plain_objects: prebuilt.plain_objects })
    }

    /// The sources of the library and of its modules that are text, and not prebuilt.
    pub fn to_compile(&self) -> impl Iterator<Item = &Source> {
        let all = self.sources.iter().chain(self.modules.iter().map(|it| &it.source));
        all.filter(|source| !source.is_prebuilt())
    }

    /// The files that a person edits, also those that a generated source includes.
    pub fn users_files(&self) -> impl Iterator<Item = &Source> {
        self.to_compile().flat_map(|source| match &source.origin {
            Origin::Unity { members, .. } => members,
            _ => std::slice::from_ref(source),
        })
    }

    /// What bindings are made of. `targets` are those of the library's own sources.
    pub fn subjects<'a>(&'a self, targets: &'a [Target]) -> Vec<Subject<'a>> {
        let own = self.sources.iter().filter(|it| !it.is_prebuilt()).map(|it| (it, None, targets));
        let modules = self.modules.iter().map(|it| (&it.source, Some(&*it.module), &*it.targets));
        let subject = |(source, module, targets): (&'a Source, _, _)| {
            // A pass adds the script's instances itself, to tell the source from its headers.
            let source = if let [as_written] = source.members() { as_written } else { source };
            Subject { source, module, targets }
        };
        own.chain(modules).map(subject).collect()
    }
}
