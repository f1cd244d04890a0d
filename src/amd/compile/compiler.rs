//! Decides when each pass of each source runs, and gathers their results.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use super::pass::Passes;
use super::unity_statics;
use crate::amd::clang::flags;
use crate::amd::clang::run::Recipe;
use crate::amd::context::Context;
use crate::amd::ir_store::IrStore;
use crate::cargo::manifest::{Host, Unit, Variant};
use crate::device::code::{DeviceCode, ModuleCode, OrdinaryForm, unit_of};
use crate::device::machine_code::CodeObject;
use crate::error::Result;
use crate::formats::elf::{self, Registrations};
use crate::formats::ir::{Binding, Symbol};
use crate::formats::target::Target;
use crate::host::code::Adapted;
use crate::sources::database::Entry;
use crate::sources::inputs::Inputs;
use crate::sources::source::Source;
use crate::sys::jobs::{self, Backlog, Priority, both};
use crate::sys::once::Once;
use crate::sys::paths;

pub(crate) struct Compiler<'a> {
    pub context: &'a Context<'a>,
    pub inputs: Inputs,
    pub(super) passes: Passes<'a>,
    /// Each source's host object by its position, once any thread has asked for that.
    hosts: Once<usize, Result<Adapted>>,
    device_passes: Backlog,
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
        let inputs = Inputs::list(context, word, elf::embedded_bitcode)?;
        let passes = Passes::new(context, inputs.to_compile().cloned().collect())?;
        let device_passes = Backlog::new(inputs.sources.len() * context.targets.len());
        Ok(Self { context, inputs, passes, hosts: Once::default(), device_passes })
    }

    pub fn ir(&self) -> &IrStore<'a> {
        &self.passes.ir
    }

    /// Has clang itself make an ordinary source's machine code.
    pub fn compile_whole(&self, source: &Source, target: &Target) -> Result<CodeObject> {
        self.passes.code_object(source, target)
    }

    /// The entries of `compile_commands.json`. Each is a source's host pass, in which clang checks
    /// device code too.
    pub fn commands(&self) -> Vec<Entry> {
        let clang = [paths::text(self.context.toolchain.clang())];
        let start = |it: &Recipe| Entry::start(&[&clang, &it.arguments.words()[..]].concat());
        let host = &self.passes.host;
        let (ordinary, relocatable) = (start(&host.ordinary), start(&host.relocatable));
        let entry = |source: &Source| {
            let start = if source.relocatable { &relocatable } else { &ordinary };
            Entry::new(start, &source.flags, "hip", &source.path)
        };
        self.inputs.users_files().map(entry).collect()
    }

    /// The host object of the source at `position`, which is compiled now if need be.
    pub fn host(&self, position: usize, priority: Priority) -> Result<Adapted> {
        let compile = || self.passes.host(&self.inputs.sources[position], priority);
        self.hosts.get(position, || self.context.jobs.progress.count(compile))
    }

    /// Does `work`, and runs the host passes whenever it leaves a core free.
    pub fn with_host_passes<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (sources, jobs) = (&self.inputs.sources, &self.context.jobs);
        let mut largest_first = jobs::largest_first(sources.iter().map(|it| it.size).collect());
        largest_first.retain(|_| !self.context.request.device_only);
        jobs.progress.expect(largest_first.len());
        let failed = AtomicBool::new(false);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                self.device_passes.wait_for_room(jobs);
                // An error stays with its source, for whoever asks for that object next.
                jobs.map(&largest_first, |&position| match failed.load(Ordering::Relaxed) {
                    true => Ok(()),
                    false => self.host(position, Priority::Spare).map(drop),
                })
            });
            // The thread above must be woken even after a panic, or the scope would never end.
            let result = catch_unwind(AssertUnwindSafe(work));
            failed.store(!matches!(result, Ok(Ok(_))), Ordering::Relaxed);
            self.device_passes.finish(usize::MAX);
            result.unwrap_or_else(|it| resume_unwind(it))
        })
    }

    pub fn device_code(&self) -> Result<DeviceCode> {
        let (context, sources) = (self.context, &self.inputs.sources);
        let passes = |source| context.targets.iter().map(|target| (source, target)).collect();
        let passes: Vec<Vec<(&Source, _)>> = sources.iter().map(passes).collect();
        let compile = |&(source, target): &_| self.device_pass(source, target);
        let own = || context.jobs.map_groups(&passes, |(source, _)| source.size, compile);
        let (results, modules) = both(own, || self.module_code())?;
        sources.iter().try_for_each(|it| unity_statics::check(context, &self.passes, it))?;

        let results = Vec::from_iter(sources.iter().zip(results).enumerate());
        let units = context.jobs.map(&results, |&(position, (source, ref passes))| {
            let variants = Vec::from_iter(passes.iter().filter_map(|pass| pass.variant.clone()));
            let is_linked = source.relocatable && !context.request.device_only;
            let host = is_linked.then(|| self.host_facts(position, &variants)).transpose()?;
            Ok(unit_of(source, position, variants, host))
        })?;
        let mut code = DeviceCode { modules, ..DeviceCode::default() };
        for ((_, (source, passes)), unit) in results.into_iter().zip(units) {
            if source.relocatable {
                code.units.push(unit);
                continue;
            }
            let variants = Vec::from_iter(passes.iter().filter_map(|it| it.unoptimised.clone()));
            let code_objects = passes.into_iter().filter_map(|it| it.code_object);
            let form = match variants.is_empty() {
                true => OrdinaryForm::CodeObjects(code_objects.collect()),
                false => OrdinaryForm::Unlinked(Box::new(Unit { variants, ..unit.clone() })),
            };
            code.for_outputs.extend(Some(unit).filter(|unit| !unit.variants.is_empty()));
            code.ordinary.push((source.clone(), form));
        }
        Ok(code)
    }

    fn module_code(&self) -> Result<Vec<ModuleCode>> {
        let modules = &self.inputs.modules;
        let passes = modules.iter().map(|it| it.targets.iter().map(|target| (&it.source, target)));
        let passes = Vec::from_iter(passes.map(Vec::from_iter));
        let compile = |&(source, target): &_| self.passes.ir(source, target, false);
        let variants = self.context.jobs.map_groups(&passes, |(source, _)| source.size, compile)?;
        Ok(ModuleCode::group(modules, variants))
    }

    fn device_pass(&self, source: &Source, target: &Target) -> Result<DevicePass> {
        let mut result = DevicePass::default();
        if source.relocatable || !self.context.request.outputs.is_empty() {
            result.variant = Some(self.passes.ir(source, target, false)?);
        }
        if !source.relocatable && self.passes.is_incremental(source) {
            result.unoptimised = Some(self.passes.ir(source, target, true)?);
        } else if !source.relocatable {
            result.code_object = Some(self.compile_whole(source, target)?);
        }
        self.device_passes.finish(1);
        Ok(result)
    }

    /// What the planner must know of a source's host object. The device code usually tells enough,
    /// and only otherwise does this wait for the host pass.
    fn host_facts(&self, position: usize, variants: &[Variant]) -> Result<Host> {
        let summaries = variants.iter().map(|variant| self.context.own_summary(variant));
        let summaries = summaries.collect::<Result<Vec<_>>>()?;
        let symbols = summaries.iter().flat_map(|summary| &summary.symbols);
        let entries: Vec<_> = symbols.filter(|symbol| symbol.entry).collect();
        let symbol = self.inputs.sources[position].symbol.clone();
        let mut host = Host { symbol, registers: true, ..Host::default() };
        if entries.iter().any(|symbol| symbol.is_surely_registered())
            && !entries.iter().any(|symbol| symbol.needs_host())
        {
            return Ok(host);
        }

        let Some(blob) = self.host(position, Priority::Critical)?.registrations else {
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
