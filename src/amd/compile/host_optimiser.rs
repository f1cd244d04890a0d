//! Optimises a source's host code in a step of its own, in an incremental build.
//!
//! The edit of a kernel leaves the host's IR as it was, so only clang's front end has to run again.
//! With template libraries such as rocPRIM, that is about half of the host pass.

use std::fs;
use std::path::Path;

use super::host;
use super::incremental;
use crate::amd::clang::flags;
use crate::amd::clang::run::{Clang, Recipe};
use crate::amd::clang::source_paths::CORRECTABLE_DEBUG;
use crate::error::{Error, IoContext, Result};
use crate::formats::digest::Digest;
use crate::sources::source::Source;
use crate::sys::jobs::Priority;

/// Whether the two steps can save time, and give what one step would.
pub(super) fn suits(clang: &Clang, recipe: &Recipe, source: &Source) -> bool {
    let flags = recipe.flags.iter().chain(&source.flags);
    // Debug information holds a checksum of the source, so with it every edit changes the IR.
    let is_debug = |flag: &String| flag == CORRECTABLE_DEBUG[0] || flag.starts_with("-g");
    // clang would ignore such a flag in the second step, where nothing is offloaded.
    let is_for_one_side = |flag: &String| flag.starts_with("-Xarch_");
    clang.context.settings.incremental
        && !clang.is_wrapped()
        && incremental::suits(flags.clone())
        && !flags.clone().any(|flag| is_debug(flag) || is_for_one_side(flag))
}

/// Whether the first step failed on an `asm` statement that one step may well accept. To list the
/// symbols of its bitcode, clang 22 assembles such statements without the include folders.
pub(super) fn is_about_assembly(error: &Error) -> bool {
    error.to_string().contains("<inline asm>")
}

/// The blobs of the object for the unoptimised `bitcode`, as from [`host::adapt`].
///
/// There are none if clang has anything to say. It could not say where in the source the cause
/// lies, so the source must then be compiled in one step.
pub(super) fn compile(
    clang: &Clang,
    recipe: &Recipe,
    source: &Source,
    bitcode: &Path,
    priority: Priority,
) -> Result<Vec<Digest>> {
    let context = clang.context;
    let flags = [recipe.digest, flags::digest(context, &source.flags)?, Digest::of(&source.id)];
    let step = (context.step(format!("optimised the host code of {}", source.shown)).shared())
        .input("a flag", Digest::of_all(flags))
        .input("its host code", Digest::of(fs::read(bitcode).cannot("read", bitcode)?));
    // What is remembered is clang's own object, because adapting it depends on more than the above.
    let objects = context.store.blobs(&step, || {
        let scratch = context.store.scratch()?;
        let object = scratch.join("output.o");
        let command = clang.command_with(recipe, &source.flags).args(["-c", "-o"]).path(&object);
        let command = command.args(["-x", "ir"]).path(bitcode);
        match context.perform(&step, priority, || command.try_run())? {
            Ok(printed) if printed.stderr.is_empty() => Ok(vec![context.store.put_file(&object)?]),
            _ => Ok(Vec::new()),
        }
    })?;
    let adapt = |object: &Digest| host::adapt(context, source, &context.store.path(*object));
    objects.first().map_or(Ok(Vec::new()), adapt)
}
