//! Makes a host object refer to its image by names that are its own.
//!
//! Compilers emit three kinds, told apart by looking and not by version:
//! - a constructor that uses `__hip_fatbin` and a weak `__hip_gpubin_handle` (to clang 18);
//! - the same with a hash on both names, both undefined (clang 19 to 22);
//! - no constructor, only a table in `llvm_offload_entries` (the new offload driver).

use std::fs;
use std::path::Path;

use crate::formats::json;

use super::sources::Source;
use crate::context::Context;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::elf::{self, ENTRIES, ENTRY_SIZE, Editor, Place};
use crate::formats::host_symbols;
use crate::sys::command::Command;

const REGISTRATION: &str = include_str!("register.c");

pub(super) struct HostObject {
    pub blob: Digest,
    /// Whether it registers an image.
    pub registers: bool,
    /// A blob that holds its [`elf::Registrations`].
    pub registrations: Digest,
}

/// Stands for the registrations of an object that registers no image at all.
const NO_IMAGE: &str = " {}";

impl HostObject {
    /// From the blobs that [`adapt`] gave.
    pub fn new(blobs: &[Digest]) -> Self {
        let (blob, registrations) = (blobs[0], blobs[1]);
        Self { blob, registers: registrations != Digest::of(NO_IMAGE), registrations }
    }
}

pub(super) fn adapt(context: &Context, source: &Source, path: &Path) -> Result<Vec<Digest>> {
    let unrecognised = || {
        let toolchain = context.toolchain.description();
        Error::new(
            ErrorKind::Toolchain,
            format!(
                "hip-build does not recognise how the host object of {} registers its kernels",
                source.shown
            ),
        )
        .detail(format!("the toolchain is {toolchain}, at {}", context.toolchain.clang().display()))
        .help("try without --offload-new-driver, or with a newer hip-build")
    };
    let mut bytes = fs::read(path).cannot("read", path)?;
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
    let handle_fits = handles.len() == 1 || handles.is_empty() && !source.rdc;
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
    object.add(&host_symbols::host(&source.symbol), Place::Absolute);
    if source.rdc {
        // From a `staticlib`, the claims would otherwise be linked only with an image.
        object.add(&source.definitions, Place::Undefined);
    }
    let registrations = match registers {
        true => json(&object.registrations()),
        false => NO_IMAGE.to_owned(),
    };
    Ok(vec![context.store.put(object.finish())?, context.store.put(registrations)?])
}

fn has_something_to_register(object: &Editor) -> bool {
    !object.globals("__hipRegister").is_empty() || object.defines_any("__device_stub__")
}

/// The object joined with a constructor that registers its table, which makes it like the others.
fn with_registration(context: &Context, object: &Path) -> Result<Vec<u8>> {
    let scratch = context.store.scratch()?;
    let failure = "cannot add the code that registers kernels";
    let step =
        context.step("built the registration code").input("its source", Digest::of(REGISTRATION));
    let registration = context.store.blob(&step, || {
        scratch.write("register.c", REGISTRATION)?;
        let command = Command::new(context.toolchain.clang()).in_folder(&scratch);
        context.run(
            &step,
            &command.args(["-x", "c", "-O2", "-fPIC", "-c", "register.c"]),
            ErrorKind::Toolchain,
            failure,
        )?;
        context.store.put_file(&scratch.join("register.o"))
    })?;
    let joined = scratch.join("joined.o");
    let command = context
        .toolchain
        .tool("lld")
        .args(["-flavor", "gnu", "-r", "-o"])
        .path(&joined)
        .path(object);
    command.path(&context.store.path(registration)).run_text(ErrorKind::Link, failure)?;
    fs::read(&joined).cannot("read", &joined)
}
