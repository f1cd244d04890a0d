//! The steps that take the place of clang's passes for an object from another build system.

use std::path::Path;

use crate::amd::ir_store::Kept;
use crate::cache::Task;
use crate::error::{CompileCause, Error, Result};
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::host::code::Adapted;
use crate::runner::Runner;
use crate::sources::source::HOST;
use crate::sources::source::Source;

/// Gives what `keep` makes of the bitcode for `target`.
pub(super) fn device_code(
    runner: &Runner,
    source: &Source,
    bitcode: &[(Target, Digest)],
    target: &Target,
    keep: impl FnOnce(&Path) -> Result<Kept>,
) -> Result<Kept> {
    let Some(&(_, blob)) = bitcode.iter().find(|(built_for, _)| built_for.fits(target)) else {
        return Err(Error::of(CompileCause::PrebuiltLacksTarget {
            file: source.shown.clone(),
            target: target.to_string(),
            has: bitcode.iter().map(|(target, _)| target.to_string()).collect(),
        }));
    };
    let step = runner.step(Task::ReadObject, &[&source.shown, &target]).input("the object", blob);
    runner.store.remember(&step, || {
        let file = runner.store.path(blob);
        runner.explain(|| format!("{} in its object: {}", step.label(), runner.store.why(&step)));
        keep(&file)
    })
}

/// Gives what `keep` makes of the object.
pub(super) fn host_object(
    runner: &Runner,
    source: &Source,
    object: Digest,
    keep: impl FnOnce(&Path) -> Result<Adapted>,
) -> Result<Adapted> {
    let step = runner
        .step(Task::ReadObject, &[&source.shown, &HOST])
        .input("the object", object)
        .input("its name", Digest::of(&source.symbol));
    runner.store.remember(&step, || keep(&runner.store.path(object)))
}
