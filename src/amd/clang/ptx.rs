//! Finds the lines of inline PTX that a link has stumbled on.
//!
//! Assembly is only text until machine code is made of it. When `lld` does that, it no longer knows
//! which line the text came from. clang does know, so it is asked to make the code itself.

use std::path::PathBuf;

use super::flags::Flags;
use crate::amd::context::Context;
use crate::error::ToolFailure;
use crate::formats::target::Target;

/// `failure` in clang's words, if it is about assembly in one of `sources`.
pub(crate) fn with_lines(
    context: &Context,
    mut sources: impl Iterator<Item = PathBuf>,
    target: &Target,
    failure: ToolFailure,
) -> ToolFailure {
    let is_about_assembly = |failure: &ToolFailure| failure.mentions(&["<inline asm>"]);
    if !context.request.options.cuda || !is_about_assembly(&failure) {
        return failure;
    }
    let compile = |source: PathBuf| {
        let clang = context.toolchain.command(context.toolchain.clang());
        let command = (clang.args(Flags::new(context).ok()?.device.to_run()))
            .args([&format!("--offload-arch={target}"), "--cuda-device-only"])
            .args(["-c", "-o", "/dev/null", "-x", "hip"]);
        command.path(&source).try_run().ok()?.err().filter(is_about_assembly)
    };
    sources.find_map(compile).unwrap_or(failure)
}
