//! The passes over one source: one for the host, and one for each target.

use std::path::Path;

use super::{device_libs, host, temporaries};
use crate::amd::clang::arguments::Arguments;
use crate::amd::clang::driver;
use crate::amd::clang::flags::{self, Flags};
use crate::amd::clang::run::{Compile, Recipe, Recipes};
use crate::amd::clang::search;
use crate::amd::clang::source_paths::{self, Naming};
use crate::amd::context::Context;
use crate::amd::ir_store::{IrStore, NewIr};
use crate::amd::precompiled::choice::Precompiled;
use crate::cache::{Blobs, Step, Task};
use crate::cargo::manifest::Variant;
use crate::device::machine_code::CodeObject;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::host::code::{self as host_code, Adapted};
use crate::sources::assembler_files::AssemblerFiles;
use crate::sources::compiled::{Keep, Output, Read};
use crate::sources::headers::Tracker;
use crate::sources::prebuilt;
use crate::sources::source::{HOST, Origin, Source};
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// The flags that keep clang from optimising.
const FRONT_END_ONLY: [&str; 2] = ["-Xclang", "-disable-llvm-passes"];

pub(super) struct Passes<'a> {
    context: &'a Context<'a>,
    tracker: Tracker,
    pub host: Recipes,
    /// One for each of the build's targets.
    device: Vec<Recipes>,
    pub ir: IrStore<'a>,
    precompiled: Precompiled,
}

/// What a pass is to make, as clang's flags, and what is kept of that.
pub(super) type Product<'a, T> = (&'a [&'a str], Keep<'a, T>);

impl<'a> Passes<'a> {
    pub fn new(context: &'a Context<'a>, sources: Vec<Source>) -> Result<Self> {
        let flags = Flags::new(context)?;
        let host = Recipes::new(context, HOST, flags.host.with(["--cuda-host-only"]))?;
        let ir = IrStore::new(context, flags.device.clone())?;
        let device = context.jobs.map(&context.targets, |target| {
            let own = flags::for_target(context, &flags.device, target)?;
            let defaults = driver::ask(context, &own, target)?.device_libs;
            let arch = &format!("--offload-arch={target}");
            let all = (own.with([arch, "--cuda-device-only", "--no-gpu-bundle-output"]))
                .with(device_libs::flags(context, &ir, target, &defaults)?);
            Recipes::new(context, target.as_str(), all)
        })?;
        let (tracker, precompiled) = (Tracker::default(), Precompiled::new(sources));
        Ok(Self { context, tracker, host, device, ir, precompiled })
    }

    pub fn for_target(&self, target: &Target) -> &Recipes {
        let position = self.context.targets.iter().position(|it| it == target);
        &self.device[position.expect("a target of this build")]
    }

    pub fn host(&self, source: &Source, priority: Priority) -> Result<Adapted> {
        let (context, recipe) = (self.context, self.host.for_source(source));
        let adapt = |object: &Path| host::adapt(context, source, object);
        let mut adapted = match source.origin {
            Origin::Prebuilt { object, .. } => {
                let step = host_code::adapting(context, source, object);
                context.store.remember(&step, || adapt(&context.store.path(object)))?
            }
            _ => self.run(source, recipe, priority, (&[], &|output| adapt(output.file)))?,
        };
        let naming = recipe.arguments_for(source).naming(context.settings.is_debug_build);
        if naming == Naming::Placeholders {
            adapted.blob = source_paths::localize(context, adapted.blob)?;
        }
        Ok(adapted)
    }

    /// An ordinary source's linked code for one target.
    pub fn code_object(&self, source: &Source, target: &Target) -> Result<CodeObject> {
        let recipe = &self.for_target(target).ordinary;
        let flags = driver::like_a_plain_call(self.context, &recipe.arguments_for(source))?;
        let keep = &|output: &Output| self.context.store.put_file(output.file);
        let blob = self.run(source, recipe, Priority::Critical, (flags, keep))?;
        Ok(CodeObject { target: target.clone(), blob })
    }

    /// Whether clang leaves the optimisation of this source to its slices.
    pub fn is_incremental(&self, source: &Source) -> bool {
        let suits = |it: &Recipes| it.for_source(source).arguments_for(source).can_optimise_later();
        self.context.settings.incremental && self.device.iter().all(suits)
    }

    /// A source's IR for one target. With `self_contained`, it is that of an ordinary source.
    pub fn ir(&self, source: &Source, target: &Target, self_contained: bool) -> Result<Variant> {
        let (context, recipes) = (self.context, self.for_target(target));
        let recipe = if self_contained { &recipes.ordinary } else { &recipes.relocatable };
        let unoptimised = !source.is_prebuilt() && self.is_incremental(source);
        let arguments = recipes.for_source(source).arguments_for(source);
        let dialect = Digest::of_all(arguments.dialect().chain([&context.tools.name]));
        let (unit_id, shown) = (&*source.id, &*source.shown);
        let new = NewIr { unit_id, shown, target, self_contained, unoptimised, dialect };
        let kept = if let Origin::Prebuilt { bitcode, .. } = &source.origin {
            let blob = prebuilt::code_for(source, bitcode, target, Target::fits)?;
            let step = context.step(Task::ReadObject, &[&shown, &target]).input("the object", blob);
            context.store.remember(&step, || {
                context.explain(|| {
                    format!("{} in its object: {}", step.label(), context.store.why(&step))
                });
                self.ir.keep(new, &context.store.path(blob), &AssemblerFiles::default())
            })?
        } else {
            let mut flags = if self_contained { vec!["-S", "-emit-llvm"] } else { Vec::new() };
            flags.extend(FRONT_END_ONLY.iter().filter(|_| unoptimised));
            let keep = &|it: &Output| self.ir.keep(new, it.file, &it.read.assembler_files);
            self.run(source, recipe, Priority::Critical, (&flags, keep))?
        };
        self.ir.variant(new, kept)
    }

    /// The pass's result, compiled only if it is not fresh. Its warnings are shown either way.
    pub fn run<T: Blobs>(
        &self,
        source: &Source,
        recipe: &Recipe,
        priority: Priority,
        (output_flags, keep): Product<T>,
    ) -> Result<T> {
        let (&Self { context, ref tracker, .. }, arguments) =
            (self, &*recipe.arguments_for(source));
        let key = match &source.flags[..] {
            [] => recipe.digest,
            own => Digest::of_all([recipe.digest, flags::digest(context, &Arguments::of(own))?]),
        };
        let ask = || search::of_clang(context, &context.toolchain, arguments, key);
        let search = &*tracker.search_once(key, ask)?;
        let compile = &Compile { context, tracker, source, recipe, arguments, search, priority };
        let task = Digest::of_all(output_flags.iter().chain([&&*source.id]));
        let step = context.step(Task::Compile, &[&source.shown, &recipe.side]);
        let step = step.input("a flag", Digest::of_all([key, task]));

        let run = |step: &Step, output: &Path| self.compile(compile, output_flags, step, output);
        let tracked = tracker.run(context, (step, source), search, keep, run)?;
        if arguments.saves_temporaries && !matches!(source.origin, Origin::Described { .. }) {
            temporaries::save(compile, tracked.recorded_as)?;
        }
        Ok(tracked.made)
    }

    fn compile(
        &self,
        compile: &Compile,
        flags: &[&str],
        step: &Step,
        output: &Path,
    ) -> Result<Read> {
        let (&Compile { context, source, search, .. }, clang) = (compile, compile.command());
        // Older drivers drop `-cuid` from a host pass. sccache would not cache it after `-Xclang`.
        let cuid = &format!("-cuid={}", source.id);
        let mut command = clang.clone().args([cuid, "-Xpreprocessor", cuid, "-c"]).args(flags);
        if let Origin::Described { stand_in: Some(stand_in), .. } = &source.origin {
            let files = format!("{};{}", paths::text(&source.path), paths::text(stand_in));
            command = command.args(["-Xclang", "-remap-file", "-Xclang", &files]);
        }
        let read = self.precompiled.run(compile, step, command, output)?;
        let preprocess = clang.args(["-x", "hip"]);
        let assembler_files = AssemblerFiles::of_preprocessed(
            context,
            search,
            &source.path,
            &read.headers,
            preprocess,
        )?;
        Ok(Read { assembler_files, ..read })
    }
}
