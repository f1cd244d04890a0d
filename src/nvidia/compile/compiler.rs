//! Compiles every source, and gathers the results.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::calls::{self, Call};
use super::device_libs;
use super::object;
use super::run::{Nvcc, Pass, unknown_output};
use crate::cache::{Task, blobs};
use crate::cargo::manifest::{Host, Variant};
use crate::device::code::{DeviceCode, ModuleCode, OrdinaryForm, unit_of};
use crate::device::machine_code::CodeObject;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::fatbin;
use crate::formats::ir::Binding;
use crate::formats::target::Target;
use crate::host::code::{Adapted, HostObject};
use crate::host::compiler::registration_object;
use crate::nvidia::context::Context;
use crate::nvidia::flags::arguments;
use crate::nvidia::flags::user_flags::Meanings;
use crate::nvidia::tools::ptx;
use crate::settings::flag::Side;
use crate::sources::compiled::Output;
use crate::sources::database::Entry;
use crate::sources::headers::Tracker;
use crate::sources::inputs::Inputs;
use crate::sources::source::{HOST, Origin, Source};
use crate::sys::jobs::{Priority, both};
use crate::sys::paths;

pub(crate) struct Compiler<'a> {
    pub context: &'a Context<'a>,
    pub nvcc: Nvcc<'a>,
    pub inputs: Inputs,
    /// The user's libraries of LTO IR, for each target.
    device_libs: Vec<Vec<Digest>>,
    /// Each source's host object, once all sources are compiled.
    hosts: OnceLock<Vec<Adapted>>,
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
            let checked = Meanings::default().read(context.call(), given, Side::Both, origin);
            checked.map(|()| given.to_vec())
        };
        let inputs = Inputs::list(context, check, object::embedded_code)?;
        let device_libs =
            context.jobs.map(&context.targets, |it| device_libs::for_target(context, it))?;
        let nvcc = Nvcc { context, tracker: Tracker::default() };
        Ok(Self { context, nvcc, inputs, device_libs, hosts: OnceLock::new() })
    }

    /// clangd is told of each source as clang would be, since it does not know nvcc's own options.
    pub fn commands(&self) -> Result<Vec<Entry>> {
        let toolchain = &self.context.toolchain;
        let headers = format!("-isystem{}", toolchain.include_dir.display());
        let start = Entry::start(&[paths::text(&toolchain.nvcc), headers]);
        let entry = |source: &Source| {
            let mut flags = calls::flags_of(self.context, source)?.both;
            flags.retain(|meaning| meaning.changes_text());
            Ok(Entry::new(&start, &arguments::plain(&flags), "cuda", &source.path))
        };
        self.inputs.users_files().map(entry).collect()
    }

    /// The host object of the source at `position`, which [`Self::device_code`] has made too.
    pub fn host(&self, position: usize) -> Adapted {
        self.hosts.get().expect("device code is compiled first")[position]
    }

    /// The object that registers images of relocatable code when the program starts, if there are any.
    pub fn registration(&self) -> Result<Option<HostObject>> {
        let toolchain = &self.context.toolchain;
        let compiler = |_: &_| Ok(toolchain.command(&toolchain.host_compiler));
        let object = || registration_object(self.context, include_str!("register.c"), compiler);
        let blob =
            self.inputs.sources.iter().any(|it| self.needs_link(it)).then(object).transpose()?;
        Ok(blob.map(|blob| HostObject::plain("registration", "register.c", true, blob)))
    }

    pub fn device_code(&self) -> Result<DeviceCode> {
        let (Inputs { sources, modules, .. }, jobs) = (&self.inputs, &self.context.jobs);
        let numbered = Vec::from_iter(sources.iter().enumerate());
        let (own, variants) = both(
            || jobs.map_by_size(&numbered, |(_, it)| it.size, |&(at, it)| self.own_source(at, it)),
            || {
                jobs.map_by_size(
                    modules,
                    |it| it.source.size,
                    |it| self.loadable(&it.source, &it.targets),
                )
            },
        )?;
        let modules = ModuleCode::group(modules, variants);
        let mut device = DeviceCode { modules, ..DeviceCode::default() };
        self.hosts.get_or_init(|| own.iter().filter_map(|(host, _)| *host).collect());
        for (_, code) in own {
            device.units.extend(code.units);
            device.ordinary.extend(code.ordinary);
            device.for_outputs.extend(code.for_outputs);
        }
        Ok(device)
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
        let unit = |variants, host| unit_of(source, position, variants, host);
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
        device.ordinary.push((source.clone(), form));
        if !context.request.outputs.is_empty() {
            device.for_outputs.push(unit(self.loadable(source, &context.targets)?, None));
        }
        Ok((compiled.host, device))
    }

    fn host_facts(&self, source: &Source, host: Adapted, variants: &[Variant]) -> Result<Host> {
        let mut unused = BTreeSet::new();
        for variant in variants {
            let summary = self.context.own_summary(variant)?;
            // The summary calls a variable a constant only if the host object never names it.
            let constants = summary.symbols.iter().filter(|it| it.needs_host());
            let constants = constants.filter(|it| it.binding == Binding::Strong);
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
            let host = form.with_host.then(|| adapt(*object)).transpose()?;
            return Ok(Compiled { host, code });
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
            let output = paths::read(file)?;
            let code = object::split(context, &source.shown, &output, &call.targets)?;
            let object = context.store.put(if form.with_host { &output[..] } else { &[] })?;
            Ok(Called { object, code })
        };
        let (side, flags, task, priority) = (&side, &call.flags, &task, Priority::Critical);
        self.nvcc.run(&Pass { source, side, flags, task, priority }, keep)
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
