//! Checks that each image defines all that its host objects register.
//!
//! The check looks only at finished host objects and finished code objects. So it also holds for a
//! compiler whose IR we misread, where the HIP runtime would otherwise abort the user's program.

use std::collections::HashMap;

use object::read::elf::ElfFile64;
use object::{LittleEndian as LE, Object, ObjectSymbol};

use super::linked::{CodeObject, Linked};
use crate::cache::{self, Step};
use crate::cargo::manifest::Identity;
use crate::compile::HostCode;
use crate::context::Context;
use crate::error::{Error, LinkCause, Place, Result};
use crate::formats::digest::Digest;
use crate::formats::elf::{MANAGED_SUFFIX, Registered, Registrations};
use crate::formats::ir::name_of;
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;

/// Ends the name of the descriptor through which the runtime starts a kernel.
const KERNEL_SUFFIX: &str = ".kd";

/// What one source's host object registers.
struct Registrant<'a> {
    source: &'a str,
    library: &'a Identity,
    /// A blob of `library` that holds [`Registrations`].
    registrations: Digest,
    /// An image that replaces others has their targets too, for which this source has no code.
    targets: &'a [Target],
}

/// By the ids of their sources. Libraries that hip-build 0.1.0 built do not tell what they register.
fn registrants<'a>(context: &'a Context, host: &'a HostCode) -> HashMap<&'a str, Registrant<'a>> {
    let own = host.objects.iter().filter_map(|object| {
        let (source, registrations) = (&object.shown, object.registrations?);
        Some((
            &*object.id,
            Registrant {
                source,
                library: context.library,
                registrations,
                targets: &context.targets,
            },
        ))
    });
    let received = context.received.iter().flat_map(|library| {
        library.contents.units.iter().filter_map(move |unit| {
            let (source, registrations) = (&unit.source, unit.host.as_ref()?.registrations?);
            Some((
                &*unit.id,
                Registrant { source, library, registrations, targets: &library.contents.targets },
            ))
        })
    });
    own.chain(received).collect()
}

pub(crate) fn verify(context: &Context, linked: &Linked, host: &HostCode) -> Result<()> {
    let registrants = registrants(context, host);
    context.jobs.map(&linked.images, |image| {
        let served: Vec<_> = image.serves.iter().filter_map(|id| registrants.get(&**id)).collect();
        let step = Step::new("checked an image")
            .input("a host object", Digest::of_all(served.iter().map(|it| it.registrations)))
            .input("its code", Digest::of_all(image.code_objects.iter().map(|it| it.blob)));
        context.store.value(&step, || {
            for CodeObject { target, blob } in &image.code_objects {
                let has_target = |it: &&Registrant| it.targets.iter().any(|own| own.fits(target));
                let served: Vec<_> = served.iter().copied().filter(has_target).collect();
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
    let (toolchain, target) = (context.toolchain_name.clone(), target.to_string());
    let file = match ElfFile64::<LE>::parse(code_object) {
        Ok(file) => file,
        Err(problem) => {
            let problem = problem.to_string();
            return Err(Error::of(LinkCause::NoCodeObject { toolchain, target, problem }));
        }
    };
    let defined = file.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
    let sizes: HashMap<_, _> = defined
        .filter_map(|symbol| Some((name_of(symbol.name_bytes().ok()?), symbol.size())))
        .collect();
    for Registrant { source, library, registrations, .. } in served {
        let registrations: Registrations = cache::read_json(&library.blob(*registrations))?;
        for (name, registered) in &registrations {
            let Some(mismatch) = mismatch(name, registered, &sizes) else { continue };
            if registered.unused && keeps_to_itself(&file, name) {
                continue;
            }
            let name = demangle(name);
            let host = Place { file: source.to_string(), library: library.label().to_owned() };
            return Err(Error::of(match mismatch {
                Mismatch::Missing => {
                    LinkCause::RegisteredButAbsent { name, target, host, toolchain }
                }
                Mismatch::Size { host: host_size, device: device_size } => {
                    LinkCause::RegisteredWithOtherSize {
                        name,
                        target,
                        host,
                        host_size,
                        device_size,
                    }
                }
            }));
        }
    }
    Ok(())
}

/// clang registers a `static` variable that is marked `used`, but shows it to the runtime only if
/// host code uses it. It is then a local symbol, whose name a link may have made longer.
fn keeps_to_itself(file: &ElfFile64<LE>, name: &str) -> bool {
    let locals = file.symbols().filter(|symbol| symbol.is_local());
    locals.filter_map(|symbol| symbol.name_bytes().ok()).any(|local| {
        name_of(local).strip_prefix(name).is_some_and(|end| end.is_empty() || end.starts_with('.'))
    })
}

enum Mismatch {
    Missing,
    Size { host: u64, device: u64 },
}

/// `sizes` has the symbols that the code object shows to the runtime.
fn mismatch(name: &str, registered: &Registered, sizes: &HashMap<String, u64>) -> Option<Mismatch> {
    let size_of = |suffix: &str| sizes.get(&*format!("{name}{suffix}")).copied();
    if size_of(KERNEL_SUFFIX).is_some() {
        return None;
    }
    let Some(own_size) = size_of("") else { return Some(Mismatch::Missing) };
    // Under its own name, a managed variable is only a pointer that the runtime fills in.
    let device = if registered.managed { size_of(MANAGED_SUFFIX)? } else { own_size };
    registered.size.filter(|&host| host != device).map(|host| Mismatch::Size { host, device })
}
