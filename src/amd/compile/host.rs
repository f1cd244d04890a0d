//! Makes a host object refer to its image by names that are its own.
//!
//! Compilers emit three kinds, told apart by looking and not by version:
//! - a constructor that uses `__hip_fatbin` and a weak `__hip_gpubin_handle` (to clang 18);
//! - the same with a hash on both names, both undefined (clang 19 to 22);
//! - no constructor, only a table in `llvm_offload_entries` (the new offload driver).

use std::path::Path;

use crate::amd::context::Context;
use crate::error::{CompileCause, Error, Result};
use crate::formats::elf::{self, ENTRIES, ENTRY_SIZE, Editor, Place};
use crate::formats::host_symbols;
use crate::host::code::Adapted;
use crate::host::compiler::{HostCompiler, quiet_build, registration_object};
use crate::sources::source::Source;
use crate::sys::paths;

const REGISTRATION: &str = include_str!("register.c");

pub(super) fn adapt(context: &Context, source: &Source, path: &Path) -> Result<Adapted> {
    let unrecognised = || {
        Error::of(CompileCause::UnknownHostObject {
            file: source.shown.clone(),
            toolchain: context.tools.name.clone(),
            clang: context.toolchain.clang().to_owned(),
        })
    };
    let mut bytes = paths::read(path)?;
    if !Editor::parse(&bytes).ok_or_else(unrecognised)?.sections_named(ENTRIES).is_empty() {
        bytes = with_registration(context, path)?;
    }
    let mut object = Editor::parse(&bytes).ok_or_else(unrecognised)?;
    // Another build system's object still holds its device code, which we have read already.
    object.empty_sections(elf::holds_bitcode);

    if let [(section, size)] = object.sections_named(ENTRIES)[..] {
        for (bound, offset) in [("hip_build_entries_begin", 0), ("hip_build_entries_end", size)] {
            let symbol = object
                .globals(bound)
                .pop()
                .filter(|_| size % ENTRY_SIZE as u64 == 0)
                .ok_or_else(unrecognised)?;
            object.define(symbol, &format!("{bound}_{}", source.id), Place::In { section, offset });
        }
    }
    let leftovers =
        object.globals("hip_build_entries_").iter().any(|&symbol| !object.is_defined(symbol))
            || !object.sections_named("hip_offloading_entries").is_empty();
    let handles = object.globals("__hip_gpubin_handle");
    // An ordinary source shares its image with no other, so its handle may be a local symbol.
    let handle_fits = handles.len() == 1 || handles.is_empty() && !source.relocatable;
    let registers = match object.globals("__hip_fatbin")[..] {
        _ if leftovers => return Err(unrecognised()),
        [fatbin] if handle_fits && !object.is_defined(fatbin) => {
            object.rename(fatbin, &source.symbol);
            for handle in handles {
                object.rename(handle, &host_symbols::handle(&source.symbol));
            }
            true
        }
        [] if handles.is_empty() && !has_something_to_register(&object) => false,
        _ => return Err(unrecognised()),
    };
    let registered = registers.then(|| object.registrations());
    Adapted::store(context, source, object, registered)
}

fn has_something_to_register(object: &Editor) -> bool {
    !object.globals("__hipRegister").is_empty() || object.defines_any("__device_stub__")
}

/// The object joined with a constructor that registers its table, which makes it like the others.
fn with_registration(context: &Context, object: &Path) -> Result<Vec<u8>> {
    let registration = registration_object(context, REGISTRATION, |folder| {
        // Not the user's CFLAGS: with one such as `-flto`, the result would be no machine code.
        match HostCompiler::of(&quiet_build(context.env, folder), context.env) {
            Ok(compiler) => Ok(context.toolchain.command(compiler.program)),
            // clang serves on a machine without a C compiler, but not in place of a chosen one.
            Err(error) if context.env.for_target("CC").is_some() => Err(error),
            Err(_) => Ok(context.toolchain.command(context.toolchain.clang())),
        }
    })?;
    let scratch = context.store.scratch()?;
    let joined = scratch.join("joined.o");
    let command = context.toolchain.tool("lld").args(["-flavor", "gnu", "-r", "-o"]);
    let command = command.path(&joined).path(object);
    command.path(&context.store.path(registration)).run(CompileCause::RegistrationCode)?;
    paths::read(&joined)
}
