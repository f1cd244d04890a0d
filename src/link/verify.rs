//! Checks that each image defines all that its host objects register.
//!
//! The check looks only at finished host objects and finished code objects. So it also holds for a
//! compiler whose IR we misread, where the HIP runtime would otherwise abort the user's program.

use std::collections::HashMap;

use object::read::elf::ElfFile64;
use object::{LittleEndian as LE, Object, ObjectSymbol};

use crate::cache::{self, Step};
use crate::cargo::manifest::Library;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::digest::Digest;
use crate::formats::elf::{MANAGED_SUFFIX, Registered, Registrations};
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;

/// Ends the name of the descriptor through which the runtime starts a kernel.
const KERNEL_SUFFIX: &str = ".kd";

/// A finished image.
pub(crate) struct Linked {
    /// The ids of the sources whose host objects register it.
    pub serves: Vec<String>,
    pub code_objects: Vec<(Target, Digest)>,
}

/// What one source's host object registers.
pub(crate) struct Registrant<'a> {
    pub source: &'a str,
    pub library: &'a Library,
    /// A blob of `library` that holds [`Registrations`].
    pub registrations: Digest,
}

/// `registrants` are by source id.
pub(crate) fn verify(
    context: &Context,
    images: &[Linked],
    registrants: &HashMap<&str, Registrant>,
) -> Result<()> {
    context.jobs.map(images, |image| {
        let served: Vec<_> = image.serves.iter().filter_map(|id| registrants.get(&**id)).collect();
        let step = Step::new("checked an image")
            .input("a host object", Digest::of_all(served.iter().map(|it| it.registrations)))
            .input("its code", Digest::of_all(image.code_objects.iter().map(|(_, blob)| blob)));
        context.store.value(&step, || {
            for (target, blob) in &image.code_objects {
                verify_code_object(context, &served, target, &context.store.read(*blob)?)?;
            }
            Ok(Digest::default())
        })
    })?;
    Ok(())
}

fn verify_code_object(
    context: &Context,
    served: &[&Registrant],
    target: &Target,
    code_object: &[u8],
) -> Result<()> {
    let toolchain = context.toolchain.description();
    let file = ElfFile64::<LE>::parse(code_object).map_err(|cause| {
        let message = format!("{toolchain} made no code object for {target} ({cause})");
        Error::new(ErrorKind::Toolchain, message).help("remove flags that change clang's output")
    })?;
    let defined = file.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
    let sizes: HashMap<_, _> =
        defined.filter_map(|symbol| Some((symbol.name().ok()?, symbol.size()))).collect();
    for Registrant { source, library, registrations } in served {
        let registrations: Registrations = cache::read_json(&library.blob(*registrations))?;
        for (name, registered) in &registrations {
            let Some(mismatch) = mismatch(name, registered, &sizes) else { continue };
            let (name, owner) = (demangle(name), library.label());
            let error = |message: String| {
                Error::new(ErrorKind::Link, message)
                    .detail(format!("the host code of {source} ({owner}) registers it"))
            };
            return Err(match mismatch {
                Mismatch::Missing => error(format!("the device code for {target} lacks `{name}`"))
                    .help("if an `#if` hides it from the device pass, move that `#if` into its body or value")
                    .help(format!("otherwise try `whole_program(true)`, and report this with your toolchain: {toolchain}")),
                Mismatch::Size { host, device } => error(format!(
                    "the variable `{name}` has {host} bytes on the host and {device} on {target}"
                ))
                .help("give it one type in every source, on the host and on each target"),
            });
        }
    }
    Ok(())
}

enum Mismatch {
    Missing,
    Size { host: u64, device: u64 },
}

/// `sizes` has the symbols that the code object shows to the runtime.
fn mismatch(name: &str, registered: &Registered, sizes: &HashMap<&str, u64>) -> Option<Mismatch> {
    let size_of = |suffix: &str| sizes.get(&*format!("{name}{suffix}")).copied();
    if size_of(KERNEL_SUFFIX).is_some() {
        return None;
    }
    let Some(own_size) = size_of("") else { return Some(Mismatch::Missing) };
    // Under its own name, a managed variable is only a pointer that the runtime fills in.
    let device = if registered.managed { size_of(MANAGED_SUFFIX)? } else { own_size };
    registered.size.filter(|&host| host != device).map(|host| Mismatch::Size { host, device })
}
