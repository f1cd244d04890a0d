//! Device code in forms that a person reads: assembly, and the optimiser's remarks.

use std::collections::BTreeMap;

use super::codegen::{Codegen, describe};
use crate::compile;
use crate::context::Context;
use crate::error::{LinkCause, Result};
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::plan::{Image, Slice};

/// A slice's machine code as text. It comes from the same input and flags as the code itself.
pub(super) fn of(
    context: &Context,
    codegen: &Codegen,
    slice: &Slice,
    target: &Target,
) -> Result<Digest> {
    let (what, modules) = (describe(&slice.serves), codegen.modules(slice)?);
    let flags = codegen.flags.for_target(context, target)?;
    let step = (context.step(format!("listed the assembly of {what} for {target}")).shared())
        .input("a flag", Digest::of_all(&flags))
        .input("its device code", Digest::of_all(&modules));
    context.store.blob(&step, || {
        let scratch = context.store.scratch()?;
        let blame = |failure| LinkCause::Codegen {
            what: what.clone(),
            target: target.to_string(),
            failure,
        };
        codegen.assemble(&scratch, &modules)?.run(blame)?;
        let lld = context.toolchain.tool("lld").in_folder(&scratch).args(&flags);
        context.run(
            &step,
            &lld.args(["--threads=1", "--lto-emit-asm", "linked.bc", "-o", "text"]),
            blame,
        )?;
        // Newer versions of lld add an ending to the name.
        let newer = scratch.join("text.lto.s");
        context.store.put_file(&if newer.exists() { newer } else { scratch.join("text") })
    })
}

/// Under `-save-temps`, puts each relocatable source's assembly beside its other temporaries. clang
/// cannot have done that, since such a source gets its machine code only here.
pub(super) fn save_temporaries(
    context: &Context,
    codegen: &Codegen,
    images: &[Image],
) -> Result<()> {
    if !codegen.flags.saves_temporaries() {
        return Ok(());
    }
    let codes = images.iter().flat_map(|image| &image.code);
    let slices: Vec<_> =
        codes.flat_map(|code| code.slices.iter().map(|it| (it, &code.target))).collect();
    let texts = context.jobs.map(&slices, |(slice, target)| of(context, codegen, slice, target))?;
    let mut files = BTreeMap::<_, Vec<u8>>::new();
    for ((slice, target), text) in slices.into_iter().zip(texts) {
        for unit in &slice.serves {
            files
                .entry((&unit.record.source, target))
                .or_default()
                .extend(context.store.read(text)?);
        }
    }
    for ((source, target), text) in files {
        let path = compile::temporaries_folder(context, source)?.join(format!("linked-{target}.s"));
        context.store.publish(context.store.put(text)?, &path)?;
    }
    Ok(())
}
