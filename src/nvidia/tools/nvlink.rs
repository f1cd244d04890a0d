//! The command line of NVIDIA's device linker.

use std::fs;
use std::path::PathBuf;

use crate::cache::{Scratch, Step};
use crate::error::{IoContext, LinkCause, Result};
use crate::formats::fatbin::{self, Kind};
use crate::formats::target::Target;
use crate::nvidia::context::Context;
use crate::sys::command::Command;
use crate::sys::{os, paths};

/// A file for the linker, and the forms of code in it.
pub(crate) struct Input {
    file: PathBuf,
    /// The linker goes by this, and not by the content.
    extension: &'static str,
    pub has_machine_code: bool,
    pub has_lto_ir: bool,
}

impl Input {
    pub fn fat_binary(file: PathBuf) -> Result<Self> {
        let bytes = fs::read(&file).cannot("read", &file)?;
        let (entries, _) = fatbin::read(&bytes).unwrap_or_default();
        let has = |kind| entries.iter().any(|entry| entry.kind == kind);
        Ok(Self {
            has_machine_code: has(Kind::Machine),
            has_lto_ir: has(Kind::LtoIr),
            file,
            extension: "fatbin",
        })
    }

    pub fn lto_ir(file: PathBuf) -> Self {
        Self { file, extension: "ltoir", has_machine_code: false, has_lto_ir: true }
    }

    /// Gives the file a short name in `scratch`, which needs no quoting.
    pub fn place(&self, scratch: &Scratch, number: usize) -> Result<String> {
        let name = format!("{number}.{}", self.extension);
        os::symlink(&self.file, &scratch.join(&name)).cannot("create", &scratch.join(&name))?;
        Ok(name)
    }
}

/// A link in `scratch`. With `optimise`, it compiles its inputs' LTO IR as one.
pub(crate) fn command(
    context: &Context,
    scratch: &Scratch,
    target: &Target,
    optimise: bool,
) -> Command {
    let command = context.toolchain.tool("nvlink").in_folder(scratch);
    // Otherwise it drops whatever no C++ host code uses, though Rust may.
    let command = command.args([
        "-m64",
        "--ignore-host-info",
        &format!("--arch={}", target.with_prefix("sm")),
    ]);
    match optimise {
        true => command.args(["-dlto", "-nvvmpath", &paths::text(&context.toolchain.nvvm_dir)]),
        false => command,
    }
}

/// A relocatable cubin of code that is compressed, or is only LTO IR.
pub(crate) fn unpack(
    context: &Context,
    step: &Step,
    scratch: &Scratch,
    input: &Input,
    target: &Target,
    shown: &str,
) -> Result<PathBuf> {
    let command = command(context, scratch, target, !input.has_machine_code);
    let command = command.args(["-r", "-o", "unpacked.cubin", &input.place(scratch, 0)?]);
    let (what, target) = (shown.to_owned(), target.to_string());
    context.run(step, &command, |failure| LinkCause::Codegen { what, target, failure })?;
    Ok(scratch.join("unpacked.cubin"))
}
