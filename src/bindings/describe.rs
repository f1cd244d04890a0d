//! Decides which passes describe each source.

use std::collections::BTreeSet;

use super::examine::Examiner;
use super::model::Interface;
use super::named;
use super::twins::{self, Host};
use crate::context::Context;
use crate::device::code::DeviceCode;
use crate::error::{ErrorKind, Result};
use crate::formats::digest::Digest;
use crate::formats::elf::Exports;
use crate::formats::target::{Platform, Target};
use crate::settings::bindings::check_cpp_name;
use crate::sources::described::Subject;
use crate::sources::source::HOST;
use crate::sys::jobs::Priority;
use crate::sys::paths;
use crate::vendor::Vendor;

/// What the passes found in one source.
pub(crate) struct Described {
    pub(super) id: String,
    pub(super) shown: String,
    /// Its file's name, up to the first dot.
    pub(super) stem: String,
    pub(super) module: Option<String>,
    /// The bindings are made from the first pass, and every other pass must agree with it.
    pub(super) passes: Vec<Found>,
    pub(super) host: Option<Host>,
}

pub(super) struct Found {
    /// `host` or a target id.
    pub side: String,
    pub interface: Digest,
}

pub(crate) fn describe(vendor: Vendor, device: &DeviceCode) -> Result<Vec<Described>> {
    let context = vendor.context();
    if !context.request.bindings.wanted {
        return Ok(Vec::new());
    }
    context.request.bindings.names.iter().try_for_each(|name| check_cpp_name("bind", name))?;
    context.jobs.map(&vendor.inputs().subjects(&context.targets), |subject| {
        let source = subject.source;
        let position = vendor.inputs().sources.iter().position(|it| it.id == source.id);
        let export = |at| {
            twins::export(context, context.library, source, vendor.host(at, Priority::Spare)?.blob)
        };
        let host = position.filter(|_| !context.request.device_only).map(export).transpose()?;
        let exports = host.as_ref().map(|it| context.store.read_json(it.exports)).transpose()?;
        let symbols = match &host {
            Some(host) => host.exports,
            None => device_symbols(context, device, subject)?,
        };
        let examiner = Examiner { context, vendor, subject, symbols };
        Ok(Described {
            id: source.id.clone(),
            shown: source.shown.clone(),
            stem: paths::file_name(&source.path).split('.').next().unwrap_or_default().to_owned(),
            module: subject.module.map(str::to_owned),
            passes: passes(&examiner, exports)?,
            host,
        })
    })
}

/// A hash of the names of the kernels and variables in a source's device code.
fn device_symbols(context: &Context, device: &DeviceCode, subject: &Subject) -> Result<Digest> {
    let units = device.units.iter().chain(device.modules.iter().flat_map(|module| &module.units));
    let mut names = BTreeSet::new();
    for unit in units.filter(|unit| unit.id == subject.source.id) {
        for variant in &unit.variants {
            let summary = context.own_summary(variant)?;
            names.extend(summary.symbols.iter().filter(|it| it.entry).map(|it| it.name.clone()));
        }
    }
    Ok(Digest::of_all(names))
}

/// `exports` is `None` for a source whose host code is not part of the program.
fn passes(examiner: &Examiner, exports: Option<Exports>) -> Result<Vec<Found>> {
    let Examiner { context, subject, .. } = examiner;
    let found = |side: Option<&Target>, interface| Found {
        side: side.map_or(HOST.into(), Target::to_string),
        interface,
    };
    // A source that registers nothing may still have templates that lack an instance.
    let has_device_items = exports.as_ref().is_none_or(|it| !it.registered.is_empty())
        || !context.request.bindings.names.is_empty();
    if !has_device_items && !exports.as_ref().is_some_and(|it| it.has_c_functions) {
        return Ok(Vec::from_iter(examiner.templates_alone()?.map(|it| found(None, it))));
    }
    let targets = subject.targets.iter().filter(|_| has_device_items).map(Some);
    // clang's host pass shows no kernels, while nvcc's device passes show types as C has them.
    let is_nvcc = context.tools.platform == Platform::Nvidia;
    let sides: Vec<_> = match is_nvcc {
        true => [None].into_iter().chain(targets).collect(),
        false => targets.chain(exports.is_some().then_some(None)).collect(),
    };
    let (first, interface) = match examiner.examine(sides[0], None) {
        // A module's host code is never built, so it need not compile. If it does not, the device
        // passes alone describe the source.
        Err(error) if is_nvcc && exports.is_none() && error.kind() == ErrorKind::Compile => {
            (None, Interface::default())
        }
        result => {
            result.and_then(|it| Ok((Some(found(sides[0], it)), context.store.read_json(it)?)))?
        }
    };
    let is_linked = exports.is_some();
    let has_c_functions = exports.is_some_and(|it| it.has_c_functions);
    let has_constants = interface.items.iter().any(|item| named::questions_for(item).is_some());
    let is_needed = |side: &&Option<_>| match side {
        Some(_) => !is_linked || !interface.items.is_empty(),
        None => has_c_functions || has_constants || !interface.types.is_empty(),
    };
    let others: Vec<_> = sides[1..].iter().filter(is_needed).collect();
    let others = context
        .jobs
        .map(&others, |&&side| Ok(found(side, examiner.examine(side, Some(&interface))?)))?;
    Ok(first.into_iter().chain(others).collect())
}
