//! One run of clang, and what it read and said.

use std::borrow::Cow;
use std::path::Path;

use super::arguments::Arguments;
use super::flags;
use crate::amd::context::Context;
use crate::cache::Step;
use crate::error::{CompileCause, Result};
use crate::formats::digest::Digest;
use crate::sources::compiled::{Read, depfile_of};
use crate::sources::headers::Tracker;
use crate::sources::search::Search;
use crate::sources::source::Source;
use crate::sys::command::Command;
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// The arguments that all sources share for one *side*, which is the host or one GPU target, and
/// for one kind of device code, which is ordinary or relocatable.
pub(crate) struct Recipe {
    /// `host` or a target id.
    pub side: String,
    pub arguments: Arguments,
    pub digest: Digest,
}

impl Recipe {
    /// Its arguments, and then the source's own.
    pub fn arguments_for(&self, source: &Source) -> Cow<'_, Arguments> {
        match &source.flags[..] {
            [] => Cow::Borrowed(&self.arguments),
            own => Cow::Owned(self.arguments.with(own)),
        }
    }
}

/// The two recipes of one side.
pub(crate) struct Recipes {
    pub ordinary: Recipe,
    pub relocatable: Recipe,
}

impl Recipes {
    pub fn new(context: &Context, side: &str, arguments: Arguments) -> Result<Self> {
        let recipe = |arguments: Arguments| -> Result<_> {
            let digest = flags::digest(context, &arguments)?;
            Ok(Recipe { side: side.to_owned(), arguments, digest })
        };
        let relocatable = recipe(arguments.with(["-fgpu-rdc"]))?;
        Ok(Self { ordinary: recipe(arguments)?, relocatable })
    }

    pub fn for_source(&self, source: &Source) -> &Recipe {
        if source.relocatable { &self.relocatable } else { &self.ordinary }
    }
}

/// One pass over one source. It may take several runs of clang, as when a header is precompiled.
#[derive(Clone, Copy)]
pub(crate) struct Compile<'a> {
    pub context: &'a Context<'a>,
    pub tracker: &'a Tracker,
    pub source: &'a Source,
    pub recipe: &'a Recipe,
    /// Those of the recipe, and the source's own.
    pub arguments: &'a Arguments,
    pub search: &'a Search,
    pub priority: Priority,
}

impl Compile<'_> {
    /// clang with the pass's arguments.
    pub fn command(&self) -> Command {
        let (Context { toolchain, .. }, settings) = (self.context, &self.context.settings);
        // A wrapper does not know that some flags name files, such as bitcode libraries.
        let mark = (!settings.wrapper.is_empty()).then(|| flags::mark(self.recipe.digest));
        let clang = toolchain.command(toolchain.clang()).behind(&settings.wrapper).args(mark);
        let naming = self.arguments.naming(settings.is_debug_build);
        clang.args(naming.flags(&self.context.roots)).args(self.arguments.to_run())
    }

    pub fn run(&self, step: &Step, command: Command, input: &Path, output: &Path) -> Result<Read> {
        let (Self { context, source, recipe, .. }, depfile) = (self, &depfile_of(output));
        // Newer drivers drop `-MF` from a device pass, so we speak to the preprocessor itself. Also,
        // ccache and sccache leave these flags out of their keys, and obey them even on a hit.
        let list_headers =
            ["-dependency-file", &paths::text(depfile), "-MT", "output", "-sys-header-deps"];
        let command = command.args(list_headers.iter().flat_map(|word| ["-Xpreprocessor", word]));
        let command = command.arg("-o").path(output).args(["-x", "hip"]).path(input);
        let blame = |failure| {
            let (file, side) = (source.shown.clone(), recipe.side.clone());
            CompileCause::Rejected { file, side, is_unity: source.members().len() > 1, failure }
        };
        let mut read =
            Read::of_run(context, (step, self.priority), &command, [input, depfile], blame)?;
        let store = context.store.in_place_folder().as_os_str().as_encoded_bytes();
        read.headers.retain(|file| !file.as_os_str().as_encoded_bytes().starts_with(store));

        // clang's last line, "1 warning generated when compiling for gfx90a", differs between
        // passes. Without that line their warnings are equal, and are shown once.
        let lines =
            read.warnings.lines().filter(|it| !it.contains(" generated when compiling for "));
        let mut warnings = Vec::from_iter(lines).join("\n");
        // Remarks differ between targets, and do not say which they are about.
        if warnings.contains(": remark: ") {
            warnings =
                format!("hip-build: remarks on {} for {}:\n{warnings}", source.shown, recipe.side);
        }
        Ok(Read { warnings, ..read })
    }
}
