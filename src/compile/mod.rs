//! Turns sources into host objects and device code, each pass on its own.

mod clang;
mod database;
mod device_libs;
mod driver;
mod flags;
mod headers;
mod host;
mod pass;
mod prebuilt;
mod precompiled;
mod prelude;
mod sources;
pub(crate) mod summaries;
mod unity;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use driver::LinkFlags;
pub(crate) use flags::{definition, include_dirs};
use host::HostObject;
use pass::Passes;
use sources::Source;

use crate::cargo::manifest::{Host, Library, Unit, Variant};
use crate::compile::summaries::Summaries;
use crate::context::Context;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::elf::Registrations;
use crate::link::archives::{Contents, Member};
use crate::sys::jobs::{Backlog, Priority};
use crate::sys::paths;

/// An ordinary source's device code, which clang has linked already.
pub(crate) struct OrdinaryCode {
    pub path: PathBuf,
    pub id: String,
    pub symbol: String,
    /// One for each target.
    pub code_objects: Vec<Digest>,
}

/// What one source gave for one target.
#[derive(Default)]
struct DevicePass {
    variant: Option<Variant>,
    code_object: Option<Digest>,
}

#[derive(Default)]
pub(crate) struct DeviceCode {
    pub units: Vec<Unit>,
    pub ordinary: Vec<OrdinaryCode>,
    /// The ordinary sources again, as units, if an emitted file has to hold them.
    pub for_outputs: Vec<Unit>,
}

pub(crate) struct Compiler<'a> {
    context: &'a Context<'a>,
    passes: Passes<'a>,
    sources: Vec<Source>,
    /// Prebuilt objects without relocatable device code.
    plain_objects: Vec<Member>,
    hosts: Vec<OnceLock<Result<HostObject>>>,
    device_passes: Backlog,
}

impl<'a> Compiler<'a> {
    pub fn new(context: &'a Context<'a>, library: &Library) -> Result<Self> {
        let mut sources = unity::combine(context, library, sources::list(context, library)?)?;
        let passes = Passes::new(context, library, &sources)?;
        let (prebuilt, plain_objects) = prebuilt::read_all(context, library)?;
        sources.extend(prebuilt);
        let hosts = sources.iter().map(|_| OnceLock::new()).collect();
        let device_passes = Backlog::new(sources.len() * passes.target_count());
        Ok(Self { context, passes, sources, plain_objects, hosts, device_passes })
    }

    pub fn link_flags(&self) -> &LinkFlags {
        &self.passes.link_flags
    }

    pub fn write_database(&self, library: &Library) -> Result<Option<PathBuf>> {
        database::write(self.context, library, &self.passes, &self.sources)
    }

    fn host(&self, index: usize, priority: Priority) -> Result<&HostObject> {
        let object =
            self.hosts[index].get_or_init(|| self.passes.host(&self.sources[index], priority));
        object.as_ref().map_err(Clone::clone)
    }

    /// Runs the host passes in the gaps of `work`, and adds their objects to what it gives.
    pub fn with_host_passes(&self, work: impl FnOnce() -> Result<Contents>) -> Result<Contents> {
        if self.context.request.device_only {
            return work();
        }
        let mut order: Vec<_> = (0..self.sources.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(self.sources[index].size));
        let failed = AtomicBool::new(false);
        let mut contents = std::thread::scope(|scope| {
            scope.spawn(|| {
                self.device_passes.wait_for_room(&self.context.jobs);
                let unless_failed = |&index: &usize| match failed.load(Ordering::Relaxed) {
                    true => Ok(()),
                    false => self.host(index, Priority::Spare).map(drop),
                };
                self.context.jobs.map(&order, unless_failed)
            });
            let result = catch_unwind(AssertUnwindSafe(work));
            failed.store(!matches!(result, Ok(Ok(_))), Ordering::Relaxed);
            self.device_passes.finish(usize::MAX);
            result.unwrap_or_else(|panic| resume_unwind(panic))
        })?;
        for (index, source) in self.sources.iter().enumerate() {
            let object = self.host(index, Priority::Critical)?.blob;
            let members =
                if source.rdc { &mut contents.rdc_hosts } else { &mut contents.ordinary_hosts };
            members.push(Member::new(&source.shown, &source.id, object));
        }
        contents.rdc_hosts.extend_from_slice(&self.plain_objects);
        Ok(contents)
    }

    /// Each source's id and name, and the blob of what its host object registers.
    pub fn registrations(&self) -> Result<Vec<(&str, &str, Digest)>> {
        let mut found = Vec::new();
        for (index, source) in self.sources.iter().enumerate() {
            if !self.context.request.device_only {
                let object = self.host(index, Priority::Critical)?;
                found.push((&*source.id, &*source.shown, object.registrations));
            }
        }
        Ok(found)
    }

    pub fn device_code(&self, summaries: &Summaries) -> Result<DeviceCode> {
        let (context, targets) = (self.context, 0..self.passes.target_count());
        let passes: Vec<Vec<_>> = self
            .sources
            .iter()
            .map(|source| targets.clone().map(|target| (source, target)).collect())
            .collect();
        let results = context.jobs.map_groups(
            &passes,
            |(source, _)| source.size,
            |&(source, target)| self.device_pass(source, target, summaries),
        )?;
        for source in &self.sources {
            unity::check_statics(context, &self.passes, source, summaries)?;
        }
        let results: Vec<_> = results.into_iter().enumerate().collect();
        let units = context.jobs.map(&results, |(position, results)| {
            let variants = results.iter().filter_map(|result| result.variant.clone()).collect();
            self.unit(*position, variants, summaries)
        })?;

        let mut code = DeviceCode::default();
        for ((source, unit), (_, results)) in self.sources.iter().zip(units).zip(results) {
            if source.rdc {
                code.units.push(unit);
                continue;
            }
            code.for_outputs.extend(Some(unit).filter(|unit| !unit.variants.is_empty()));
            code.ordinary.push(OrdinaryCode {
                path: source.path.clone(),
                id: source.id.clone(),
                symbol: source.symbol.clone(),
                code_objects: results.iter().filter_map(|result| result.code_object).collect(),
            });
        }
        Ok(code)
    }

    fn device_pass(
        &self,
        source: &Source,
        target: usize,
        summaries: &Summaries,
    ) -> Result<DevicePass> {
        let mut result = DevicePass::default();
        if source.rdc || !self.context.request.outputs.is_empty() {
            let variant = result.variant.insert(self.passes.relocatable(source, target)?);
            // So the summaries of fresh sources are ready before an edited one has compiled.
            summaries.own(self.context, variant)?;
        }
        if !source.rdc {
            result.code_object = Some(self.passes.code_object(source, target)?);
        }
        self.device_passes.finish(1);
        Ok(result)
    }

    fn unit(&self, position: usize, variants: Vec<Variant>, summaries: &Summaries) -> Result<Unit> {
        let source = &self.sources[position];
        Ok(Unit {
            id: source.id.clone(),
            source: source.shown.clone(),
            members: source.members().iter().map(|member| paths::text(&member.path)).collect(),
            host: self.host_facts(position, &variants, summaries)?,
            position,
            variants,
        })
    }

    /// Waits for the host pass only if the device code leaves something open.
    fn host_facts(
        &self,
        index: usize,
        variants: &[Variant],
        summaries: &Summaries,
    ) -> Result<Option<Host>> {
        let (store, source) = (self.context.store, &self.sources[index]);
        if !source.rdc || self.context.request.device_only {
            return Ok(None);
        }
        let loaded = variants.iter().map(|variant| summaries.own(self.context, variant));
        let loaded = loaded.collect::<Result<Vec<_>>>()?;
        let entries =
            || loaded.iter().flat_map(|summary| &summary.symbols).filter(|symbol| symbol.entry);
        let mut host = Host { symbol: source.symbol.clone(), registers: true, ..Host::default() };
        if entries().next().is_some() && !entries().any(|symbol| symbol.needs_host()) {
            return Ok(Some(host));
        }
        let object = self.host(index, Priority::Critical)?;
        let registrations: Registrations = store.read_json(object.registrations)?;
        host.registers = object.registers;
        for name in entries().filter(|symbol| symbol.needs_host()).map(|symbol| &symbol.name) {
            let Some(registered) = registrations.get(name) else { continue };
            let list = if registered.writable { &mut host.writes } else { &mut host.reads };
            list.extend((!list.contains(name)).then(|| name.clone()));
        }
        Ok(Some(host))
    }
}
