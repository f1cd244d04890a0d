//! The stages of a build, in order. Each takes what it needs and returns a value.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::bindings::{self, Described};
use crate::call::Call;
use crate::cargo::manifest::Contents;
use crate::cargo::package;
use crate::context::{BuiltFor, Context, Tools};
use crate::device::code::DeviceCode;
use crate::error::Result;
use crate::formats::target::Platform;
use crate::host::archives::Archives;
use crate::host::sources::HostSources;
use crate::host::{exported, libraries};
use crate::link::{self, Emitted, ModuleFile};
use crate::sources::database;
use crate::sys::jobs::both;
use crate::vendor::{self, Vendor};
use crate::{amd, nvidia};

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
    if !has_code && call.request.host_link.link_libs.is_empty() {
        return Ok(Built::default());
    }
    package::check_rust_target(call.env)?;
    let mut progress = Progress::default();
    let platforms = vendor::platforms(call)?;
    for &platform in &platforms {
        let is_last = platforms.last() == Some(&platform);
        match platform {
            Platform::Amd => {
                let context = &amd::context::Context::new(call)?;
                if has_code {
                    let compiler = amd::compile::compiler::Compiler::new(context)?;
                    compile_and_link(context, Vendor::Amd(&compiler), &mut progress, is_last)?;
                }
                let runtime = || amd::link::host_link::runtime(context);
                libraries::tell_cargo(context, &progress.built.archives, runtime)?;
            }
            Platform::Nvidia => {
                let context = &nvidia::context::Context::new(call)?;
                if has_code {
                    let compiler = nvidia::compile::compiler::Compiler::new(context)?;
                    compile_and_link(context, Vendor::Nvidia(&compiler), &mut progress, is_last)?;
                }
                let runtime = || nvidia::link::host_link::runtime(context);
                libraries::tell_cargo(context, &progress.built.archives, runtime)?;
            }
        }
    }
    Ok(progress.built)
}

/// What the vendors so far have made. Only a library of modules has more than one.
#[derive(Default)]
struct Progress {
    built: Built,
    described: Vec<Described>,
    toolchains: Vec<Tools>,
}

fn compile_and_link(
    context: &Context,
    vendor: Vendor,
    progress: &mut Progress,
    is_last: bool,
) -> Result<()> {
    let (host_sources, failed) = (HostSources::new(context)?, AtomicBool::new(false));
    let commands = vendor.commands()?.into_iter().chain(host_sources.commands());
    let compile_commands = database::write(context.call(), commands)?;

    let link_and_describe = |device: DeviceCode| {
        let link = || {
            Ok((
                link::emit(context, vendor, &device)?,
                link::link_modules(context, vendor, &device)?,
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

    let built = &mut progress.built;
    built.modules.extend(modules);
    built.contents.targets.extend_from_slice(&context.targets);
    progress.described.extend(described);
    progress.toolchains.push(context.tools.clone());
    if is_last {
        let built_for =
            BuiltFor { targets: &built.contents.targets, toolchains: &progress.toolchains };
        (built.bindings, built.contents.rust_types) =
            bindings::write(context, built_for, &progress.described, &built.modules, &mut host)?;
    }
    link::verify(context, vendor, &linked, &host)?;
    if context.request.host_link.exports_c_functions {
        exported::export_c_functions(context, &mut host)?;
    }
    built.archives = Archives::write(context, context.call(), &linked.carriers, &host)?;
    built.contents = Contents {
        toolchain: Vec::from_iter(progress.toolchains.iter().map(|it| &*it.name)).join(" and "),
        targets: std::mem::take(&mut built.contents.targets),
        ordinary_sources: device.ordinary_paths(),
        units: host.add_registrations(device.units),
        images: linked.records,
        archives: built.archives.for_linker.clone(),
        device_archive: built.archives.device.clone(),
        rust_types: std::mem::take(&mut built.contents.rust_types),
    };
    (built.emitted, built.compile_commands) = (emitted, compile_commands);
    Ok(())
}
