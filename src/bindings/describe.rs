//! Runs the passes that describe each source, and no more of them than it needs.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::model::{Body, Definition, Interface, Kind};
use super::{compare, read};
use crate::amd::compile::compiler::Compiler;
use crate::amd::compile::debug_ir::{DebugPass, Subject};
use crate::context::Context;
use crate::device::code::DeviceCode;
use crate::error::{ErrorKind, Result};
use crate::formats::digest::Digest;
use crate::formats::elf::{Editor, Exports};
use crate::formats::json;
use crate::formats::target::Target;
use crate::sources::source::HOST;
use crate::sys::paths;
use crate::vendor::Vendor;

/// What the passes found in one source.
pub(crate) struct Described {
    pub(super) id: String,
    pub(super) shown: String,
    /// Its file's name, up to the first dot.
    pub(super) stem: String,
    pub(super) module: Option<String>,
    /// Those of the targets, then perhaps the host's.
    pub(super) passes: Vec<Found>,
    pub(super) host: Option<Host>,
}

pub(super) struct Found {
    /// `host` or a target id.
    pub side: String,
    pub interface: Digest,
}

pub(super) struct Host {
    /// The host object, with the symbols that the bindings need added.
    pub object: Digest,
    pub exports: Digest,
}

pub(crate) fn describe(
    context: &Context,
    vendor: Vendor,
    device: &DeviceCode,
) -> Result<Vec<Described>> {
    let Vendor::Amd(compiler) = vendor;
    if !context.request.bindings.wanted {
        return Ok(Vec::new());
    }
    let system = system_folders(compiler.context);
    context.jobs.map(&compiler.subjects(), |subject| {
        let object = compiler.host_object(subject.id())?;
        let host = object.map(|object| export(context, subject, object)).transpose()?;
        let exports =
            host.as_ref().map(|host| context.store.read_json(host.exports)).transpose()?;
        let symbols = match &host {
            Some(host) => host.exports,
            None => device_symbols(context, compiler, device, subject)?,
        };
        let describer = Describer { context, compiler, subject, symbols, system: &system };
        Ok(Described {
            id: subject.id().to_owned(),
            shown: subject.shown().to_owned(),
            stem: paths::file_name(subject.path()).split('.').next().unwrap_or_default().to_owned(),
            module: subject.module.map(str::to_owned),
            passes: describer.passes(exports)?,
            host,
        })
    })
}

/// A hash of the names of the kernels and variables in a source's device code.
fn device_symbols(
    context: &Context,
    compiler: &Compiler,
    device: &DeviceCode,
    subject: &Subject,
) -> Result<Digest> {
    let units = device.units.iter().chain(device.modules.iter().flat_map(|module| &module.units));
    let mut names = BTreeSet::new();
    for unit in units.filter(|unit| unit.id == subject.id()) {
        for variant in &unit.variants {
            let summary = compiler.ir().summary(context.library, unit, variant)?;
            names.extend(summary.symbols.iter().filter(|it| it.entry).map(|it| it.name.clone()));
        }
    }
    Ok(Digest::of_all(names))
}

fn export(context: &Context, subject: &Subject, object: Digest) -> Result<Host> {
    let (store, library) = (context.store, context.library);
    // The package's version is not part of the names, so that checked-in bindings outlast it.
    let source = Digest::of_all([&library.package, &library.name, subject.shown()]);
    let step = context.step(format!("exported the variables of {}", subject.shown()));
    let blobs =
        store.blobs(&step.input("its name", source).input("its host code", object), || {
            let bytes = store.read(object)?;
            let mut editor = Editor::parse(&bytes).expect("the host pass has parsed this object");
            let exports = editor.export_variables(&format!("hip_build_{:016x}_", source.short()));
            let is_changed = exports.registered.values().any(Option::is_some);
            Ok(vec![
                if is_changed { store.put(editor.finish())? } else { object },
                store.put(json(&exports))?,
            ])
        })?;
    Ok(Host { object: blobs[0], exports: blobs[1] })
}

struct Describer<'a> {
    context: &'a Context<'a>,
    compiler: &'a Compiler<'a>,
    subject: &'a Subject<'a>,
    symbols: Digest,
    system: &'a [PathBuf],
}

impl Describer<'_> {
    /// `exports` is `None` for a source whose host code is not compiled.
    fn passes(&self, exports: Option<Exports>) -> Result<Vec<Found>> {
        let (store, targets) = (self.context.store, self.subject.targets);
        let Some(exports) = exports else {
            return self.context.jobs.map(targets, |it| self.device(it));
        };
        if exports.registered.is_empty() {
            return exports.has_c_functions.then(|| self.host(None)).into_iter().collect();
        }
        let first = self.device(&targets[0])?;
        let mut interface: Interface = store.read_json(first.interface)?;
        let others = if can_differ(&interface, &exports) { &targets[1..] } else { &[] };
        // The host may not know the types of what it does not register.
        interface.items.retain(|item| exports.registered.contains_key(&item.symbol));
        let probe = compare::probe(&interface);

        let mut sides: Vec<_> = others.iter().map(Some).collect();
        sides.extend((probe.is_some() || exports.has_c_functions).then_some(None));
        let pass = |side: &Option<&Target>| {
            side.map_or_else(|| self.host(probe.as_deref()), |it| self.device(it))
        };
        Ok([first].into_iter().chain(self.context.jobs.map(&sides, pass)?).collect())
    }

    fn device(&self, target: &Target) -> Result<Found> {
        Ok(Found { side: target.to_string(), interface: self.run(Some(target), None)? })
    }

    fn host(&self, probe: Option<&str>) -> Result<Found> {
        let interface = match self.run(None, probe) {
            // The source itself has compiled, so the host has no name for one of the probe's types.
            Err(error) if probe.is_some() && error.kind() == ErrorKind::Compile => {
                let message = error.to_string();
                let reason = message.lines().find_map(|line| line.split_once(" error: "));
                self.context.report.warn(format!(
                    "hip-build: the bindings of {} follow the device, and could not be compared \
                     with the host: {}",
                    self.subject.shown(),
                    reason.map_or("clang failed", |(_, reason)| reason)
                ));
                self.run(None, None)?
            }
            result => result?,
        };
        Ok(Found { side: HOST.into(), interface })
    }

    fn run(&self, target: Option<&Target>, epilogue: Option<&str>) -> Result<Digest> {
        let keep = &|ir: &str| {
            let interface = read::interface(ir, target.is_none(), &|file| self.shown(file));
            self.context.store.put(json(&interface))
        };
        let pass = DebugPass { target, epilogue, symbols: self.symbols, with_bodies: false, keep };
        let blob = self.compiler.debug_ir(self.subject, &pass)?;
        // A template that is only pointed to has no members until code, perhaps a kernel's, uses one.
        let interface: Interface = self.context.store.read_json(blob)?;
        let is_unused =
            |it: &Definition| matches!(it.body, Body::Incomplete) && it.name.rest.contains('<');
        match interface.types.values().any(is_unused) {
            true => self.compiler.debug_ir(self.subject, &DebugPass { with_bodies: true, ..pass }),
            false => Ok(blob),
        }
    }

    /// A name for the file that is the same on every machine, unless it is a system header.
    fn shown(&self, file: &str) -> Option<String> {
        let mut path = PathBuf::new();
        for part in Path::new(file).components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if path.pop() => {}
                _ => path.push(part),
            }
        }
        let path = self.compiler.portable_path(&path);
        if self.system.iter().any(|folder| path.starts_with(folder)) {
            return None;
        }
        let within = path.strip_prefix(&self.context.library.package).unwrap_or(&path);
        Some(if path.is_absolute() {
            paths::file_name(&path).to_owned()
        } else {
            paths::text(within)
        })
    }
}

/// Whether another architecture could show anything new. It cannot if there are only kernels that
/// take numbers and pointers to them: their symbols, which the host registers, spell those out.
fn can_differ(first: &Interface, exports: &Exports) -> bool {
    let is_settled = |symbol: &String| {
        let kind = first.items.iter().find(|item| item.symbol == *symbol).map(|item| &item.kind);
        matches!(kind, Some(Kind::Kernel { max_threads: read::MAX_THREADS, .. }))
            && symbol.starts_with("_Z")
            // A template's symbol may name a type by an expression.
            && !first.items.iter().any(|item| item.symbol == *symbol && item.name.rest.contains('<'))
    };
    !first.types.is_empty() || !exports.registered.keys().all(is_settled)
}

/// Where the headers of the system and of ROCm's libraries lie.
fn system_folders(context: &crate::amd::context::Context) -> Vec<PathBuf> {
    let mut folders =
        Vec::from(["/usr/include", "/usr/local/include", "/usr/lib"].map(PathBuf::from));
    folders.push(context.toolchain.include_dir().to_owned());
    folders.extend(["include", "lib", "llvm"].map(|name| context.toolchain.root().join(name)));
    let common = context.request.flags.iter().map(|flag| &flag.text);
    let flags: Vec<_> = common.chain(&context.request.device_flags).collect();
    for (at, flag) in flags.iter().enumerate() {
        folders.extend(match flag.strip_prefix("-isystem").map(str::trim) {
            Some("") => flags.get(at + 1).map(PathBuf::from),
            folder => folder.map(PathBuf::from),
        });
    }
    folders
}
