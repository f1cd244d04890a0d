//! One run of clang, and what it read and said.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::arguments::Arguments;
use super::flags;
use crate::amd::context::Context;
use crate::cache::Step;
use crate::error::{CompileCause, IoContext, Result};
use crate::formats::depfile;
use crate::formats::digest::Digest;
use crate::sources::headers::{Read, Tracker};
use crate::sources::options;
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
    pub fn arguments_for(&self, source: &Source) -> Arguments {
        self.arguments.with(&source.flags)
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

pub(crate) struct Clang<'a> {
    pub context: &'a Context<'a>,
    pub tracker: Tracker,
}

/// A compile that has to run.
pub(crate) struct Job<'a> {
    pub step: &'a Step,
    pub priority: Priority,
    pub command: Command,
    pub input: &'a Path,
    pub output: &'a Path,
    /// What an error calls the input, and the side that it is compiled for.
    pub shown: &'a str,
    pub side: &'a str,
    pub is_unity: bool,
}

impl<'a> Job<'a> {
    /// A job whose failure the user never sees.
    pub fn unreported(
        step: &'a Step,
        priority: Priority,
        command: Command,
        input: &'a Path,
        output: &'a Path,
    ) -> Self {
        Self { step, priority, command, input, output, shown: "", side: "", is_unity: false }
    }
}

impl<'a> Clang<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        options::check_wrapper(context)?;
        Ok(Self { context, tracker: Tracker::default() })
    }

    pub fn is_wrapped(&self) -> bool {
        !self.context.settings.wrapper.is_empty()
    }

    /// clang with `arguments`, which are those of `recipe` for one source.
    pub fn command_with(&self, recipe: &Recipe, arguments: &Arguments) -> Command {
        let (context, toolchain) = (self.context, &self.context.toolchain);
        let command = match context.settings.wrapper.split_first() {
            // A wrapper does not know that some flags name files, such as bitcode libraries.
            Some((wrapper, args)) => (toolchain.command(wrapper).args(args))
                .path(toolchain.clang())
                .arg(flags::mark(recipe.digest)),
            None => toolchain.command(toolchain.clang()),
        };
        let naming = arguments.naming(context.settings.is_debug_build);
        command.args(naming.flags(&context.roots)).args(arguments.to_run())
    }

    /// Where clang looks for headers under `recipe` and a source's `own_flags`.
    pub fn search(&self, recipe: &Recipe, own_flags: &[String]) -> Result<Arc<Search>> {
        let key = match own_flags {
            [] => recipe.digest,
            _ => Digest::of_all([
                recipe.digest,
                flags::digest(self.context, &Arguments::of(own_flags))?,
            ]),
        };
        let (context, arguments) = (self.context, || recipe.arguments.with(own_flags));
        self.tracker.search_once(key, || {
            super::search::of_clang(context, &context.toolchain, &arguments(), key)
        })
    }

    /// Gives the headers that were read, and any warnings.
    pub fn run(&self, job: Job) -> Result<(Read, String)> {
        let (context, depfile) = (self.context, job.output.with_extension("d"));
        // Newer drivers drop `-MF` from a device pass, so we speak to the preprocessor itself. Also,
        // ccache and sccache leave these flags out of their keys, and obey them even on a hit.
        let list_headers =
            ["-dependency-file", &paths::text(&depfile), "-MT", "output", "-sys-header-deps"];
        let command =
            job.command.args(list_headers.iter().flat_map(|word| ["-Xpreprocessor", word]));
        let command = command.arg("-o").path(job.output).args(["-x", "hip"]).path(job.input);
        let blame = |failure| CompileCause::Rejected {
            file: job.shown.to_owned(),
            side: job.side.to_owned(),
            is_unity: job.is_unity,
            failure,
        };
        let run = || Ok((SystemTime::now(), command.run(blame)?));
        let (start, printed) = context.perform(job.step, job.priority, run)?;

        let files = depfile::parse(&fs::read_to_string(&depfile).cannot("read", &depfile)?);
        let store = paths::text(context.store.in_place_folder());
        let headers = (files.iter())
            .filter(|file| !file.starts_with(&store) && file.as_str() != job.input.as_os_str())
            .map(|file| context.package.root.join(file));
        // clang's last line, "1 warning generated when compiling for gfx90a", differs between
        // passes. Without that line their warnings are equal, and are shown once.
        let is_count = |line: &str| line.contains(" generated when compiling for ");
        let warnings: Vec<_> = printed.stderr.lines().filter(|line| !is_count(line)).collect();
        let mut warnings = warnings.join("\n");
        // Remarks differ between targets, and do not say which they are about.
        if warnings.contains(": remark: ") {
            warnings = format!("hip-build: remarks on {} for {}:\n{warnings}", job.shown, job.side);
        }
        Ok((Read { headers: headers.collect(), ..Read::since(start) }, warnings))
    }
}
