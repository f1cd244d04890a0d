//! Finds the lines of inline PTX that a link has stumbled on.
//!
//! Assembly is only text until machine code is made of it. When `lld` does that, it no longer knows
//! which line the text came from. clang does know, so it is asked to make the code itself.

use std::path::PathBuf;

use super::flags::Flags;
use crate::amd::context::Context;
use crate::error::{LinkCause, ToolFailure};
use crate::formats::target::Target;

/// Why the link of `what` failed, in clang's words if that is about assembly in one of `sources`.
pub(crate) fn link_failure(
    context: &Context,
    what: &str,
    sources: impl Iterator<Item = PathBuf>,
    target: &Target,
    failure: ToolFailure,
) -> LinkCause {
    let is_about_assembly = |failure: &ToolFailure| failure.mentions(&["<inline asm>"]);
    let may_be_ptx = context.request.options.cuda && is_about_assembly(&failure);
    let compile = |source: PathBuf| {
        let clang = context.toolchain.command(context.toolchain.clang());
        let command = (clang.args(Flags::new(context).ok()?.device.to_run()))
            .args([&format!("--offload-arch={target}"), "--cuda-device-only"])
            .args(["-c", "-o", "/dev/null", "-x", "hip"]);
        command.path(&source).try_run().ok()?.err().filter(is_about_assembly)
    };
    let failure = sources.filter(|_| may_be_ptx).find_map(compile).unwrap_or(failure);
    LinkCause::Codegen { what: what.into(), target: target.to_string(), failure }
}
