//! Bitcode libraries that clang links into each source.

use std::path::{Path, PathBuf};

use crate::amd::context::Context;
use crate::amd::ir_store::{IrStore, NewIr};
use crate::amd::toolchain::Toolchain;
use crate::cache::Task;
use crate::error::{CompileCause, Error, Result};
use crate::formats::ir::{BITCODE_MAGIC, Binding, Kind};
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;
use crate::sources::assembler_files::AssemblerFiles;
use crate::sys::paths;

/// The flags that link the user's libraries for `target`. `defaults` are ROCm's own.
pub(super) fn flags(
    context: &Context,
    ir: &IrStore,
    target: &Target,
    defaults: &[String],
) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for library in &context.request.options.device_libs {
        if library.is_for(target)? {
            let path = find(&context.toolchain, &library.path)?;
            refuse_state(context, ir, target, &path)?;
            files.push(paths::text(&path));
        }
    }
    // clang takes from each library only what is undefined by then. The user's may call ROCm's, so
    // ROCm's are linked once more after them.
    if !files.is_empty() {
        files.extend_from_slice(defaults);
    }
    let link =
        |file: String| ["-Xclang".into(), "-mlink-builtin-bitcode".into(), "-Xclang".into(), file];
    Ok(files.into_iter().flat_map(link).collect())
}

fn find(toolchain: &Toolchain, given: &Path) -> Result<PathBuf> {
    let mut places = vec![paths::absolute(given)?, toolchain.device_library_dir().join(given)];
    places.dedup();
    let found = places.iter().find(|path| path.is_file()).cloned();
    found.ok_or_else(|| Error::of(CompileCause::NoDeviceLib { given: given.to_owned(), places }))
}

/// clang would silently give every source its own copy of a library's variable.
fn refuse_state(context: &Context, ir: &IrStore, target: &Target, path: &Path) -> Result<()> {
    if path.starts_with(context.toolchain.device_library_dir()) {
        return Ok(());
    }
    let shown = context.package.show(path);
    let step = context
        .step(Task::CheckBitcodeLibrary, &[&shown])
        .input("the library", context.input(path)?);
    let variable = context.store.text(&step, || {
        // `llvm-link` would also accept text, and an empty file, but clang does not.
        if !paths::read(path)?.starts_with(BITCODE_MAGIC) {
            return Err(Error::of(CompileCause::DeviceLibIsNoBitcode(shown.clone())));
        }
        let new = NewIr::of_bitcode("", &shown, target);
        let kept = ir.keep(new, path, &AssemblerFiles::default())?;
        let summary = context.own_summary(&ir.variant(new, kept)?)?;
        let mut symbols = summary.symbols.iter().filter(|symbol| symbol.binding.is_defined());
        let mutable = symbols.find(|symbol| {
            symbol.kind == Kind::Variable
                || symbol.needs_host() && symbol.binding == Binding::Strong
        });
        Ok(mutable.map(|symbol| symbol.name.clone()).unwrap_or_default())
    })?;
    let (is_fine, variable) = (variable.is_empty(), demangle(&variable));
    let refusal = CompileCause::DeviceLibWithVariable { file: shown, variable };
    if is_fine { Ok(()) } else { Err(Error::of(refusal)) }
}
