//! The stages of a build, in order. Each takes what it needs and returns a value.

use std::path::PathBuf;

use crate::bindings;
use crate::cargo::manifest::Contents;
use crate::compile::Compiler;
use crate::context::{Call, Context};
use crate::error::Result;
use crate::link::{self, Archives, Emitted, Linker, ModuleFile};
use crate::sys::jobs;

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
        return Archives::remove_old(call).map(|()| Built::default());
    }
    let context = &Context::new(call)?;
    let built = if has_code { compile_and_link(context)? } else { Built::default() };
    link::tell_cargo(context, &built.archives)?;
    Ok(built)
}

fn compile_and_link(context: &Context) -> Result<Built> {
    let compiler = Compiler::new(context)?;
    let compile_commands = compiler.write_database()?;
    let linker = Linker::new(context, &compiler);

    // Host code is compiled in the gaps of this work, which rarely has to wait for it.
    let ((device, (emitted, modules, linked), described), mut host) =
        compiler.with_host_passes(|| {
            let device = compiler.device_code()?;
            let (linked, described) = jobs::both(
                || {
                    Ok((
                        linker.emit(&device)?,
                        linker.modules(&device)?,
                        linker.plan_and_link(&device)?,
                    ))
                },
                || bindings::describe(context, &compiler, &device),
            )?;
            Ok((device, linked, described))
        })?;

    let bindings = bindings::write(context, &described, &modules, &mut host)?;
    link::verify(context, &linked, &host)?;
    let archives = Archives::write(context, &linked, &host)?;
    let contents = Contents {
        toolchain: context.toolchain_name.clone(),
        targets: context.targets.clone(),
        ordinary_sources: device.ordinary_paths(),
        units: host.add_registrations(device.units),
        images: linked.records,
        archives: archives.for_linker.clone(),
        device_archive: archives.device.clone(),
    };
    Ok(Built { contents, archives, emitted, modules, bindings, compile_commands })
}
