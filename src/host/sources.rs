//! C, C++ and assembly that is no HIP. The system's compiler builds it, as it would under `cc`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use super::code::HostObject;
use super::compiler::{HostCompiler, quiet_build};
use crate::cache::{Input, Stamp, Step, Task, Warned};
use crate::context::Context;
use crate::error::{CompileCause, Error, IoContext, Result};
use crate::formats::depfile;
use crate::formats::digest::Digest;
use crate::formats::target::Platform;
use crate::settings::language::Language;
use crate::sources::assembler_files::AssemblerFiles;
use crate::sources::database::Entry;
use crate::sources::headers::{Read, Tracker};
use crate::sources::search::Search;
use crate::sources::source::HOST;
use crate::sources::{flag_files, options, shipped, source};
use crate::sys::jobs::Priority;
use crate::sys::paths;

struct HostSource {
    path: PathBuf,
    shown: String,
    language: Language,
    flags: Vec<String>,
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

    fn compiler(&self, source: &HostSource) -> &HostCompiler {
        let compiler = if source.language == Language::Cpp { &self.cpp } else { &self.c };
        compiler.as_ref().expect("each source's compiler was looked for")
    }

    /// How each source is compiled, for an editor.
    pub fn commands(&self) -> impl Iterator<Item = Entry> {
        self.sources.iter().map(|source| {
            let compiler = self.compiler(source);
            let language = ["-c", "-x", source.language.name()].map(String::from);
            let program = [paths::text(&compiler.program)];
            let arguments = [&program, &compiler.flags[..], &source.flags, &language].concat();
            Entry::new(&Entry::start(&arguments), &[], &source.path)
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

    fn compile(&self, context: &Context, source: &HostSource) -> Result<HostObject> {
        let flags = [&self.compiler(source).flags[..], &source.flags].concat();
        let program = &self.compiler(source).program;
        context.watch(program);
        let (stamp, flags_digest) =
            (Stamp::of(program)?.digest(), options::digest(context, &flags, false)?);
        let key = Digest::of_all([stamp, flags_digest, Digest::of(source.language.name())]);
        let search = &self.tracker.search_once(key, || {
            let command = self.compiler(source).command.clone().args(&source.flags);
            Search::of_host_compiler(context, command, &flags, source.language, key)
        })?;
        let step = (context.step(Task::Compile, &[&source.shown, &HOST]).shared())
            .input("the compiler", stamp)
            .input("a flag", flags_digest)
            // The object names files by their real paths, so it is of no use in another checkout.
            .input("a folder", Digest::of_all(flags.iter().chain([&paths::text(&source.path)])))
            .input(Input::Source, context.input(&source.path)?);
        let run = |explained: &Step| self.run(context, source, explained, search);
        let tracked = self.tracker.run(context, &step, search, Some(source.path.clone()), run)?;
        let blob = context.replay_warnings(tracked.made)?;
        let id = format!("{:016x}", Digest::of_all([&context.library.id, &source.shown]).short());
        let shown = source.shown.clone();
        Ok(HostObject { id, shown, relocatable: false, blob, registrations: None })
    }

    /// Gives what the compiler read, and the object.
    fn run(
        &self,
        context: &Context,
        source: &HostSource,
        step: &Step,
        search: &Search,
    ) -> Result<(Read, Warned<Digest>)> {
        let scratch = context.store.scratch()?;
        let (object, depfile) = (scratch.join("output.o"), scratch.join("output.d"));
        let compiler = self.compiler(source).command.clone().args(&source.flags);
        let compiler = compiler.args(["-x", source.language.name()]);
        let mut command = compiler.clone();
        let is_preprocessed = source.language != Language::Assembly;
        if is_preprocessed {
            command = command.args(["-MD", "-MT", "output", "-MF"]).path(&depfile);
        }
        command = command.arg("-o").path(&object).arg("-c");
        let blame =
            |failure| CompileCause::HostSourceRejected { file: source.shown.clone(), failure };
        let run = || Ok((SystemTime::now(), command.path(&source.path).run(blame)?));
        let (start, printed) = context.perform(step, Priority::Spare, run)?;

        let mut read = Read::since(start);
        let assembler_files = if is_preprocessed {
            let files = depfile::parse(&fs::read_to_string(&depfile).cannot("read", &depfile)?);
            read.headers.extend(files.iter().map(|file| context.package.root.join(file)));
            AssemblerFiles::of_preprocessed(context, search, &source.path, &read.headers, compiler)?
        } else {
            AssemblerFiles::of_assembly(context, search, &source.path)
        };
        read.add(assembler_files);
        let warnings = context.store.put(context.roots.portable(&printed.stderr))?;
        Ok((read, Warned { warnings, made: context.store.put_file(&object)? }))
    }
}

fn list(context: &Context) -> Result<Vec<HostSource>> {
    let request = context.request;
    let (mut list, mut seen) = (Vec::new(), HashSet::new());
    for given in request.sources.host.iter().filter(|_| !request.device_only) {
        let path = source::existing_file(context.call(), given, "source")?;
        let real = path.canonicalize().cannot("read", &path)?;
        let shown = context.package.show(&path);
        let language = Language::of(&path)
            .ok_or_else(|| Error::of(CompileCause::UnknownHostLanguage(shown.clone())))?;
        let own_flags = request
            .flags
            .by_file
            .iter()
            .filter(|it| it.source.canonicalize().is_ok_and(|it| it == real));
        let own_flags = Vec::from_iter(own_flags.map(|it| it.flag.clone()));
        let flags = flag_files::without_response_files(context.call(), &own_flags)?;
        if seen.insert(real) {
            list.push(HostSource { path, shown, language, flags });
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
    let is_systems =
        |it: &&PathBuf| it.canonicalize().is_ok_and(|it| it == Path::new("/usr/include"));
    for folder in context.tools.include_dirs.iter().filter(|folder| !is_systems(folder)) {
        build.flag(format!("-isystem{}", folder.display()));
    }
    request.warnings.all.map(|enabled| build.warnings(enabled));
    request.warnings.extra.map(|enabled| build.extra_warnings(enabled));
    build.warnings_into_errors(request.warnings.into_errors);
    HostCompiler::of(&build, context.env)
}
