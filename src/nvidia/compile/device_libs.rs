//! Libraries of LTO IR, which join the link of every image that has one of this library's sources.

use super::run::unknown_output;
use crate::cache::Task;
use crate::error::{CompileCause, Error, NvidiaCause, Result};
use crate::formats::cubin;
use crate::formats::digest::Digest;
use crate::formats::ir::Kind;
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;
use crate::nvidia::context::Context;
use crate::nvidia::tools::fatbinary;
use crate::nvidia::tools::nvlink;
use crate::sys::paths;

const LTO_IR_MAGIC: [u8; 4] = 0x7f4e_43ed_u32.to_le_bytes();

/// The blobs of the user's libraries for `target`.
pub(super) fn for_target(context: &Context, target: &Target) -> Result<Vec<Digest>> {
    let mut blobs = Vec::new();
    for library in &context.request.options.device_libs {
        if !library.is_for(target)? {
            continue;
        }
        let (given, path) = (library.path.clone(), paths::absolute(&library.path)?);
        if !path.is_file() {
            return Err(Error::of(CompileCause::NoDeviceLib { given, places: vec![path] }));
        }
        context.watch(&path);
        let (shown, bytes) = (context.package.show(&path), paths::read(&path)?);
        if !bytes.starts_with(&LTO_IR_MAGIC) {
            return Err(Error::of(NvidiaCause::DeviceLibIsNoLtoIr(shown)));
        }
        let blob = as_fat_binary(context, target, context.store.put(&bytes)?)?;
        refuse_state(context, target, blob, shown)?;
        blobs.push(blob);
    }
    Ok(blobs)
}

fn as_fat_binary(context: &Context, target: &Target, ir: Digest) -> Result<Digest> {
    let step = context.step(Task::BundleLibrary, &[&target]).input("the library", ir);
    let bundle = || fatbinary::create(context, "--device-c", &[("nvvm", target, ir)]);
    context.store.remember(&step, || context.store.put(bundle()?))
}

/// Every image would get its own copy of a library's variable.
fn refuse_state(context: &Context, target: &Target, library: Digest, shown: String) -> Result<()> {
    let step =
        context.step(Task::CheckLtoLibrary, &[&shown, &target]).input("the library", library);
    let variable = context.store.text(&step, || {
        let cubin = nvlink::unpack(context, &context.toolchain, &step, library, target, &shown)?;
        let summary =
            cubin::summarise(&cubin, None).map_err(|it| unknown_output(context, &shown, it))?;
        let mut symbols = summary.symbols.into_iter();
        let variable = symbols.find(|it| it.kind == Kind::Variable && it.binding.is_defined());
        Ok(variable.map(|symbol| symbol.name).unwrap_or_default())
    })?;
    let (is_fine, variable) = (variable.is_empty(), demangle(&variable));
    let refusal = NvidiaCause::DeviceLibWithVariable { file: shown, variable };
    if is_fine { Ok(()) } else { Err(Error::of(refusal)) }
}
