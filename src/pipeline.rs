//! The stages of a build, in order. Each takes what it needs and returns a value.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cargo::manifest::Contents;
use crate::cargo::package;
use crate::context::{Call, Context};
use crate::device::code::DeviceCode;
use crate::error::Result;
use crate::host::archives::Archives;
use crate::host::libraries;
use crate::host::sources::HostSources;
use crate::link::{self, Emitted, ModuleFile};
use crate::sources::database;
use crate::sys::jobs::both;
use crate::vendor::Vendor;
use crate::{amd, bindings};

/// All that a build made.
#[derive(Default)]
pub(crate) struct Built {
    /// What dependents are told.
    pub contents: Contents,
    pub archives: Archives,
    pub emitted: Emitted,
    pub modules: Vec<ModuleFile>,
    pub bindings: Option<PathBuf>,
    pub compile_commands: Option<PathBuf>,
}

pub(crate) fn build(call: Call) -> Result<Built> {
    link::check_outputs(call)?;
    let has_code = call.has_device_code() || call.request.has_host_sources();
    if !has_code && call.request.link_libs.is_empty() {
        return Ok(Built::default());
    }
    package::check_rust_target(call.env)?;
    let context = &amd::context::Context::new(call)?;
    let built = match has_code {
        true => compile_and_link(
            context,
            Vendor::Amd(&amd::compile::compiler::Compiler::new(context)?),
        )?,
        false => Built::default(),
    };
    libraries::tell_cargo(context, &built.archives, || amd::link::host_link::runtime(context))?;
    Ok(built)
}

fn compile_and_link(context: &Context, vendor: Vendor) -> Result<Built> {
    let (host_sources, failed) = (HostSources::new(context)?, AtomicBool::new(false));
    let commands = vendor.commands().into_iter().chain(host_sources.commands());
    let compile_commands = database::write(context, commands)?;

    let link_and_describe = |device: DeviceCode| {
        let link = || {
            Ok((
                link::emit(context, vendor, &device)?,
                link::link_modules(context, vendor, &device.modules)?,
                link::plan_and_link(context, vendor, &device)?,
            ))
        };
        let (linked, described) = both(link, || bindings::describe(context, vendor, &device))?;
        Ok((device, linked, described))
    };
    let (((device, (emitted, modules, linked), described), mut host), plain_objects) = both(
        || vendor.compile(link_and_describe).inspect_err(|_| failed.store(true, Ordering::Relaxed)),
        || host_sources.compile_all(context, &failed),
    )?;
    host.objects.extend(plain_objects);

    let bindings = bindings::write(context, &described, &modules, &mut host)?;
    link::verify(context, vendor, &linked, &host)?;
    let archives = Archives::write(context, &linked.carriers, &host)?;
    let contents = Contents {
        toolchain: context.tools.name.clone(),
        targets: context.targets.clone(),
        ordinary_sources: device.ordinary_paths(),
        units: host.add_registrations(device.units),
        images: linked.records,
        archives: archives.for_linker.clone(),
        device_archive: archives.device.clone(),
    };
    Ok(Built { contents, archives, emitted, modules, bindings, compile_commands })
}
