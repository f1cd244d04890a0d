//! The fat binaries of modules.

use std::path::PathBuf;

use super::{emit, loadable};
use crate::call::Call;
use crate::cargo::manifest::Unit;
use crate::cargo::package::check_name;
use crate::device::code::DeviceCode;
use crate::device::visible;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::target::{Platform, Target};
use crate::vendor::Vendor;

/// A module has one for each vendor that it was built for.
#[derive(Clone, Debug)]
pub(crate) struct ModuleFile {
    pub name: String,
    pub path: PathBuf,
}

/// Writes the fat binary of each module.
pub(crate) fn link_modules(vendor: Vendor, device: &DeviceCode) -> Result<Vec<ModuleFile>> {
    let context = vendor.context();
    context.jobs.map(&device.modules, |module| {
        let linked = context.jobs.map(&context.targets, |target| {
            let has_target = |unit: &&Unit| unit.variants.iter().any(|it| it.target == *target);
            let units =
                visible::for_program(context, &mut module.units.iter().filter(has_target), true)?;
            loadable::code_objects(vendor, device, &units, target, false)
        })?;
        let blob = loadable::bundle(vendor, &module.name, &linked.concat())?;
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
