//! Makes each image, and the host object that carries it into the program.

use std::collections::BTreeSet;
use std::fs;

use super::bundle;
use super::codegen::{Codegen, Compiled};
use super::linked::{CodeObject, MachineCode, Member};
use super::wrapper::Wrapper;
use crate::cache::Step;
use crate::cargo::manifest;
use crate::compile::OrdinaryCode;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::host_symbols;
use crate::plan::{self, Code, Image, Reason, Unit};
use crate::sys::paths;

/// A host object, with the image that is in it.
pub(super) struct Carrier {
    pub object: Member,
    pub code: MachineCode,
}

/// An image's code for one target, with each of its slices compiled.
struct CompiledCode<'a> {
    code: &'a Code<'a>,
    slices: Vec<Compiled>,
}

pub(super) fn ordinary(context: &Context, sources: &[OrdinaryCode]) -> Result<Vec<Carrier>> {
    context.jobs.map(sources, |source| {
        let code_objects: Vec<_> = (context.targets.iter().zip(&source.code_objects))
            .map(|(target, &blob)| CodeObject { target: target.clone(), blob })
            .collect();
        let wrapper =
            || Wrapper { image_symbols: vec![source.symbol.clone()], ..Wrapper::default() };
        let blob = wrap(context, Digest::of(&source.symbol), &code_objects, wrapper)?;
        Ok(Carrier {
            object: Member::new(
                paths::file_name(&source.path),
                &format!("{}-image", source.id),
                blob,
            ),
            code: MachineCode { serves: vec![source.id.clone()], code_objects },
        })
    })
}

/// The object that claims the strong definitions of the library's own `units`. It makes the host
/// link fail if a crate that cannot see them defines the same names, or relies on weak definitions.
pub(super) fn definitions<'a>(context: &Context, units: &'a [Unit<'a>]) -> Result<Option<Member>> {
    let linked = || units.iter().filter(|unit| unit.record.host.is_some());
    if linked().next().is_none() {
        return Ok(None);
    }
    let claims: Vec<_> = context
        .targets
        .iter()
        .map(|target| (target, plan::definitions(linked(), target)))
        .collect();
    let names = (claims.iter())
        .flat_map(|(target, claims)| claims.keys().map(String::as_str).chain([target.as_str()]));
    let blob = wrap(context, Digest::of_all(names), &[], || {
        let provides = Some(host_symbols::definitions(&context.library.id));
        let mut wrapper = Wrapper { provides, ..Wrapper::default() };
        claims.iter().for_each(|(target, claims)| wrapper.claims.add(target, claims));
        wrapper
    })?;
    Ok(Some(Member::new(&context.library.id, "definitions", blob)))
}

/// The manifest's record of each planned image, and the carriers of those that have code.
pub(super) fn relocatable(
    context: &Context,
    codegen: &Codegen,
    images: &[Image],
    has_definitions: bool,
) -> Result<(Vec<manifest::Image>, Vec<Carrier>)> {
    let slices: Vec<Vec<_>> = (images.iter().flat_map(|image| &image.code))
        .map(|code| code.slices.iter().map(|slice| (code, slice)).collect())
        .collect();
    let compiled = context.jobs.map_groups(
        &slices,
        |(_, slice)| slice.parts.iter().map(|part| part.symbols.len() as u64).sum(),
        |(code, slice)| codegen.compile(slice, &code.target, code.slices.len() == 1),
    )?;

    let mut compiled = compiled.into_iter();
    let mut pieces = Vec::new();
    for image in images {
        let targets = image.code.iter().zip(compiled.by_ref());
        let targets: Vec<_> = targets.map(|(code, slices)| CompiledCode { code, slices }).collect();
        let reasons = image.reasons.iter().map(|reason| describe(context, reason)).collect();
        pieces.push((image, image.record(name(image, &targets), reasons), targets));
    }
    let carriers = context.jobs.map(&pieces, |(image, record, targets)| {
        if !record.has_code {
            return Ok(None);
        }
        let join = |CompiledCode { code, slices }: &CompiledCode| {
            let blob = codegen.join(&image.serves, &code.target, slices)?;
            Ok(CodeObject { target: code.target.clone(), blob })
        };
        let with_code = targets.iter().filter(|target| !target.slices.is_empty());
        let code_objects = with_code.map(join).collect::<Result<Vec<_>>>()?;
        let object = object(context, image, record, &code_objects, has_definitions)?;
        let code = MachineCode { serves: record.units.clone(), code_objects };
        Ok(Some(Carrier { object, code }))
    })?;
    let records = pieces.into_iter().map(|(_, record, _)| record).collect();
    Ok((records, carriers.into_iter().flatten().collect()))
}

fn describe(context: &Context, reason: &Reason) -> String {
    let text = reason.describe();
    context.explain(|| format!("merged {text}"));
    text
}

/// Two siblings may link the same deferred units with different flags, and the host linker must
/// still keep just one of their images. So the name covers the image's IR, not its machine code.
fn name(image: &Image, targets: &[CompiledCode]) -> Digest {
    let mut parts: Vec<_> = image.serves.iter().map(|unit| unit.record.id.as_bytes()).collect();
    for CompiledCode { code, slices } in targets {
        parts.push(code.target.as_str().as_bytes());
        parts.extend(slices.iter().map(|slice| slice.ir.as_ref()));
    }
    Digest::of_all(parts.into_iter().chain([image.assumptions.as_ref()]))
}

fn object(
    context: &Context,
    image: &Image,
    record: &manifest::Image,
    code_objects: &[CodeObject],
    has_definitions: bool,
) -> Result<Member> {
    let symbol = |unit: &&Unit| Some(unit.record.host.as_ref()?.symbol.clone());
    let image_symbols: Vec<_> = image.serves.iter().filter_map(symbol).collect();
    // A `__managed__` variable gets its memory when the host object that defines it registers it.
    let has_managed = |unit: &&&Unit| unit.summaries.iter().any(|it| it.has_managed_variable());
    let managed = image.serves.iter().filter(has_managed).filter_map(symbol);
    let mut needs: Vec<_> = managed.map(|image| host_symbols::host(&image)).collect();
    needs.extend(has_definitions.then(|| host_symbols::definitions(&context.library.id)));
    let replaces: BTreeSet<_> = record.replaces.iter().map(|(_, name)| *name).collect();

    let names = image_symbols.iter().chain(&needs).map(String::as_bytes);
    let groups = replaces.iter().chain([&record.name]).map(Digest::as_ref);
    let blob = wrap(context, Digest::of_all(names.chain(groups)), code_objects, || {
        let (name, replaces) = (Some(record.name), replaces.into_iter().collect());
        let mut wrapper = Wrapper { name, image_symbols, replaces, needs, ..Wrapper::default() };
        image.code.iter().for_each(|code| wrapper.claims.add(&code.target, &code.claims));
        wrapper
    })?;
    let first = image.serves[0].record;
    Ok(Member::new(&first.source, &format!("{}-image", first.id), blob))
}

/// `contents` is a hash of all that goes into `wrapper`, which is made only if it is new.
fn wrap(
    context: &Context,
    contents: Digest,
    code_objects: &[CodeObject],
    wrapper: impl FnOnce() -> Wrapper,
) -> Result<Digest> {
    let code = code_objects.iter().flat_map(|it| [it.target.as_str().as_bytes(), it.blob.as_ref()]);
    let step = Step::new("wrapper")
        .input("its symbols", contents)
        .input("its code", Digest::of_all(code))
        .input("its compression", Digest::of([u8::from(context.request.compress)]));
    context.store.file(&step, |path| {
        let bundle = match code_objects {
            [] => Vec::new(),
            _ => bundle::bundle(context, code_objects)?,
        };
        fs::write(path, Wrapper { bundle, ..wrapper() }.write()?).cannot("write", path)
    })
}
