//! C, C++ and assembly that is no HIP. The system's compiler builds it, as it would under `cc`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use super::code::HostObject;
use super::compiler::{HostCompiler, quiet_build};
use crate::cache::{Stamp, Step, Task};
use crate::context::Context;
use crate::error::{CompileCause, Error, IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::target::Platform;
use crate::settings::language::Language;
use crate::sources::assembler_files::AssemblerFiles;
use crate::sources::compiled::{Output, Read, depfile_of};
use crate::sources::database::Entry;
use crate::sources::headers::Tracker;
use crate::sources::search::Search;
use crate::sources::source::{HOST, Source};
use crate::sources::{flag_files, options, shipped};
use crate::sys::jobs::Priority;
use crate::sys::paths;

struct HostSource {
    source: Source,
    language: Language,
}

pub(crate) struct HostSources {
    sources: Vec<HostSource>,
    /// Each is looked for only if a source needs it.
    c: Option<HostCompiler>,
    cpp: Option<HostCompiler>,
    tracker: Tracker,
}

impl HostSources {
    pub fn new(context: &Context) -> Result<Self> {
        let sources = list(context)?;
        let compiler = |cpp: bool| {
            let is_needed = sources.iter().any(|it| (it.language == Language::Cpp) == cpp);
            is_needed.then(|| compiler(context, cpp)).transpose()
        };
        Ok(Self { c: compiler(false)?, cpp: compiler(true)?, sources, tracker: Tracker::default() })
    }

    fn compiler(&self, language: Language) -> &HostCompiler {
        let compiler = if language == Language::Cpp { &self.cpp } else { &self.c };
        compiler.as_ref().expect("each source's compiler was looked for")
    }

    /// How each source is compiled, for an editor.
    pub fn commands(&self) -> impl Iterator<Item = Entry> {
        self.sources.iter().map(|HostSource { source, language }| {
            let HostCompiler { program, flags, .. } = self.compiler(*language);
            let start = Entry::start(&[&[paths::text(program)], &flags[..]].concat());
            Entry::new(&start, &source.flags, language.name(), &source.path)
        })
    }

    /// Starts no further source once the rest of the build has `failed`.
    pub fn compile_all(&self, context: &Context, failed: &AtomicBool) -> Result<Vec<HostObject>> {
        context.jobs.progress.expect(self.sources.len());
        let objects = context.jobs.map(&self.sources, |source| {
            (!failed.load(Ordering::Relaxed))
                .then(|| context.jobs.progress.count(|| self.compile(context, source)))
                .transpose()
        })?;
        Ok(objects.into_iter().flatten().collect())
    }

    fn compile(
        &self,
        context: &Context,
        &HostSource { ref source, language }: &HostSource,
    ) -> Result<HostObject> {
        let HostCompiler { program, flags, command } = self.compiler(language);
        let (flags, command) =
            ([&flags[..], &source.flags].concat(), command.clone().args(&source.flags));
        context.watch(program);
        let (stamp, flags_digest) =
            (Stamp::of(program)?.digest(), options::digest(context, &flags, false)?);
        let key = Digest::of_all([stamp, flags_digest, Digest::of(language.name())]);
        let ask = || Search::of_host_compiler(context, command.clone(), &flags, language, key);
        let search = &self.tracker.search_once(key, ask)?;
        let step = (context.step(Task::Compile, &[&source.shown, &HOST]))
            .input("the compiler", stamp)
            .input("a flag", flags_digest)
            // The object names files by their real paths, so it is of no use in another checkout.
            .input("a folder", Digest::of_all(flags.iter().chain([&paths::text(&source.path)])));
        let compile = |step: &Step, object: &Path| {
            let (compiler, input) = (command.args(["-x", language.name()]), &*source.path);
            let (mut command, depfile) = (compiler.clone(), &depfile_of(object));
            // Plain assembly is not preprocessed, so the compiler would write no depfile.
            match language {
                Language::Assembly => fs::write(depfile, "").cannot("write", depfile)?,
                _ => command = command.args(["-MD", "-MT", "output", "-MF"]).path(depfile),
            }
            let command = command.arg("-o").path(object).arg("-c").path(input);
            let blame =
                |failure| CompileCause::HostSourceRejected { file: source.shown.clone(), failure };
            let read =
                Read::of_run(context, (step, Priority::Spare), &command, [input, depfile], blame)?;
            let assembler_files = match language {
                Language::Assembly => AssemblerFiles::of_assembly(context, search, input),
                _ => AssemblerFiles::of_preprocessed(
                    context,
                    search,
                    input,
                    &read.headers,
                    compiler,
                )?,
            };
            Ok(Read { assembler_files, ..read })
        };
        let keep = &|output: &Output| context.store.put_file(output.file);
        let blob = self.tracker.run(context, (step, source), search, keep, compile)?.made;
        Ok(HostObject::plain(&source.id, &source.shown, false, blob))
    }
}

fn list(context: &Context) -> Result<Vec<HostSource>> {
    let (request, mut list, mut seen) = (context.request, Vec::new(), HashSet::new());
    for given in request.sources.host.iter().filter(|_| !request.device_only) {
        let source = Source::of_file(context.call(), given, "")?;
        let unknown = || Error::of(CompileCause::UnknownHostLanguage(source.shown.clone()));
        let language = Language::of(&source.path).ok_or_else(unknown)?;
        let own = request.flags.by_file.iter().filter(|it| paths::is_same(&it.source, given));
        let own = Vec::from_iter(own.map(|it| it.flag.clone()));
        let flags = flag_files::without_response_files(context.call(), &own)?;
        if seen.insert(source.real_path()?) {
            list.push(HostSource { source: Source { flags, ..source }, language });
        }
    }
    Ok(list)
}

fn compiler(context: &Context, cpp: bool) -> Result<HostCompiler> {
    let (request, scratch) = (context.request, context.store.scratch()?);
    let mut build = quiet_build(context.env, &scratch);
    build
        .cpp(cpp)
        .opt_level_str(&options::host_opt_level(context))
        .debug(options::host_debug(context));
    if cpp {
        build.std(&context.request.options.standard());
    }
    build.includes(options::include_dirs(context.call())?);
    for definition in options::definitions(context)? {
        build.define(&definition, None);
    }
    // HIP's headers serve two vendors, and only its own compiler tells them which.
    let platform = match context.tools.platform {
        Platform::Amd => "__HIP_PLATFORM_AMD__",
        Platform::Nvidia => "__HIP_PLATFORM_NVIDIA__",
    };
    if !request.options.cuda || context.tools.platform == Platform::Amd {
        build.define(platform, None);
    }
    if request.options.cuda && context.tools.platform == Platform::Amd {
        build.flag(format!("-isystem{}", shipped::headers(context.package)?.join("amd").display()));
    }
    // Naming the system's own folder would put it before the C++ library's, which must come first.
    for folder in context.tools.include_dirs.iter().filter(|it| !paths::is_same(it, "/usr/include"))
    {
        build.flag(format!("-isystem{}", folder.display()));
    }
    request.warnings.all.map(|enabled| build.warnings(enabled));
    request.warnings.extra.map(|enabled| build.extra_warnings(enabled));
    build.warnings_into_errors(request.warnings.into_errors);
    HostCompiler::of(&build, context.env)
}
