//! The assembly that `-save-temps` leaves of relocatable sources.

use std::collections::BTreeMap;

use super::codegen::Codegen;
use crate::error::Result;
use crate::plan::Image;

/// Under `-save-temps`, puts each relocatable source's assembly beside its other temporaries. clang
/// cannot have done that, since such a source gets its machine code only here.
pub(crate) fn save_temporaries(codegen: &Codegen, images: &[Image]) -> Result<()> {
    if !codegen.ir.link_flags.device_flags.saves_temporaries {
        return Ok(());
    }
    let context = codegen.context;
    let codes = images.iter().flat_map(|image| &image.code);
    let slices: Vec<_> =
        codes.flat_map(|code| code.slices.iter().map(|it| (it, &code.target))).collect();
    let texts = context.jobs.map(&slices, |(slice, target)| codegen.assembly(slice, target))?;
    let mut files = BTreeMap::<_, Vec<u8>>::new();
    for ((slice, target), text) in slices.into_iter().zip(texts) {
        // Each of these slices has been compiled, so none is rejected.
        let Ok(text) = text else { continue };
        for unit in &slice.serves {
            let file = files.entry((&unit.record.source, target)).or_default();
            file.extend(context.store.read(text)?);
        }
    }
    for ((source, target), text) in files {
        let path = context.temporaries_folder(source)?.join(format!("linked-{target}.s"));
        context.store.publish(context.store.put(text)?, &path)?;
    }
    Ok(())
}
