//! One run of nvcc, which is repeated only if something that it read has changed.

use std::path::Path;

use crate::cache::{Blobs, Step, Task};
use crate::error::{Error, NvidiaCause, Result, ToolFailure};
use crate::formats::digest::Digest;
use crate::nvidia::context::Context;
use crate::nvidia::flags::arguments;
use crate::nvidia::flags::quoting::{self, for_host_compiler};
use crate::nvidia::flags::user_flags::Meaning;
use crate::settings;
use crate::settings::language::Language;
use crate::sources::assembler_files::AssemblerFiles;
use crate::sources::compiled::{Keep, Read, depfile_of};
use crate::sources::headers::Tracker;
use crate::sources::options;
use crate::sources::search::Search;
use crate::sources::source::Source;
use crate::sys::jobs::Priority;
use crate::sys::paths;

pub(crate) struct Nvcc<'a> {
    pub context: &'a Context<'a>,
    pub tracker: Tracker,
}

pub(crate) struct Pass<'a> {
    pub source: &'a Source,
    /// What it is compiled for, in messages: `sm_80, sm_90`.
    pub side: &'a str,
    pub flags: &'a [Meaning],
    /// What to make, and for which GPUs. These are our own words, and go to nvcc as they are.
    pub task: &'a [String],
    pub priority: Priority,
}

impl Nvcc<'_> {
    /// The pass's result, compiled only if it is not fresh. Its warnings are shown either way.
    pub fn run<T: Blobs>(&self, pass: &Pass, keep: Keep<T>) -> Result<T> {
        let (context, source, plain) = (self.context, pass.source, &arguments::plain(pass.flags));
        let key = options::digest(context, plain, names_real_paths(pass.flags))?;
        let task = Digest::of_all(pass.task.iter().chain([&source.id]));
        let step = context.step(Task::Compile, &[&source.shown, &pass.side]);
        let step = step.input("a flag", Digest::of_all([key, task]));
        let search = &self.tracker.search_once(key, || {
            let command = context.nvcc(&[])?.args(arguments::worded(pass.flags)?);
            let command = command.arg(for_host_compiler("-v"));
            Search::of_host_compiler(context, command, plain, Language::Cpp, key)
        })?;
        let compile = |step: &Step, output: &Path| self.compile(pass, step, search, output);
        Ok(self.tracker.run(context, (step, source), search, keep, compile)?.made)
    }

    fn compile(&self, pass: &Pass, step: &Step, search: &Search, output: &Path) -> Result<Read> {
        let (context, source, depfile) = (self.context, pass.source, &depfile_of(output));
        let mut flags = arguments::worded(pass.flags)?;
        // `__FILE__` is made the same in every checkout. So is every other path in the output,
        // unless a debugger must find the sources.
        let kind = if names_real_paths(pass.flags) { "macro" } else { "file" };
        let maps = context.roots.iter().rev().map(|root| root.prefix_map(kind));
        flags.extend(maps.map(|map| for_host_compiler(&map)));
        // sccache runs nvcc's steps itself, and loses the file of LTO IR between two of them.
        let has_lto_ir = pass.task.iter().any(|word| word.contains(",lto_"));
        let wrapper = match &context.settings.wrapper[..] {
            [program, ..] if has_lto_ir && settings::is_sccache(program) => &[],
            wrapper => wrapper,
        };
        // The seed goes into the names of static variables, which would otherwise be random.
        let seed = format!("-frandom-seed={}", Digest::of(&source.id).short() as u32);
        let command = (context.nvcc(wrapper)?.args(&flags).args(pass.task))
            .args([&seed, "-MD", "-MT", "output", "-MF", &paths::text(depfile)])
            .args(["-o", quoting::path(&paths::text(output))?])
            .args(["-x", "cu", quoting::path(&paths::text(&source.path))?]);
        // The names of temporary files go into the object, and are random in any other folder. A
        // wrapper chooses that folder itself.
        let command = command.args(wrapper.is_empty().then_some("--objdir-as-tempdir"));
        let (input, blame) = (&*source.path, |failure| self.blame(source, pass.side, failure));
        let read = Read::of_run(context, (step, pass.priority), &command, [input, depfile], blame)?;
        let preprocess = context.toolchain.command(&context.toolchain.host_compiler);
        let preprocess = preprocess.args(self.preprocessor_flags(pass.flags));
        let assembler_files =
            AssemblerFiles::of_preprocessed(context, search, input, &read.headers, preprocess)?;
        Ok(Read { assembler_files, ..read })
    }

    /// The flags with which the host compiler preprocesses a source as it does when nvcc calls it.
    fn preprocessor_flags(&self, flags: &[Meaning]) -> Vec<String> {
        let mut flags = flags.to_vec();
        flags.retain(|meaning| !matches!(meaning, Meaning::Nvcc(_)));
        let headers = &self.context.toolchain.include_dir;
        for folder in [headers.clone(), headers.join("cccl")] {
            flags.push(Meaning::Folder("-I".into(), paths::text(&folder)));
        }
        let cuda = ["-D__CUDACC__", "-D__NVCC__", "-x", "c++"].map(String::from);
        [&arguments::plain(&flags)[..], &cuda].concat()
    }

    fn blame(&self, source: &Source, side: &str, failure: ToolFailure) -> NvidiaCause {
        let toolchain = &self.context.toolchain;
        let is_about_compiler =
            |line: &&str| line.contains("host_config.h") && line.contains("error");
        if let Some(line) = failure.printed.lines().find(is_about_compiler) {
            let complaint =
                line.rsplit("-- ").next().unwrap_or(line).split(" The nvcc flag").next();
            let (newest, installed) = toolchain.accepted_host_compiler(self.context.env);
            return NvidiaCause::HostCompilerRejected {
                version: toolchain.version.clone(),
                compiler: toolchain.host_compiler.clone(),
                complaint: complaint.unwrap_or(line).to_owned(),
                newest,
                installed,
            };
        }
        let (file, targets) = (source.shown.clone(), side.to_owned());
        let is_unity = source.members().len() > 1;
        NvidiaCause::Rejected { file, targets, is_unity, failure }
    }
}

/// Whether a debugger or another tool is to go from nvcc's output back to the source.
fn names_real_paths(flags: &[Meaning]) -> bool {
    flags.iter().any(|meaning| match meaning {
        Meaning::Host(word) => word.starts_with("-g") && word != "-g0" || word.contains("coverage"),
        _ => false,
    })
}

/// The error for a file of nvcc's that we cannot read.
pub(crate) fn unknown_output(context: &Context, file: &str, problem: impl ToString) -> Error {
    let (file, toolchain) = (file.to_owned(), context.tools.name.clone());
    Error::of(NvidiaCause::UnknownOutput { file, toolchain, problem: problem.to_string() })
}
