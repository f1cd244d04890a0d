//! Checks that each image defines all that its host objects register.
//!
//! The check looks only at finished host objects and finished code objects. So it also holds for a
//! compiler whose IR we misread, where the runtime would otherwise abort the user's program.

use std::collections::HashMap;

use super::linked::Linked;
use crate::cache::{self, Step, Task};
use crate::cargo::manifest::Identity;
use crate::context::Context;
use crate::device::machine_code::{CodeObject, Mismatch};
use crate::error::{Error, LinkCause, Place, Result};
use crate::formats::digest::Digest;
use crate::formats::elf::Registrations;
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;
use crate::host::code::HostCode;
use crate::vendor::Vendor;

/// What one source's host object registers.
struct Registrant<'a> {
    source: &'a str,
    library: &'a Identity,
    /// A blob of `library` that holds [`Registrations`].
    registrations: Digest,
    /// The targets that this source was built for. Its image may have more, if it replaced images
    /// that had others.
    targets: &'a [Target],
}

/// The sources that register something, by their ids. Libraries that hip-build 0.1.0 built are
/// missing, because they do not tell what they register.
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

pub(crate) fn verify(
    context: &Context,
    vendor: Vendor,
    linked: &Linked,
    host: &HostCode,
) -> Result<()> {
    let registrants = registrants(context, host);
    context.jobs.map(&linked.images, |image| {
        let served: Vec<_> = image.serves.iter().filter_map(|id| registrants.get(&**id)).collect();
        let step = Step::new(Task::CheckImage, &[])
            .input("a host object", Digest::of_all(served.iter().map(|it| it.registrations)))
            .input("its code", Digest::of_all(image.code_objects.iter().map(|it| it.blob)));
        context.store.value(&step, || {
            for CodeObject { target, blob } in &image.code_objects {
                let has_target = |it: &&Registrant| it.targets.iter().any(|own| own.fits(target));
                let served: Vec<_> = served.iter().copied().filter(has_target).collect();
                verify_code_object(context, vendor, &served, target, &context.store.read(*blob)?)?;
            }
            Ok(Digest::default())
        })
    })?;
    Ok(())
}

fn verify_code_object(
    context: &Context,
    vendor: Vendor,
    served: &[&Registrant],
    target: &Target,
    code_object: &[u8],
) -> Result<()> {
    let (toolchain, target) = (context.tools.name.clone(), target.to_string());
    let check = vendor.check(code_object).map_err(|problem| {
        let (toolchain, target) = (toolchain.clone(), target.clone());
        Error::of(LinkCause::NoCodeObject { toolchain, target, problem })
    })?;
    for Registrant { source, library, registrations, .. } in served {
        let file = context.store.path_in(&library.blobs, *registrations);
        let registrations: Registrations = cache::read_json(&file)?;
        for (name, registered) in &registrations {
            let Some(mismatch) = check(name, registered) else { continue };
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
