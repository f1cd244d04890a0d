//! The steps that take the place of clang's passes for an object from another build system.

use std::path::Path;

use crate::amd::context::Context;
use crate::error::{CompileCause, Error, Result};
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::sources::source::Source;

/// Gives the blobs that `keep` makes of the bitcode for `target`.
pub(super) fn device_code(
    context: &Context,
    source: &Source,
    bitcode: &[(Target, Digest)],
    target: &Target,
    keep: impl FnOnce(&Path) -> Result<Vec<Digest>>,
) -> Result<Vec<Digest>> {
    let Some(&(_, blob)) = bitcode.iter().find(|(built_for, _)| built_for.fits(target)) else {
        return Err(Error::of(CompileCause::PrebuiltLacksTarget {
            file: source.shown.clone(),
            target: target.to_string(),
            has: bitcode.iter().map(|(target, _)| target.to_string()).collect(),
        }));
    };
    let step =
        context.step(format!("read {} for {target}", source.shown)).input("the object", blob);
    context.store.blobs(&step, || {
        let file = context.store.path(blob);
        context.explain(|| format!("{} in its object: {}", step.label(), context.store.why(&step)));
        keep(&file)
    })
}

/// Gives the blobs that `keep` makes of the object.
pub(super) fn host_object(
    context: &Context,
    source: &Source,
    object: Digest,
    keep: impl FnOnce(&Path) -> Result<Vec<Digest>>,
) -> Result<Vec<Digest>> {
    let step = context
        .step(format!("read {} for host", source.shown))
        .input("the object", object)
        .input("its name", Digest::of(&source.symbol));
    context.store.blobs(&step, || keep(&context.store.path(object)))
}
