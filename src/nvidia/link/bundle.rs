//! Fat binaries: the code for several GPUs in one file, from which the driver picks.

use crate::device::machine_code::{Check, CodeObject, Mismatch};
use crate::error::Result;
use crate::formats::cubin;
use crate::nvidia::context::Context;
use crate::nvidia::tools::{fatbinary, ptx};

pub(crate) fn bundle(context: &Context, code_objects: &[CodeObject]) -> Result<Vec<u8>> {
    let kind = |it: &CodeObject| if it.target.is_ptx() { "ptx" } else { "elf" };
    let entries: Vec<_> = code_objects.iter().map(|it| (kind(it), &it.target, it.blob)).collect();
    fatbinary::create(context, "-link", &entries)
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
