//! The stages of a build, in order. Each takes what it needs and returns a value.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::bindings::{self, Described};
use crate::call::Call;
use crate::cargo::manifest::{Library, Unit};
use crate::cargo::package;
use crate::context::{BuiltFor, Tools};
use crate::device::code::DeviceCode;
use crate::error::Result;
use crate::formats::target::Platform;
use crate::host::archives::Archives;
use crate::host::sources::HostSources;
use crate::host::{exported, libraries};
use crate::link::{self, Emitted, ModuleFile};
use crate::sources::database;
use crate::sys::jobs::both;
use crate::sys::paths;
use crate::vendor::{self, Vendor};
use crate::{amd, nvidia};

/// The files that a build made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Built {
    pub archives: Archives,
    pub emitted: Vec<Emitted>,
    pub modules: Vec<ModuleFile>,
    pub bindings: Option<PathBuf>,
    pub compile_commands: Option<PathBuf>,
}

/// What the vendors so far have made. Only a library of modules has more than one.
#[derive(Default)]
struct SoFar {
    built: Built,
    library: Library,
    described: Vec<Described>,
    toolchains: Vec<Tools>,
}

/// Also gives what dependents are told of the library, but for its identity.
pub(crate) fn build(call: Call) -> Result<(Built, Library)> {
    link::check_outputs(call)?;
    let has_code = call.has_device_code() || call.request.has_host_sources();
    if !has_code && call.request.host_link.link_libs.is_empty() {
        return Ok(Default::default());
    }
    package::check_rust_target(call.env)?;
    let (mut so_far, platforms) = (SoFar::default(), vendor::platforms(call)?);
    for &platform in &platforms {
        let is_last = platforms.last() == Some(&platform);
        match platform {
            Platform::Amd => {
                let context = &amd::context::Context::new(call)?;
                if has_code {
                    let compiler = amd::compile::compiler::Compiler::new(context)?;
                    compile_and_link(Vendor::Amd(&compiler), &mut so_far, is_last)?;
                }
                let runtime = || amd::link::host_link::runtime(context);
                libraries::tell_cargo(context, &so_far.built.archives, runtime)?;
            }
            Platform::Nvidia => {
                let context = &nvidia::context::Context::new(call)?;
                if has_code {
                    let compiler = nvidia::compile::compiler::Compiler::new(context)?;
                    compile_and_link(Vendor::Nvidia(&compiler), &mut so_far, is_last)?;
                }
                let runtime = || nvidia::link::host_link::runtime(context);
                libraries::tell_cargo(context, &so_far.built.archives, runtime)?;
            }
        }
    }
    Ok((so_far.built, so_far.library))
}

fn compile_and_link(vendor: Vendor, so_far: &mut SoFar, is_last: bool) -> Result<()> {
    let (context, SoFar { built, library, described, toolchains }) = (vendor.context(), so_far);
    let (host_sources, failed) = (HostSources::new(context)?, AtomicBool::new(false));
    let commands = vendor.commands()?.into_iter().chain(host_sources.commands());
    built.compile_commands = database::write(context.call(), commands)?;

    let link_and_describe = |device: DeviceCode| {
        let link = || {
            built.emitted = link::emit(vendor, &device)?;
            built.modules.extend(link::link_modules(vendor, &device)?);
            link::plan_and_link(vendor, &device)
        };
        let (linked, found) = both(link, || bindings::describe(vendor, &device))?;
        described.extend(found);
        Ok((device, linked))
    };
    let (((device, linked), mut objects), plain_objects) = both(
        || vendor.compile(link_and_describe).inspect_err(|_| failed.store(true, Ordering::Relaxed)),
        || host_sources.compile_all(context, &failed),
    )?;
    objects.extend(plain_objects);

    library.targets.extend_from_slice(&context.targets);
    toolchains.push(context.tools.clone());
    if is_last {
        let built_for = BuiltFor { targets: &library.targets, toolchains };
        (built.bindings, library.rust_types) =
            bindings::write(context, built_for, described, &built.modules, &mut objects)?;
    }
    link::verify(vendor, &linked, &objects)?;
    if context.request.host_link.exports_c_functions {
        exported::export_c_functions(context, &mut objects)?;
    }
    built.archives = Archives::write(context.call(), context, &linked.objects, &objects)?;

    library.toolchain = Vec::from_iter(toolchains.iter().map(|it| &*it.name)).join(" and ");
    library.ordinary_sources =
        device.ordinary.iter().map(|(it, _)| paths::text(&it.path)).collect();
    library.archives = built.archives.for_linker.clone();
    library.device_archive = built.archives.device.clone();
    (library.units, library.images) = (device.units, linked.records);
    // The units' records were made before their host passes had ended.
    for Unit { host, position, .. } in &mut library.units {
        host.iter_mut().for_each(|host| host.registrations = objects[*position].registrations);
    }
    Ok(())
}
