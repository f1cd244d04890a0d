//! Compiles every source, and gathers the results.

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Arc, OnceLock};

use super::calls::{self, Call};
use super::device_libs;
use super::object;
use super::run::{Nvcc, Output, Pass, unknown_output};
use crate::cache::{Task, blobs};
use crate::cargo::manifest::{Host, Identity, Unit, Variant};
use crate::device::code::{DeviceCode, ModuleCode, OrdinaryCode, OrdinaryForm};
use crate::device::host_uses;
use crate::device::machine_code::CodeObject;
use crate::device::summaries::Summaries;
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::fatbin;
use crate::formats::ir::{Binding, Summary};
use crate::formats::target::Target;
use crate::host::code::{Adapted, HostCode, HostObject};
use crate::nvidia::context::Context;
use crate::nvidia::flags::arguments;
use crate::nvidia::flags::user_flags::Meanings;
use crate::nvidia::tools::{ptx, registration};
use crate::settings::flag::Side;
use crate::sources::database::{self, Entry};
use crate::sources::described::{self, Subject};
use crate::sources::modules::{self, ModuleSource};
use crate::sources::prebuilt::{self, PlainObject};
use crate::sources::source::{self, HOST, Origin, Source};
use crate::sources::{instances, unity};
use crate::sys::jobs::{Priority, both};
use crate::sys::paths;

pub(crate) struct Compiler<'a> {
    pub context: &'a Context<'a>,
    pub nvcc: Nvcc<'a>,
    pub sources: Vec<Source>,
    pub modules: Vec<ModuleSource>,
    plain_objects: Vec<PlainObject>,
    /// The user's libraries of LTO IR, for each target.
    device_libs: Vec<Vec<Digest>>,
    summaries: Summaries,
    /// Each source's host object, once all sources are compiled.
    hosts: OnceLock<Vec<Option<Adapted>>>,
}

/// What to make of a source.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub relocatable: bool,
    pub with_host: bool,
}

/// The form of code that is loaded at run time.
pub(super) const LOADABLE: Form = Form { relocatable: true, with_host: false };

pub(super) struct Compiled {
    host: Option<Adapted>,
    /// A fat binary for each target.
    pub code: Vec<Digest>,
}

/// What one call of nvcc made.
struct Called {
    /// Empty if host code was left out.
    object: Digest,
    /// A fat binary for each of the call's targets.
    code: Vec<Digest>,
}
blobs!(Called { object, code });

impl<'a> Compiler<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        // A source's own flags are read later, together with all others. This only reports a bad
        // one early.
        let check = &|given: &[String], origin: &str| {
            Meanings::default()
                .read(context.call(), given, Side::Both, origin)
                .map(|()| given.to_vec())
        };
        let mut sources =
            instances::add_to_all(context, context.request, source::list(context.call(), check)?)?;
        if context.settings.unity {
            sources = unity::combine(context, context.library, sources)?;
        }
        let prebuilt = prebuilt::read_all(context.call(), object::embedded_code)?;
        sources.extend(prebuilt.sources);
        Ok(Self {
            nvcc: Nvcc::new(context)?,
            modules: modules::list(context, check)?,
            device_libs: context
                .jobs
                .map(&context.targets, |it| device_libs::for_target(context, it))?,
            plain_objects: prebuilt.plain_objects,
            summaries: Summaries::default(),
            hosts: OnceLock::new(),
            context,
            sources,
        })
    }

    /// clangd is told of each source as clang would be, since it does not know nvcc's own options.
    pub fn commands(&self) -> Result<Vec<Entry>> {
        let toolchain = &self.context.toolchain;
        let headers = format!("-isystem{}", toolchain.include_dir.display());
        let start = Entry::start(&[paths::text(&toolchain.nvcc), headers]);
        let entry = |source: &Source| {
            let mut flags = calls::flags_of(self.context, source)?.both;
            flags.retain(|meaning| meaning.changes_text());
            let own =
                [&arguments::plain(&flags)[..], &["-c", "-x", "cuda"].map(String::from)].concat();
            Ok(Entry::new(&start, &own, &source.path))
        };
        let sources = self.sources.iter().chain(self.modules.iter().map(|it| &it.source));
        database::users_files(sources).map(entry).collect()
    }

    pub fn summary(&self, library: &Identity, variant: &Variant) -> Result<Arc<Summary>> {
        self.summaries
            .read(variant.summary, &self.context.store.path_in(&library.blobs, variant.summary))
    }

    pub fn subjects(&self) -> Vec<Subject<'_>> {
        described::subjects(self.sources.iter(), &self.context.targets, &self.modules)
    }

    /// The host object of the source with this id, once [`Self::compile_all`] has made one.
    pub fn host_object(&self, id: &str) -> Option<Digest> {
        let position = self.sources.iter().position(|source| source.id == id)?;
        Some(self.hosts.get()?[position]?.blob)
    }

    pub fn compile_all(&self) -> Result<(DeviceCode, HostCode)> {
        let (context, jobs) = (self.context, &self.context.jobs);
        let alone = |source| vec![source];
        let (own, modules) = both(
            || {
                let work: Vec<_> = self.sources.iter().enumerate().map(alone).collect();
                jobs.map_groups(
                    &work,
                    |(_, it)| it.size,
                    |&(position, it)| self.own_source(position, it),
                )
            },
            || {
                let work: Vec<_> = self.modules.iter().map(|it| vec![it]).collect();
                jobs.map_groups(
                    &work,
                    |it| it.source.size,
                    |it| self.loadable(&it.source, &it.targets),
                )
            },
        )?;
        let modules = ModuleCode::group(&self.modules, modules.concat());
        let mut device = DeviceCode { modules, ..DeviceCode::default() };
        let mut hosts = Vec::new();
        for (host, mut code) in own.into_iter().flatten() {
            hosts.push(host);
            device.units.append(&mut code.units);
            device.ordinary.append(&mut code.ordinary);
            device.for_outputs.append(&mut code.for_outputs);
        }
        let mut objects = Vec::new();
        for (source, &host) in self.sources.iter().zip(self.hosts.get_or_init(|| hosts)) {
            let (id, shown, relocatable) =
                (source.id.clone(), source.shown.clone(), source.relocatable);
            let object = |Adapted { blob, registrations }| HostObject {
                id,
                shown,
                relocatable,
                blob,
                registrations,
            };
            objects.extend(host.map(object));
        }
        if !context.request.device_only {
            host_uses::add(context.call(), &mut device.units, |position| {
                Ok(objects[position].blob)
            })?;
            objects.extend(self.plain_objects.iter().map(HostObject::of_plain));
            if self.sources.iter().any(|source| self.needs_link(source)) {
                objects.push(registration::object(context, &context.toolchain)?);
            }
        }
        Ok((device, HostCode { objects }))
    }

    /// Only a device link can add a library of LTO IR, also to an ordinary source.
    pub fn needs_link(&self, source: &Source) -> bool {
        source.relocatable || self.device_libs.iter().any(|libraries| !libraries.is_empty())
    }

    fn own_source(
        &self,
        position: usize,
        source: &Source,
    ) -> Result<(Option<Adapted>, DeviceCode)> {
        let (context, mut device) = (self.context, DeviceCode::default());
        let form =
            Form { relocatable: self.needs_link(source), with_host: !context.request.device_only };
        let compiled = self.compile(source, &context.targets, form)?;
        let unit = |variants, host| Unit {
            id: source.id.clone(),
            source: source.shown.clone(),
            members: source.members().iter().map(|member| paths::text(&member.path)).collect(),
            position,
            host,
            variants,
        };
        let variants = || self.variants(source, &context.targets, &compiled);
        if source.relocatable {
            let variants = variants()?;
            let host =
                compiled.host.map(|it| self.host_facts(source, it, &variants)).transpose()?;
            device.units.push(unit(variants, host));
            self.check_unity(source, &device.units[0])?;
            return Ok((compiled.host, device));
        }
        let form = match form.relocatable {
            true => OrdinaryForm::Unlinked(Box::new(unit(variants()?, None))),
            false => OrdinaryForm::CodeObjects(self.code_objects(source, &compiled.code)?),
        };
        let (path, id, symbol) = (source.path.clone(), source.id.clone(), source.symbol.clone());
        device.ordinary.push(OrdinaryCode { path, id, symbol, form });
        if !context.request.outputs.is_empty() {
            device.for_outputs.push(unit(self.loadable(source, &context.targets)?, None));
        }
        Ok((compiled.host, device))
    }

    fn host_facts(&self, source: &Source, host: Adapted, variants: &[Variant]) -> Result<Host> {
        let mut unused = BTreeSet::new();
        for variant in variants {
            let summary = self.summary(self.context.library, variant)?;
            // The summary calls a variable a constant only if the host object never names it.
            let constants = summary
                .symbols
                .iter()
                .filter(|it| it.needs_host() && it.binding == Binding::Strong);
            unused.extend(constants.map(|it| it.name.clone()));
        }
        let (symbol, registers) = (source.symbol.clone(), host.registrations.is_some());
        Ok(Host { symbol, registers, unused, ..Host::default() })
    }

    fn loadable(&self, source: &Source, targets: &[Target]) -> Result<Vec<Variant>> {
        let shown = format!("{} (without host code)", source.shown);
        let source = if source.relocatable { source } else { &Source { shown, ..source.clone() } };
        self.variants(source, targets, &self.compile(source, targets, LOADABLE)?)
    }

    pub(super) fn compile(
        &self,
        source: &Source,
        targets: &[Target],
        form: Form,
    ) -> Result<Compiled> {
        let context = self.context;
        let adapt = |object| object::adapt(context, source, object, form.relocatable);
        if let Origin::Prebuilt { object, bitcode } = &source.origin {
            let code = targets.iter().map(|it| object::prebuilt_code(context, source, bitcode, it));
            let code = code.collect::<Result<_>>()?;
            return Ok(Compiled {
                host: form.with_host.then(|| adapt(*object)).transpose()?,
                code,
            });
        }
        let calls = calls::plan(context, source, targets, form.with_host)?;
        let results = context.jobs.map(&calls, |call| self.call(source, call, form))?;
        let code_for = |target: &Target| {
            let mut all =
                calls.iter().zip(&results).flat_map(|(call, it)| call.targets.iter().zip(&it.code));
            all.find(|(own, _)| *own == target).map(|(_, blob)| *blob)
        };
        Ok(Compiled {
            host: form.with_host.then(|| adapt(results[0].object)).transpose()?,
            code: targets.iter().filter_map(code_for).collect(),
        })
    }

    fn call(&self, source: &Source, call: &Call, form: Form) -> Result<Called> {
        let context = self.context;
        let mut task = calls::generate_code(&context.targets, call, form.relocatable);
        task.push(if form.with_host { "-c" } else { "-fatbin" }.to_owned());
        let side = match &call.targets[..] {
            [] => HOST.to_owned(),
            targets => Vec::from_iter(targets.iter().map(Target::as_str)).join(", "),
        };
        let keep = &|&Output { file, .. }: &Output| {
            let output = fs::read(file).cannot("read", file)?;
            let code = object::split(context, &source.shown, &output, &call.targets)?;
            let object = context.store.put(if form.with_host { &output[..] } else { &[] })?;
            Ok(Called { object, code })
        };
        let (side, flags, task, priority) = (&side, &call.flags, &task, Priority::Critical);
        self.nvcc.run(&Pass { source, side, flags, task, priority, keep })
    }

    pub(super) fn variants(
        &self,
        source: &Source,
        targets: &[Target],
        compiled: &Compiled,
    ) -> Result<Vec<Variant>> {
        let variant = |(target, &code): (&Target, &Digest)| {
            let mut libraries = self.context.targets.iter().zip(&self.device_libs);
            let device_libs = libraries.find(|(own, _)| *own == target).map(|(_, it)| it.clone());
            let variant = object::variant(self.context, source, target, code, compiled.host)?;
            Ok(Variant { device_libs: device_libs.unwrap_or_default(), ..variant })
        };
        targets.iter().zip(&compiled.code).map(variant).collect()
    }

    /// An ordinary source's machine code, and its PTX where that is wanted.
    fn code_objects(&self, source: &Source, code: &[Digest]) -> Result<Vec<CodeObject>> {
        let (context, mut code_objects) = (self.context, Vec::new());
        for (target, &fat_binary) in context.targets.iter().zip(code) {
            for target in ptx::code_for(&context.targets, target) {
                let kind = if target.is_ptx() { fatbin::Kind::Ptx } else { fatbin::Kind::Machine };
                let blob = self.extract(&source.shown, fat_binary, kind)?;
                code_objects.push(CodeObject { target, blob });
            }
        }
        Ok(code_objects)
    }

    pub(super) fn extract(
        &self,
        shown: &str,
        fat_binary: Digest,
        kind: fatbin::Kind,
    ) -> Result<Digest> {
        let (context, store) = (self.context, self.context.store);
        let step =
            context.step(Task::TakeOutCode, &[&format!("{kind:?}")]).input("its code", fat_binary);
        store.remember(&step, || {
            let missing = || unknown_output(context, shown, format!("it has no {kind:?} code"));
            store.put(fatbin::code_of_kind(&store.read(fat_binary)?, kind).ok_or_else(missing)?)
        })
    }
}
