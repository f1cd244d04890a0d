//! Fat binaries: the code for several GPUs in one file, from which the driver picks.

use std::fs;

use crate::device::machine_code::{Check, CodeObject, Mismatch};
use crate::error::{IoContext, NvidiaCause, Result};
use crate::formats::cubin;
use crate::nvidia::context::Context;
use crate::nvidia::tools::ptx;
use crate::sys::jobs::Priority;

pub(crate) fn bundle(context: &Context, code_objects: &[CodeObject]) -> Result<Vec<u8>> {
    let scratch = context.store.scratch()?;
    let image = |CodeObject { target, blob }: &CodeObject| {
        let kind = if target.is_ptx() { "ptx" } else { "elf" };
        format!("--image3=kind={kind},sm={},file={blob}", target.capability().unwrap_or_default())
    };
    let output = scratch.join("bundle");
    let command = (context.toolchain.tool("fatbinary").in_folder(context.store.folder()))
        .args([
            "-64",
            "-link",
            if context.request.compress { "--compress-all" } else { "--compress=false" },
        ])
        .args(code_objects.iter().map(image))
        .arg("--create")
        .path(&output);
    context.jobs.with_slot(Priority::Critical, || command.run(NvidiaCause::Bundling))?;
    fs::read(&output).cannot("read", &output)
}

/// Reads what a cubin or PTX shows to the runtime.
pub(crate) fn check(code_object: &[u8]) -> std::result::Result<Check<'_>, String> {
    if !code_object.starts_with(&object::elf::ELFMAG) {
        let text = ptx::defined_names(
            std::str::from_utf8(code_object).map_err(|problem| problem.to_string())?,
        );
        return Ok(Box::new(move |name, _| (!text.contains(name)).then_some(Mismatch::Missing)));
    }
    let sizes = cubin::definitions(code_object).map_err(|problem| problem.to_string())?;
    Ok(Box::new(move |name, registered| match (sizes.get(name), registered.size) {
        (None, _) => Some(Mismatch::Missing),
        (Some(&device), host) => {
            host.filter(|&host| host != device).map(|host| Mismatch::Size { host, device })
        }
    }))
}
