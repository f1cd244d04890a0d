//! Makes each image, and the host object that carries it into the program.

use std::collections::BTreeSet;
use std::fs;

use super::{loadable, ordinary};
use crate::cache::{Step, Task};
use crate::cargo::manifest;
use crate::device::code::OrdinaryForm;
use crate::device::machine_code::{CodeObject, Job, Joined};
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::host_symbols;
use crate::formats::target::Target;
use crate::host::code::HostObject;
use crate::host::wrapper::Wrapper;
use crate::plan::{self, Image, Reason, Unit};
use crate::sources::source::Source;
use crate::sys::paths;
use crate::vendor::Vendor;

/// A host object, with the image that is in it.
pub(crate) struct Carrier {
    pub object: HostObject,
    /// The ids of the sources whose host objects register this image.
    pub serves: Vec<String>,
    pub code_objects: Vec<CodeObject>,
}

pub(super) enum Outcome {
    /// The link succeeded. This has the manifest's record of each planned image, and the carriers
    /// of those that have code.
    Linked { records: Vec<manifest::Image>, carriers: Vec<Carrier> },
    /// The ids of the units whose cut code did not link, each with what LLVM said.
    Rejected(Vec<(String, String)>),
}

pub(super) fn ordinary(vendor: Vendor, sources: &[(Source, OrdinaryForm)]) -> Result<Vec<Carrier>> {
    let linked = Vec::from_iter(sources.iter().zip(ordinary::code_objects(vendor, sources)?));
    vendor.context().jobs.map(&linked, |((Source { id, symbol, path, .. }, _), code_objects)| {
        let wrapper = || Wrapper { image_symbols: vec![symbol.clone()], ..Wrapper::default() };
        let blob = wrap(vendor, Digest::of(symbol), code_objects, wrapper)?;
        let object = HostObject::plain(&format!("{id}-image"), paths::file_name(path), false, blob);
        Ok(Carrier { object, serves: vec![id.clone()], code_objects: code_objects.clone() })
    })
}

/// The object that claims the strong definitions of the library's own `units`. It makes the host
/// link fail if a crate that cannot see them defines the same names, or relies on weak definitions.
pub(super) fn definitions<'a>(vendor: Vendor, units: &'a [Unit<'a>]) -> Result<Option<HostObject>> {
    let (context, linked) =
        (vendor.context(), || units.iter().filter(|it| it.record.host.is_some()));
    if linked().next().is_none() {
        return Ok(None);
    }
    let claims = context.targets.iter().map(|target| (target, plan::definitions(linked(), target)));
    let claims = Vec::from_iter(claims);
    let names = (claims.iter())
        .flat_map(|(target, claims)| claims.keys().map(String::as_str).chain([target.as_str()]));
    let blob = wrap(vendor, Digest::of_all(names), &[], || {
        let provides = Some(host_symbols::definitions(&context.library.id));
        let mut wrapper = Wrapper { provides, ..Wrapper::default() };
        claims.iter().for_each(|(target, claims)| wrapper.claims.add(target, claims));
        wrapper
    })?;
    Ok(Some(HostObject::plain("definitions", &context.library.id, true, blob)))
}

pub(super) fn relocatable(
    vendor: Vendor,
    images: &[Image],
    has_definitions: bool,
) -> Result<Outcome> {
    let (context, jobs) = (vendor.context(), Vec::from_iter(images.iter().flat_map(jobs_of)));
    let (mut joined, mut rejected) = (Vec::new(), Vec::new());
    for (job, attempt) in jobs.iter().zip(vendor.link(&jobs)?) {
        match attempt {
            Ok(code) => joined.push((job.target, code)),
            Err(rejection) => rejected.extend(rejection.of_each(job.serves)),
        }
    }
    if !rejected.is_empty() {
        return Ok(Outcome::Rejected(rejected));
    }

    let (mut joined, mut finished) = (joined.into_iter(), Vec::new());
    for image in images {
        let targets: Vec<_> = joined.by_ref().take(jobs_of(image).count()).collect();
        let reasons = Vec::from_iter(image.reasons.iter().map(Reason::describe));
        reasons.iter().for_each(|reason| context.explain(|| format!("merged {reason}")));
        let record = image.record(name(image, &targets), reasons);
        let code_objects = targets.into_iter().flat_map(|(_, code)| code.code_objects);
        finished.push((image, record, Vec::from_iter(code_objects)));
    }
    let with_code: Vec<_> = finished.iter().filter(|(_, record, _)| record.has_code).collect();
    let carriers = context.jobs.map(&with_code, |(image, record, code_objects)| {
        let object = object(vendor, image, record, code_objects, has_definitions)?;
        Ok(Carrier { object, serves: record.units.clone(), code_objects: code_objects.clone() })
    })?;
    let records = finished.into_iter().map(|(_, record, _)| record).collect();
    Ok(Outcome::Linked { records, carriers })
}

fn jobs_of<'a>(image: &'a Image) -> impl Iterator<Item = Job<'a>> {
    let with_slices = image.code.iter().filter(|code| !code.slices.is_empty());
    with_slices.map(|code| Job {
        serves: &image.serves,
        target: &code.target,
        slices: &code.slices,
    })
}

/// Names an image by its IR, and not by its machine code. Two sibling crates may link the same
/// deferred units with different flags, and the host linker must still see one name and keep one
/// image.
fn name(image: &Image, targets: &[(&Target, Joined)]) -> Digest {
    let mut parts: Vec<_> = image.serves.iter().map(|unit| unit.record.id.as_bytes()).collect();
    parts.extend(
        targets.iter().flat_map(|(target, code)| [target.as_str().as_bytes(), code.ir.as_ref()]),
    );
    Digest::of_all(parts.into_iter().chain([image.assumptions.as_ref()]))
}

fn object(
    vendor: Vendor,
    image: &Image,
    record: &manifest::Image,
    code_objects: &[CodeObject],
    has_definitions: bool,
) -> Result<HostObject> {
    let symbol = |unit: &&Unit| Some(unit.record.host.as_ref()?.symbol.clone());
    let image_symbols: Vec<_> = image.serves.iter().filter_map(symbol).collect();
    // A `__managed__` variable gets its memory when the host object that defines it registers it.
    let has_managed = |unit: &&&Unit| unit.summaries.iter().any(|it| it.has_managed_variable());
    let managed = image.serves.iter().filter(has_managed).filter_map(symbol);
    let mut needs: Vec<_> = managed.map(|image| host_symbols::host(&image)).collect();
    needs.extend(has_definitions.then(|| host_symbols::definitions(&vendor.context().library.id)));
    let replaces: BTreeSet<_> = record.replaces.iter().map(|(_, name)| *name).collect();

    let names = image_symbols.iter().chain(&needs).map(String::as_bytes);
    let groups = replaces.iter().chain([&record.name]).map(Digest::as_ref);
    let blob = wrap(vendor, Digest::of_all(names.chain(groups)), code_objects, || {
        let (name, replaces) = (Some(record.name), replaces.into_iter().collect());
        let mut wrapper = Wrapper { name, image_symbols, replaces, needs, ..Wrapper::default() };
        image.code.iter().for_each(|code| wrapper.claims.add(&code.target, &code.claims));
        wrapper
    })?;
    let first = image.serves[0].record;
    Ok(HostObject::plain(&format!("{}-image", first.id), &first.source, true, blob))
}

/// Gives the host object that `wrapper` makes. `contents` is a hash of all that goes into it, and
/// `wrapper` is called only if the cache lacks that hash.
fn wrap(
    vendor: Vendor,
    contents: Digest,
    code_objects: &[CodeObject],
    wrapper: impl FnOnce() -> Wrapper,
) -> Result<Digest> {
    let (context, step) =
        (vendor.context(), Step::new(Task::WrapImage, &[]).input("its symbols", contents));
    context.store.file(&loadable::bundling(context, step, code_objects), |path| {
        let bundle = (!code_objects.is_empty()).then(|| vendor.bundle(code_objects)).transpose()?;
        let bundle = bundle.map(|bytes| (context.tools.platform, bytes));
        fs::write(path, Wrapper { bundle, ..wrapper() }.write()?).cannot("write", path)
    })
}
