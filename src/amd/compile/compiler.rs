//! Decides when each pass of each source runs, and gathers their results.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::pass::{DeviceRecipes, Passes};
use super::unity_statics;
use crate::amd::clang::driver::LinkFlags;
use crate::amd::clang::flags;
use crate::amd::clang::run::Recipe;
use crate::amd::context::Context;
use crate::amd::ir_store::IrStore;
use crate::cargo::manifest::{Host, Unit, Variant};
use crate::device::code::{DeviceCode, ModuleCode, OrdinaryCode, OrdinaryForm};
use crate::device::host_uses;
use crate::device::machine_code::{Attempt, CodeObject, Rejection};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::elf::{self, Registrations};
use crate::formats::ir::{Binding, Symbol};
use crate::host::code::{Adapted, HostCode, HostObject};
use crate::sources::database::{self, Entry};
use crate::sources::modules::{self, ModuleSource};
use crate::sources::prebuilt::{self, PlainObject};
use crate::sources::source::{self, Source};
use crate::sources::{instances, unity};
use crate::sys::jobs::{Backlog, Priority, both};
use crate::sys::paths;

pub(crate) struct Compiler<'a> {
    pub context: &'a Context<'a>,
    pub(super) passes: Passes<'a>,
    sources: Vec<Scheduled>,
    pub(super) modules: Vec<ModuleSource>,
    plain_objects: Vec<PlainObject>,
    device_passes: Backlog,
}

/// A source, with its host object once any thread has asked for that.
struct Scheduled {
    source: Source,
    position: usize,
    host: OnceLock<Result<Adapted>>,
}

/// What one source gave for one target.
#[derive(Default)]
struct DevicePass {
    /// Relocatable code, which an ordinary source has only for emitted files.
    variant: Option<Variant>,
    /// An ordinary source has either a code object or, in an incremental build, unoptimised IR.
    code_object: Option<CodeObject>,
    unoptimised: Option<Variant>,
}

impl<'a> Compiler<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        let word = &|given: &[String], origin: &str| flags::own_to_source(context, given, origin);
        let mut own =
            instances::add_to_all(context, context.request, source::list(context.call(), word)?)?;
        if context.settings.unity {
            own = unity::combine(context, context.library, own)?;
        }
        let modules = modules::list(context, word)?;
        let all = own.iter().chain(modules.iter().map(|it| &it.source));
        let passes = Passes::new(context, &Vec::from_iter(all.cloned()))?;
        let prebuilt = prebuilt::read_all(context.call(), elf::embedded_bitcode)?;
        let schedule = |(position, source)| Scheduled { source, position, host: OnceLock::new() };
        let sources: Vec<_> =
            own.into_iter().chain(prebuilt.sources).enumerate().map(schedule).collect();
        Ok(Self {
            device_passes: Backlog::new(sources.len() * passes.device.len()),
            plain_objects: prebuilt.plain_objects,
            context,
            passes,
            sources,
            modules,
        })
    }

    pub fn link_flags(&self) -> &LinkFlags {
        &self.passes.link_flags
    }

    pub fn ir(&self) -> &IrStore<'a> {
        &self.passes.ir
    }

    /// Gives each ordinary source's code objects. `from_slices` has the result of linking slices,
    /// for each source that clang left unlinked and each target. Where LLVM rejected the slices,
    /// clang compiles the whole source after all.
    pub fn complete(
        &self,
        sources: &[OrdinaryCode],
        from_slices: Vec<Attempt<CodeObject>>,
    ) -> Result<Vec<Vec<CodeObject>>> {
        let (context, unlinked) = (self.context, sources.iter().filter_map(OrdinaryCode::unlinked));
        let wanted = unlinked.flat_map(|unit| context.targets.iter().map(move |it| (unit, it)));
        let attempts = Vec::from_iter(wanted.zip(from_slices));
        let completed = context.jobs.map(&attempts, |((unit, target), attempt)| {
            attempt.clone().or_else(|Rejection(why)| {
                context.explain(|| format!("uncut {}: {why}", unit.source));
                let source = &self.sources[unit.position].source;
                let blob = self.passes.code_object(source, self.passes.for_target(target))?;
                Ok(CodeObject { target: (*target).clone(), blob })
            })
        });
        let mut completed = completed?.into_iter();
        let of_source = |source: &OrdinaryCode| match &source.form {
            OrdinaryForm::CodeObjects(code_objects) => code_objects.clone(),
            OrdinaryForm::Unlinked(_) => completed.by_ref().take(context.targets.len()).collect(),
        };
        Ok(sources.iter().map(of_source).collect())
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &Source> + Clone {
        self.sources.iter().map(|scheduled| &scheduled.source)
    }

    /// The host object of the source with this id, if its host code is compiled.
    pub fn host_object(&self, id: &str) -> Result<Option<Digest>> {
        let scheduled = self.sources.iter().find(|scheduled| scheduled.source.id == id);
        let compiled = scheduled.filter(|_| !self.context.request.device_only);
        compiled.map(|scheduled| Ok(self.host(scheduled, Priority::Spare)?.blob)).transpose()
    }

    /// The entries of `compile_commands.json`. Each is a source's host pass, in which clang checks
    /// device code too.
    pub fn commands(&self) -> Vec<Entry> {
        let clang = [paths::text(self.context.toolchain.clang())];
        let start =
            |recipe: &Recipe| Entry::start(&[&clang, &recipe.arguments.words()[..]].concat());
        let host = &self.passes.host;
        let (ordinary, relocatable) = (start(&host.ordinary), start(&host.relocatable));
        let entry = |source: &Source| {
            let own = [&source.flags[..], &["-c", "-x", "hip"].map(String::from)].concat();
            Entry::new(
                if source.relocatable { &relocatable } else { &ordinary },
                &own,
                &source.path,
            )
        };
        let sources = self.sources().chain(self.modules.iter().map(|it| &it.source));
        database::users_files(sources).map(entry).collect()
    }

    fn host<'s>(&self, scheduled: &'s Scheduled, priority: Priority) -> Result<&'s Adapted> {
        let object = scheduled.host.get_or_init(|| {
            self.context.jobs.progress.count(|| self.passes.host(&scheduled.source, priority))
        });
        object.as_ref().map_err(Clone::clone)
    }

    /// Does `work`, and runs the host passes whenever it leaves a core free.
    pub fn with_host_passes<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, HostCode)> {
        if self.context.request.device_only {
            return Ok((work()?, HostCode::default()));
        }
        self.context.jobs.progress.expect(self.sources.len());
        let mut largest_first: Vec<_> = self.sources.iter().collect();
        largest_first.sort_by_key(|scheduled| Reverse(scheduled.source.size));
        let failed = AtomicBool::new(false);
        let result = std::thread::scope(|scope| {
            scope.spawn(|| {
                self.device_passes.wait_for_room(&self.context.jobs);
                // An error stays with its source, and `host_code` reports it.
                self.context.jobs.map(&largest_first, |scheduled| {
                    if failed.load(Ordering::Relaxed) {
                        return Ok(());
                    }
                    self.host(scheduled, Priority::Spare).map(drop)
                })
            });
            // The thread above must be woken even after a panic, or the scope would never end.
            let result = catch_unwind(AssertUnwindSafe(work));
            failed.store(!matches!(result, Ok(Ok(_))), Ordering::Relaxed);
            self.device_passes.finish(usize::MAX);
            result.unwrap_or_else(|it| resume_unwind(it))
        });
        Ok((result?, self.host_code()?))
    }

    fn host_code(&self) -> Result<HostCode> {
        let mut objects = Vec::new();
        for scheduled in &self.sources {
            let &Adapted { blob, registrations } = self.host(scheduled, Priority::Critical)?;
            let Source { id, shown, relocatable, .. } = &scheduled.source;
            let (id, shown, relocatable) = (id.clone(), shown.clone(), *relocatable);
            objects.push(HostObject { id, shown, relocatable, blob, registrations });
        }
        objects.extend(self.plain_objects.iter().map(HostObject::of_plain));
        Ok(HostCode { objects })
    }

    pub fn device_code(&self) -> Result<DeviceCode> {
        let jobs = &self.context.jobs;
        let passes: Vec<Vec<_>> = (self.sources.iter())
            .map(|it| self.passes.device.iter().map(|recipes| (&it.source, recipes)).collect())
            .collect();
        let compile =
            |&(source, recipes): &(&Source, &DeviceRecipes)| self.device_pass(source, recipes);
        let (results, modules) = both(
            || jobs.map_groups(&passes, |(source, _)| source.size, compile),
            || self.module_code(),
        )?;
        for Scheduled { source, .. } in &self.sources {
            unity_statics::check(self.context, &self.passes, source)?;
        }
        let results: Vec<_> = self.sources.iter().zip(results).collect();
        let units = jobs.map(&results, |(scheduled, passes)| {
            self.unit(scheduled, passes.iter().filter_map(|pass| pass.variant.clone()).collect())
        })?;

        let (mut relocatable, mut ordinary, mut for_outputs) = (Vec::new(), Vec::new(), Vec::new());
        for ((Scheduled { source, .. }, passes), unit) in results.into_iter().zip(units) {
            if source.relocatable {
                relocatable.push(unit);
                continue;
            }
            let variants: Vec<_> =
                passes.iter().filter_map(|pass| pass.unoptimised.clone()).collect();
            let form = match variants.is_empty() {
                true => OrdinaryForm::CodeObjects(
                    passes.iter().filter_map(|it| it.code_object.clone()).collect(),
                ),
                false => OrdinaryForm::Unlinked(Box::new(Unit { variants, ..unit.clone() })),
            };
            for_outputs.extend(Some(unit).filter(|unit| !unit.variants.is_empty()));
            ordinary.push(OrdinaryCode {
                path: source.path.clone(),
                id: source.id.clone(),
                symbol: source.symbol.clone(),
                form,
            });
        }
        let object_of = |position| Ok(self.host(&self.sources[position], Priority::Critical)?.blob);
        host_uses::add(self.context.call(), &mut relocatable, object_of)?;
        Ok(DeviceCode { units: relocatable, ordinary, for_outputs, modules })
    }

    fn module_code(&self) -> Result<Vec<ModuleCode>> {
        let passes = &self.passes;
        let work: Vec<Vec<_>> = (self.modules.iter())
            .map(|it| {
                it.targets.iter().map(|target| (&it.source, passes.for_target(target))).collect()
            })
            .collect();
        let variants = self.context.jobs.map_groups(
            &work,
            |(source, _)| source.size,
            |(source, recipes)| {
                let variant = passes.relocatable(source, recipes)?;
                passes.ir.own_summary(&variant).map(|_| variant)
            },
        )?;
        Ok(ModuleCode::group(&self.modules, variants))
    }

    fn device_pass(&self, source: &Source, recipes: &DeviceRecipes) -> Result<DevicePass> {
        let mut result = DevicePass::default();
        if source.relocatable || !self.context.request.outputs.is_empty() {
            let variant = result.variant.insert(self.passes.relocatable(source, recipes)?);
            // Reading the summary here lets those of unchanged sources be read while an edited
            // source still compiles.
            self.ir().own_summary(variant)?;
        }
        if !source.relocatable && self.passes.is_incremental(source) {
            let variant = result.unoptimised.insert(self.passes.self_contained(source, recipes)?);
            self.ir().own_summary(variant)?;
        } else if !source.relocatable {
            let blob = self.passes.code_object(source, recipes)?;
            result.code_object = Some(CodeObject { target: recipes.target.clone(), blob });
        }
        self.device_passes.finish(1);
        Ok(result)
    }

    fn unit(&self, scheduled: &Scheduled, variants: Vec<Variant>) -> Result<Unit> {
        let source = &scheduled.source;
        let is_linked = source.relocatable && !self.context.request.device_only;
        Ok(Unit {
            id: source.id.clone(),
            source: source.shown.clone(),
            members: source.members().iter().map(|member| paths::text(&member.path)).collect(),
            host: is_linked.then(|| self.host_facts(scheduled, &variants)).transpose()?,
            position: scheduled.position,
            variants,
        })
    }

    /// What the planner must know of a source's host object. The device code usually tells enough,
    /// and only otherwise does this wait for the host pass.
    fn host_facts(&self, scheduled: &Scheduled, variants: &[Variant]) -> Result<Host> {
        let summaries = variants.iter().map(|variant| self.ir().own_summary(variant));
        let summaries = summaries.collect::<Result<Vec<_>>>()?;
        let symbols = summaries.iter().flat_map(|summary| &summary.symbols);
        let entries: Vec<_> = symbols.filter(|symbol| symbol.entry).collect();
        let symbol = scheduled.source.symbol.clone();
        let mut host = Host { symbol, registers: true, ..Host::default() };
        if entries.iter().any(|symbol| symbol.is_surely_registered())
            && !entries.iter().any(|symbol| symbol.needs_host())
        {
            return Ok(host);
        }

        let Some(blob) = self.host(scheduled, Priority::Critical)?.registrations else {
            return Ok(Host { registers: false, ..host });
        };
        let registrations: Registrations = self.context.store.read_json(blob)?;
        for Symbol { name, binding, .. } in entries.into_iter().filter(|it| it.needs_host()) {
            let Some(registered) = registrations.get(name) else { continue };
            let names = if registered.writable { &mut host.writes } else { &mut host.reads };
            names.insert(name.clone());
            if !registered.writable && registered.unused && *binding == Binding::Strong {
                host.unused.insert(name.clone());
            }
        }
        Ok(host)
    }
}
