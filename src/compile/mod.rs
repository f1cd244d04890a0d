//! Turns sources into host objects and device code, each pass on its own.

mod clang;
mod database;
mod depfile;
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
mod unity;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use driver::LinkFlags;
pub(crate) use flags::{definition, include_dirs};
use host::HostObject;
use pass::Passes;
use sources::Source;

use crate::archive::{Contents, Member};
use crate::context::Context;
use crate::digest::Digest;
use crate::error::Result;
use crate::jobs::Priority;
use crate::manifest::{Host, Library, Unit, Variant};
use crate::paths;
use crate::summaries::Summaries;

/// An ordinary source's device code, which clang has linked already.
pub(crate) struct OrdinaryCode {
    pub path: PathBuf,
    pub id: String,
    pub symbol: String,
    /// One for each target.
    pub code_objects: Vec<Digest>,
}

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
}

impl<'a> Compiler<'a> {
    pub fn new(context: &'a Context<'a>, library: &Library) -> Result<Self> {
        let mut sources = unity::combine(context, library, sources::list(context, library)?)?;
        let passes = Passes::new(context, library, &sources)?;
        let (prebuilt, plain_objects) = prebuilt::read_all(context, library)?;
        sources.extend(prebuilt);
        let hosts = sources.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { context, passes, sources, plain_objects, hosts })
    }

    pub fn link_flags(&self) -> &LinkFlags {
        &self.passes.link_flags
    }

    pub fn write_database(&self, library: &Library) -> Result<Option<PathBuf>> {
        database::write(self.context, library, &self.passes, &self.sources)
    }

    /// The longest sources first, so that none starts last and runs alone.
    fn schedule(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.sources.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(self.sources[index].size));
        order
    }

    fn host(&self, index: usize, priority: Priority) -> Result<&HostObject> {
        let object =
            self.hosts[index].get_or_init(|| self.passes.host(&self.sources[index], priority));
        object.as_ref().map_err(Clone::clone)
    }

    /// Runs the host passes in the gaps of `work`, and adds their objects to what it gives.
    pub fn with_host_passes(&self, work: impl FnOnce() -> Result<Contents>) -> Result<Contents> {
        if self.context.config.device_only {
            return work();
        }
        let (order, failed) = (self.schedule(), AtomicBool::new(false));
        let mut contents = std::thread::scope(|scope| {
            scope.spawn(|| {
                let unless_failed = |&index: &usize| match failed.load(Ordering::Relaxed) {
                    true => Ok(()),
                    false => self.host(index, Priority::Spare).map(drop),
                };
                self.context.jobs.map(&order, unless_failed)
            });
            work().inspect_err(|_| failed.store(true, Ordering::Relaxed))
        })?;
        order.iter().try_for_each(|&index| self.host(index, Priority::Critical).map(drop))?;
        for (index, source) in self.sources.iter().enumerate() {
            let member =
                Member::new(&source.shown, &source.id, self.host(index, Priority::Critical)?.blob);
            if source.rdc { &mut contents.rdc_hosts } else { &mut contents.ordinary_hosts }
                .push(member);
        }
        contents.rdc_hosts.extend_from_slice(&self.plain_objects);
        Ok(contents)
    }

    pub fn device_code(&self, summaries: &Summaries) -> Result<DeviceCode> {
        let (context, targets) = (self.context, self.passes.target_count());
        let tasks: Vec<_> = self
            .schedule()
            .into_iter()
            .flat_map(|source| (0..targets).map(move |target| (source, target)))
            .collect();
        let results = context.jobs.map(&tasks, |&(index, target)| {
            let source = &self.sources[index];
            let relocatable = source.rdc || !context.config.outputs.is_empty();
            let variant =
                relocatable.then(|| self.passes.relocatable(source, target)).transpose()?;
            // Loaded here, the summaries of fresh sources are ready before an edited one has compiled.
            variant.iter().try_for_each(|variant| {
                summaries.load(variant.summary, &context.store.path(variant.summary)).map(drop)
            })?;
            Ok((
                variant,
                (!source.rdc).then(|| self.passes.code_object(source, target)).transpose()?,
            ))
        })?;
        let mut by_source = vec![(Vec::new(), Vec::new()); self.sources.len()];
        for (&(index, _), (variant, code_object)) in tasks.iter().zip(results) {
            by_source[index].0.extend(variant);
            by_source[index].1.extend(code_object);
        }
        for source in &self.sources {
            unity::check_statics(context, &self.passes, source, summaries)?;
        }

        let positions: Vec<_> = (0..self.sources.len()).collect();
        let hosts = context
            .jobs
            .map(&positions, |&index| self.host_facts(index, &by_source[index].0, summaries))?;
        let mut code =
            DeviceCode { units: Vec::new(), ordinary: Vec::new(), for_outputs: Vec::new() };
        for (position, ((variants, code_objects), host)) in
            by_source.into_iter().zip(hosts).enumerate()
        {
            let source = &self.sources[position];
            let members = source.members().iter().map(|member| paths::text(&member.path)).collect();
            let unit = Unit {
                id: source.id.clone(),
                members,
                source: source.shown.clone(),
                position,
                host,
                variants,
            };
            if source.rdc {
                code.units.push(unit);
                continue;
            }
            code.for_outputs.extend(Some(unit).filter(|unit| !unit.variants.is_empty()));
            code.ordinary.push(OrdinaryCode {
                path: source.path.clone(),
                id: source.id.clone(),
                symbol: source.symbol.clone(),
                code_objects,
            });
        }
        Ok(code)
    }

    /// Waits for the host pass only if the device code leaves something open.
    fn host_facts(
        &self,
        index: usize,
        variants: &[Variant],
        summaries: &Summaries,
    ) -> Result<Option<Host>> {
        let (store, source) = (self.context.store, &self.sources[index]);
        if !source.rdc || self.context.config.device_only {
            return Ok(None);
        }
        let loaded = variants
            .iter()
            .map(|variant| summaries.load(variant.summary, &store.path(variant.summary)));
        let loaded = loaded.collect::<Result<Vec<_>>>()?;
        let entries =
            || loaded.iter().flat_map(|summary| &summary.symbols).filter(|symbol| symbol.entry);
        let mut host = Host { symbol: source.symbol.clone(), registers: true, ..Host::default() };
        if entries().next().is_some() && !entries().any(|symbol| symbol.needs_host()) {
            return Ok(Some(host));
        }
        let facts = self.host(index, Priority::Critical)?.facts(store)?;
        host.registers = facts.registers;
        for name in entries().filter(|symbol| symbol.needs_host()).map(|symbol| &symbol.name) {
            // On the device, a static variable's name has a suffix.
            let list = match facts.variables.get(name.split('.').next().unwrap_or(name)) {
                Some(true) => &mut host.writes,
                Some(false) => &mut host.reads,
                None => continue,
            };
            list.extend((!list.contains(name)).then(|| name.clone()));
        }
        Ok(Some(host))
    }
}
