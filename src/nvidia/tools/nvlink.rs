//! The command line of NVIDIA's device linker.

use std::path::Path;

use crate::cache::{Scratch, Step};
use crate::error::{LinkCause, Result};
use crate::formats::digest::Digest;
use crate::formats::elf;
use crate::formats::fatbin::{self, Kind};
use crate::formats::target::Target;
use crate::nvidia::toolchain::Toolchain;
use crate::runner::Runner;
use crate::sys::command::Command;
use crate::sys::paths;

/// A fat binary for the linker, and the forms of code in it.
pub(crate) struct Input {
    fat_binary: Vec<u8>,
    pub has_machine_code: bool,
    pub has_lto_ir: bool,
}

impl Input {
    pub fn read(file: &Path) -> Result<Self> {
        let fat_binary = paths::read(file)?;
        let (entries, _) = fatbin::read(&fat_binary).unwrap_or_default();
        let has = |kind| entries.iter().any(|entry| entry.kind == kind);
        Ok(Self { has_machine_code: has(Kind::Machine), has_lto_ir: has(Kind::LtoIr), fat_binary })
    }

    /// Writes it into `scratch`, and gives the file's name.
    ///
    /// Of LTO IR in a bare fat binary, the linker drops every function that no kernel with LTO IR
    /// calls. That is wrong for a link that `is_partial`, which therefore gets a host object.
    pub fn place(&self, scratch: &Scratch, number: usize, is_partial: bool) -> Result<String> {
        let name = format!("{number}.{}", if is_partial { "o" } else { "fatbin" });
        let object = is_partial.then(|| elf::object_of_relocatable_code(&self.fat_binary, number));
        scratch.write(&name, object.transpose()?.as_ref().unwrap_or(&self.fat_binary))?;
        Ok(name)
    }
}

/// A link in `scratch`. With `optimise`, it compiles its inputs' LTO IR as one.
pub(crate) fn command(
    toolchain: &Toolchain,
    scratch: &Scratch,
    target: &Target,
    optimise: bool,
) -> Command {
    let command = toolchain.tool("nvlink").in_folder(scratch);
    // Without these the linker drops every kernel and variable that no C++ host code uses, though
    // Rust may use them.
    let command = command.args([
        "-m64",
        "--ignore-host-info",
        &format!("--arch={}", target.with_prefix("sm")),
    ]);
    match optimise {
        true => command.args(["-dlto", "-nvvmpath", &paths::text(&toolchain.nvvm_dir)]),
        false => command,
    }
}

/// A relocatable cubin of the fat binary `code`, which is compressed or has only LTO IR.
pub(crate) fn unpack(
    runner: &Runner,
    toolchain: &Toolchain,
    step: &Step,
    code: Digest,
    target: &Target,
    shown: &str,
) -> Result<Vec<u8>> {
    let scratch = &runner.store.scratch()?;
    let input = Input::read(&runner.store.path(code))?;
    let file = &input.place(scratch, 0, true)?;
    let link = || {
        command(toolchain, scratch, target, !input.has_machine_code).args([
            "-r",
            "-o",
            "unpacked.cubin",
            file,
        ])
    };
    // CUDA 12 takes even a link with `-r` for a whole program's. It refuses undefined symbols, wants
    // the device's runtime library for LTO IR, and without `-g` drops the functions that no kernel calls.
    let command = match (toolchain.version.starts_with("12."), input.has_machine_code) {
        (true, true) => toolchain.tool("cuobjdump").in_folder(scratch).args(["-xelf", "all", file]),
        (true, false) => link().args(["-g", "-lcudadevrt", "-L"]).path(&toolchain.library_dir),
        (false, _) => link(),
    };
    let (what, target) = (shown.to_owned(), target.to_string());
    runner.run(step, &command, |failure| LinkCause::Codegen { what, target, failure })?;
    // cuobjdump chooses the file's name itself.
    let cubin =
        paths::entries(scratch).into_iter().find(|it| paths::file_name(it).ends_with(".cubin"));
    paths::read(&cubin.unwrap_or_else(|| scratch.join("unpacked.cubin")))
}
