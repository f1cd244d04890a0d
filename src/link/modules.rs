//! The fat binaries of modules.

use std::path::PathBuf;

use super::codegen::Codegen;
use super::{bundle, emit, visible};
use crate::cargo::package::check_name;
use crate::compile::ModuleCode;
use crate::context::{Call, Context};
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::target::Target;

pub(crate) struct ModuleFile {
    pub name: String,
    pub path: PathBuf,
}

pub(super) fn link_all(
    context: &Context,
    codegen: &Codegen,
    modules: &[ModuleCode],
) -> Result<Vec<ModuleFile>> {
    let link = |&(module, target): &(&ModuleCode, &Target)| {
        let own =
            module.units.iter().filter(|unit| unit.variants.iter().any(|it| it.target == *target));
        emit::code_object(context, codegen, &visible::for_module(context, own, codegen.ir)?, target)
    };
    let work: Vec<Vec<_>> = modules
        .iter()
        .map(|module| context.targets.iter().map(|it| (module, it)).collect())
        .collect();
    let linked = context.jobs.map_groups(&work, |_| 0, link)?;
    let linked: Vec<_> = modules.iter().zip(linked).collect();
    context.jobs.map(&linked, |(module, code_objects)| {
        let code = Digest::of_all(
            code_objects.iter().flat_map(|it| [Digest::of(it.target.as_str()), it.blob]),
        );
        let step =
            context.step(format!("bundled the module {}", module.name)).input("its code", code);
        let step = step.input("its compression", Digest::of([u8::from(context.request.compress)]));
        let blob = context
            .store
            .blob(&step, || context.store.put(bundle::bundle(context, code_objects)?))?;
        publish(**context, &module.name, blob)
    })
}

/// Gives `include_bytes!` something to read in a skipped build.
pub(crate) fn module_placeholders(call: Call) -> Result<Vec<ModuleFile>> {
    let placeholder = |name: &str| {
        check_name("a module's name", name)?;
        publish(call, name, call.store.put("")?)
    };
    call.request.modules.iter().map(|module| placeholder(&module.name)).collect()
}

fn publish(call: Call, name: &str, blob: Digest) -> Result<ModuleFile> {
    // No library's name has an `@`, so this is never another library's fat binary.
    let path = call.package.out_dir.join(format!("{name}@{}.hipfb", call.library.name));
    call.store.publish(blob, &path).map(|()| ModuleFile { name: name.to_owned(), path })
}
