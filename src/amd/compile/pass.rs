//! The passes over one source: one for the host, and one for each target.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::device_libs;
use super::host;
use super::prebuilt;
use super::temporaries;
use crate::amd::clang::arguments::Arguments;
use crate::amd::clang::driver::{self, LinkFlags};
use crate::amd::clang::flags::{self, Flags};
use crate::amd::clang::run::{Clang, Job, Recipe, Recipes};
use crate::amd::clang::source_paths::{self, Naming};
use crate::amd::context::Context;
use crate::amd::ir_store::{IrForm, IrStore, Kept, NewIr};
use crate::amd::precompiled::choice::Precompiled;
use crate::amd::precompiled::pch::Compile;
use crate::cache::{Blobs, Input, Step, Task, Warned};
use crate::cargo::manifest::Variant;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::host::code::Adapted;
use crate::sources::assembler_files::AssemblerFiles;
use crate::sources::headers::Read;
use crate::sources::search::Search;
use crate::sources::source::HOST;
use crate::sources::source::{Origin, Source};
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// The flags that keep clang from optimising.
const FRONT_END_ONLY: [&str; 2] = ["-Xclang", "-disable-llvm-passes"];

pub(super) struct Passes<'a> {
    clang: Clang<'a>,
    pub host: Recipes,
    /// One for each target.
    pub device: Vec<DeviceRecipes>,
    pub link_flags: Arc<LinkFlags>,
    pub ir: IrStore<'a>,
    precompiled: Precompiled,
}

pub(super) struct DeviceRecipes {
    pub target: Target,
    pub recipes: Recipes,
}

pub(super) struct Pass<'a, T> {
    pub source: &'a Source,
    pub recipe: &'a Recipe,
    pub priority: Priority,
    pub output_flags: &'a [&'a str],
    /// Makes blobs of clang's output.
    pub keep: &'a dyn Fn(&Output) -> Result<T>,
}

pub(super) struct Output<'a> {
    pub file: &'a Path,
    pub headers: &'a [PathBuf],
    pub search: &'a Search,
    /// The files that the source's assembly reads. IR only names them.
    assembler_files: &'a AssemblerFiles,
}

impl<'a> Passes<'a> {
    pub fn new(context: &'a Context<'a>, sources: &[Source]) -> Result<Self> {
        let (clang, flags) = (Clang::new(context)?, Flags::new(context)?);
        let host = Recipes::new(context, HOST, flags.host.with(["--cuda-host-only"]))?;
        let link_flags = Arc::new(LinkFlags::new(flags.device.clone()));
        let ir = IrStore::new(context, Arc::clone(&link_flags));
        let targets = &context.targets;
        let device = context.jobs.map(targets, |target| {
            let own = flags::for_target(context, &flags.device, target)?;
            let defaults = driver::ask(context, &own, target)?.device_libs;
            let arch = &format!("--offload-arch={target}");
            let all = (own.with([arch, "--cuda-device-only", "--no-gpu-bundle-output"]))
                .with(device_libs::flags(context, &ir, target, &defaults)?);
            Ok(DeviceRecipes {
                target: target.clone(),
                recipes: Recipes::new(context, target.as_str(), all)?,
            })
        })?;
        let precompiled = Precompiled::new(sources);
        Ok(Self { clang, host, device, link_flags, ir, precompiled })
    }

    pub fn for_target(&self, target: &Target) -> &DeviceRecipes {
        self.device.iter().find(|it| it.target == *target).expect("a target of this build")
    }

    pub fn host(&self, source: &Source, priority: Priority) -> Result<Adapted> {
        let context = self.clang.context;
        let recipe = self.host.for_source(source);
        let mut adapted = match &source.origin {
            Origin::Prebuilt { object, .. } => {
                let adapt = |object: &Path| host::adapt(context, source, object);
                prebuilt::host_object(context, source, *object, adapt)?
            }
            _ => {
                let keep = &|output: &Output| host::adapt(context, source, output.file);
                self.run(&Pass { source, recipe, priority, output_flags: &[], keep })?
            }
        };
        if recipe.arguments_for(source).naming(context.settings.is_debug_build)
            == Naming::Placeholders
        {
            adapted.blob = source_paths::localize(context, adapted.blob)?;
        }
        Ok(adapted)
    }

    /// An ordinary source's linked code for one target.
    pub fn code_object(&self, source: &Source, device: &DeviceRecipes) -> Result<Digest> {
        let context = self.clang.context;
        let keep = &|output: &Output| context.store.put_file(output.file);
        let (recipe, priority) = (&device.recipes.ordinary, Priority::Critical);
        let output_flags = driver::like_a_plain_call(context, &recipe.arguments_for(source))?;
        self.run(&Pass { source, recipe, priority, output_flags, keep })
    }

    /// Whether clang leaves the optimisation of this source to its slices.
    pub fn is_incremental(&self, source: &Source) -> bool {
        let suits = |device: &DeviceRecipes| {
            device.recipes.for_source(source).arguments_for(source).can_optimise_later()
        };
        self.clang.context.settings.incremental && self.device.iter().all(suits)
    }

    /// An ordinary source's IR for one target, before any optimisation.
    pub fn self_contained(&self, source: &Source, device: &DeviceRecipes) -> Result<Variant> {
        let keep = &|output: &Output| {
            self.keep(source, device, IrForm::SelfContainedText(output.file), output, true)
        };
        let output_flags = &[&["-S", "-emit-llvm"][..], &FRONT_END_ONLY].concat();
        let (recipe, priority) = (&device.recipes.ordinary, Priority::Critical);
        let kept = self.run(&Pass { source, recipe, priority, output_flags, keep })?;
        self.variant(source, kept)
    }

    pub fn relocatable(&self, source: &Source, device: &DeviceRecipes) -> Result<Variant> {
        let context = self.clang.context;
        let keep = |output: &Output, unoptimised| {
            self.keep(source, device, IrForm::Bitcode(output.file), output, unoptimised)
        };
        let kept = if let Origin::Prebuilt { bitcode, .. } = &source.origin {
            prebuilt::device_code(context, source, bitcode, &device.target, |file| {
                let (search, assembler_files) = (&Search::default(), &AssemblerFiles::default());
                keep(&Output { file, headers: &[], search, assembler_files }, false)
            })?
        } else {
            let unoptimised = self.is_incremental(source);
            let output_flags = if unoptimised { &FRONT_END_ONLY[..] } else { &[] };
            let (recipe, priority) = (&device.recipes.relocatable, Priority::Critical);
            self.run(&Pass {
                source,
                recipe,
                priority,
                output_flags,
                keep: &|output| keep(output, unoptimised),
            })?
        };
        self.variant(source, kept)
    }

    fn variant(&self, source: &Source, kept: Kept) -> Result<Variant> {
        let variant = self.clang.context.store.read_json(kept.variant)?;
        self.ir.keep_known(&source.id, &variant)?;
        Ok(variant)
    }

    fn keep(
        &self,
        source: &Source,
        device: &DeviceRecipes,
        form: IrForm,
        output: &Output,
        unoptimised: bool,
    ) -> Result<Kept> {
        let arguments = device.recipes.for_source(source).arguments_for(source);
        self.ir.keep(NewIr {
            dialect: Digest::of_all(arguments.dialect().chain([&self.clang.context.tools.name])),
            unit_id: &source.id,
            shown: &source.shown,
            target: &device.target,
            form,
            unoptimised,
            assembler_files: output.assembler_files,
        })
    }

    /// The pass's result, compiled only if it is not fresh. Its warnings are shown either way.
    pub fn run<T: Blobs>(&self, pass: &Pass<T>) -> Result<T> {
        let (context, tracker, source) = (self.clang.context, &self.clang.tracker, pass.source);
        let (text, file) = source.text(context)?;
        let own_flags = (!source.flags.is_empty())
            .then(|| flags::digest(context, &Arguments::of(&source.flags)));
        let own_flags = own_flags.transpose()?.unwrap_or_default();
        let output = Digest::of_all(pass.output_flags.iter().chain([&&*source.id]));
        let flags = Digest::of_all([pass.recipe.digest, own_flags, output]);
        let step = context.step(Task::Compile, &[&source.shown, &pass.recipe.side]);
        let step = step.shared().input("a flag", flags).input(Input::Source, text);
        let search = &self.clang.search(pass.recipe, &source.flags)?;
        let compile = |explained: &Step| self.compile(pass, explained, search);
        let tracked = tracker.run(context, &step, search, file, compile)?;
        if !matches!(source.origin, Origin::Described { .. }) {
            temporaries::save(&self.clang, source, pass.recipe, &step, &tracked.headers.paths)?;
        }
        context.replay_warnings(tracked.made)
    }

    fn compile<T>(
        &self,
        pass: &Pass<T>,
        step: &Step,
        search: &Search,
    ) -> Result<(Read, Warned<T>)> {
        let (context, &Pass { source, recipe, priority, .. }) = (self.clang.context, pass);
        let arguments = &recipe.arguments_for(source);
        let mut command = self.clang.command_with(recipe, arguments);
        let preprocess = command.clone().args(["-x", "hip"]);
        // Older drivers drop `-cuid` from a host pass. sccache would not cache it after `-Xclang`.
        let cuid = &format!("-cuid={}", source.id);
        command = command.args([cuid, "-Xpreprocessor", cuid, "-c"]).args(pass.output_flags);
        if let Origin::Described { stand_in: Some(stand_in), .. } = &source.origin {
            let files = format!("{};{}", paths::text(&source.path), paths::text(stand_in));
            command = command.args(["-Xclang", "-remap-file", "-Xclang", &files]);
        }
        let scratch = context.store.scratch()?;
        let (input, output) = (&source.path, &scratch.join("output.o"));
        let (shown, side, is_unity) = (&source.shown, &recipe.side, source.members().len() > 1);
        let job = Job { step, priority, command, input, output, shown, side, is_unity };
        let compile = Compile { clang: &self.clang, source, recipe, arguments, search };
        let (mut read, warnings) = self.precompiled.run(&compile, job)?;
        let assembler_files =
            AssemblerFiles::of_preprocessed(context, search, input, &read.headers, preprocess)?;
        let made = (pass.keep)(&Output {
            file: output,
            headers: &read.headers,
            search,
            assembler_files: &assembler_files,
        })?;
        read.add(assembler_files);
        Ok((read, Warned { warnings: context.store.put(context.roots.portable(&warnings))?, made }))
    }
}
