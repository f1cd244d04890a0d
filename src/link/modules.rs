//! The fat binaries of modules.

use std::path::PathBuf;

use super::{emit, loadable};
use crate::call::Call;
use crate::cargo::package::check_name;
use crate::context::Context;
use crate::device::code::{DeviceCode, ModuleCode};
use crate::device::visible;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::target::{Platform, Target};
use crate::vendor::Vendor;

/// A module has one for each vendor that it was built for.
pub(crate) struct ModuleFile {
    pub name: String,
    pub path: PathBuf,
}

/// Writes the fat binary of each module.
pub(crate) fn link_modules(
    context: &Context,
    vendor: Vendor,
    device: &DeviceCode,
) -> Result<Vec<ModuleFile>> {
    let modules = &device.modules;
    let link = |&(module, target): &(&ModuleCode, &Target)| {
        let own =
            module.units.iter().filter(|unit| unit.variants.iter().any(|it| it.target == *target));
        let units = visible::for_module(context, own, &vendor.summariser())?;
        loadable::code_objects(context, vendor, device, &units, target, false)
    };
    let work: Vec<Vec<_>> = modules
        .iter()
        .map(|module| context.targets.iter().map(|it| (module, it)).collect())
        .collect();
    let linked = context.jobs.map_groups(&work, |_| 0, link)?;
    let linked: Vec<_> = modules.iter().zip(linked.iter().map(|it| it.concat())).collect();
    context.jobs.map(&linked, |(module, code_objects)| {
        let blob = loadable::bundle(context, vendor, &module.name, code_objects)?;
        Ok(publish(context.call(), &module.name, context.tools.platform, blob))
    })
}

/// Gives `include_bytes!` something to read in a skipped build.
pub(crate) fn module_placeholders(call: Call, targets: &[Target]) -> Result<Vec<ModuleFile>> {
    let mut files = Vec::new();
    for module in &call.request.modules {
        check_name("a module's name", &module.name)?;
        for platform in emit::platforms_of(targets) {
            files.push(publish(call, &module.name, platform, call.store.put("")?));
        }
    }
    Ok(files)
}

fn publish(call: Call, name: &str, platform: Platform, blob: Digest) -> ModuleFile {
    // No library's name has an `@`, so this is never another library's fat binary.
    let file = format!("{name}@{}.{}", call.library.name, platform.fat_binary_extension());
    let path = call.package.out_dir.join(file);
    call.store.publish_on_success(blob, &path);
    ModuleFile { name: name.to_owned(), path }
}
