//! Checks that each image defines all that its host objects register.
//!
//! The check looks only at finished host objects and finished code objects. So it also holds for a
//! compiler whose IR we misread, where the runtime would otherwise abort the user's program.

use std::collections::HashMap;

use super::linker::Linked;
use crate::cache::{self, Step, Task};
use crate::cargo::manifest::Identity;
use crate::context::Context;
use crate::device::machine_code::{CodeObject, Mismatch, no_code_object};
use crate::device::visible;
use crate::error::{Error, LinkCause, Place, Result};
use crate::formats::digest::Digest;
use crate::formats::elf::Registrations;
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;
use crate::host::code::HostObject;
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
fn registrants<'a>(
    context: &'a Context,
    hosts: &'a [HostObject],
) -> HashMap<&'a str, Registrant<'a>> {
    let mut all = HashMap::new();
    let mut add = |id, source, library, registrations: Option<Digest>, targets| {
        all.extend(
            registrations
                .map(|registrations| (id, Registrant { source, library, registrations, targets })),
        );
    };
    for HostObject { id, shown, registrations, .. } in hosts {
        add(&**id, &**shown, context.library, *registrations, &context.targets[..]);
    }
    for (library, unit) in visible::received_records(context) {
        let registrations = unit.host.as_ref().and_then(|host| host.registrations);
        add(&unit.id, &unit.source, library, registrations, &library.targets);
    }
    all
}

pub(crate) fn verify(vendor: Vendor, linked: &Linked, hosts: &[HostObject]) -> Result<()> {
    let context = vendor.context();
    let registrants = registrants(context, hosts);
    context.jobs.map(&linked.carriers, |image| {
        let served: Vec<_> = image.serves.iter().filter_map(|id| registrants.get(&**id)).collect();
        let step = Step::new(Task::CheckImage, &[])
            .input("a host object", Digest::of_all(served.iter().map(|it| it.registrations)))
            .input("its code", Digest::of_all(image.code_objects.iter().map(|it| it.blob)));
        let check = |code_object| verify_code_object(vendor, &served, code_object);
        context.store.remember(&step, || image.code_objects.iter().try_for_each(check))
    })?;
    Ok(())
}

fn verify_code_object(
    vendor: Vendor,
    served: &[&Registrant],
    CodeObject { target, blob }: &CodeObject,
) -> Result<()> {
    let context = vendor.context();
    let code_object = context.store.read(*blob)?;
    let check =
        vendor.check(&code_object).map_err(|it| no_code_object(&context.tools, target, it))?;
    for registrant in served.iter().filter(|it| it.targets.iter().any(|own| own.fits(target))) {
        let Registrant { source, library, registrations, .. } = registrant;
        let file = context.store.path_in(&library.blobs, *registrations);
        for (name, registered) in &cache::read_json::<Registrations>(&file)? {
            let Some(mismatch) = check(name, registered) else { continue };
            let (name, target, toolchain) =
                (demangle(name), target.to_string(), context.tools.name.clone());
            let host = Place { file: source.to_string(), library: library.label().to_owned() };
            return Err(Error::of(match mismatch {
                Mismatch::Missing => {
                    LinkCause::RegisteredButAbsent { name, target, host, toolchain }
                }
                Mismatch::Size { host: size, device } => {
                    LinkCause::RegisteredWithOtherSize { name, target, host, sizes: [size, device] }
                }
            }));
        }
    }
    Ok(())
}
