//! Takes the device code out of what nvcc made, and has a host object refer to an image of ours.

use super::run::unknown_output;
use crate::cache::Task;
use crate::cargo::manifest::Variant;
use crate::error::{Problem, Result};
use crate::formats::digest::Digest;
use crate::formats::elf::{self, Editor, LINKED_CODE, RELOCATABLE_CODE, Registrations};
use crate::formats::fatbin::{self, Kind, code_of_kind};
use crate::formats::target::Target;
use crate::formats::{cubin, json, ptx_addresses};
use crate::host::code::{self, Adapted};
use crate::nvidia::context::Context;
use crate::nvidia::tools::nvlink;
use crate::sources::prebuilt;
use crate::sources::source::Source;

/// Makes nvcc's host object refer to an image of ours. `shares_image` means that nvcc compiled the
/// source as relocatable.
pub(super) fn adapt(
    context: &Context,
    source: &Source,
    object: Digest,
    shares_image: bool,
) -> Result<Adapted> {
    context.store.remember(&code::adapting(context, source, object), || {
        let unknown =
            || unknown_output(context, &source.shown, "it registers its kernels in another way");
        let bytes = context.store.read(object)?;
        let mut editor = Editor::parse(&bytes).ok_or_else(unknown)?;
        let registered = Some(editor.cuda_registrations()).filter(|all| !all.is_empty());
        match shares_image {
            true => editor.use_shared_image(registered.as_ref().map(|_| &*source.symbol)),
            false => editor.use_linked_image(&source.symbol),
        }
        .ok_or_else(unknown)?;
        Adapted::store(context, source, editor, registered)
    })
}

/// For each of `targets`, a fat binary with just its code. `output` is an object or a fat binary.
pub(super) fn split(
    context: &Context,
    shown: &str,
    output: &[u8],
    targets: &[Target],
) -> Result<Vec<Digest>> {
    let object = Editor::parse(output);
    let section = |name| object.as_ref()?.section_contents(name);
    let bytes = section(RELOCATABLE_CODE).or(section(LINKED_CODE)).unwrap_or(output);
    let (entries, _) = fatbin::read(bytes)
        .ok_or_else(|| unknown_output(context, shown, "it holds no fat binary"))?;
    let of_target = |target: &Target| {
        let own = entries.iter().filter(|entry| entry.target.capability() == target.capability());
        context.store.put(fatbin::of_entries(own))
    };
    targets.iter().map(of_target).collect()
}

/// The relocatable code in another build system's object: all of it, under each target that it has.
pub(super) fn embedded_code(object: &[u8]) -> std::result::Result<Vec<(Target, &[u8])>, Problem> {
    let Some(code) = elf::relocatable_code(object) else {
        // The object has no code from nvcc. This call gives the error if it is no object at all,
        // and finds any code for AMD.
        return elf::embedded_bitcode(object);
    };
    let (entries, _) = fatbin::read(code).ok_or(Problem::DamagedFatBinary)?;
    let linkable =
        entries.into_iter().filter(|entry| matches!(entry.kind, Kind::Machine | Kind::LtoIr));
    let mut found: Vec<_> = linkable.map(|entry| (entry.target, code)).collect();
    found.dedup_by(|one, other| one.0 == other.0);
    Ok(found)
}

/// The fat binary for `target` of such an object.
pub(super) fn prebuilt_code(
    context: &Context,
    source: &Source,
    code: &[(Target, Digest)],
    target: &Target,
) -> Result<Digest> {
    let is_same_gpu = |own: &Target, other: &Target| own.capability() == other.capability();
    let blob = prebuilt::code_for(source, code, target, is_same_gpu)?;
    Ok(split(context, &source.shown, &context.store.read(blob)?, std::slice::from_ref(target))?[0])
}

/// Summarises the fat binary `code`. `host` is `None` if the source's host code is not compiled.
pub(super) fn variant(
    context: &Context,
    source: &Source,
    target: &Target,
    code: Digest,
    host: Option<Adapted>,
) -> Result<Variant> {
    let (store, registrations) = (context.store, host.map(|host| host.registrations));
    let step = (context.step(Task::ReadDeviceCode, &[&source.shown, &target]))
        .input("its device code", code)
        .input("its host code", Digest::of(format!("{registrations:?}")));
    let summary = store.remember(&step.clone().shared(), || {
        let read =
            |blob: Option<Digest>| blob.map_or(Ok(Registrations::new()), |it| store.read_json(it));
        let (fat_binary, registered) = (store.read(code)?, registrations.map(read).transpose()?);
        let cubin = match code_of_kind(&fat_binary, Kind::Machine) {
            Some(cubin) => cubin.to_vec(),
            None => {
                nvlink::unpack(context, &context.toolchain, &step, code, target, &source.shown)?
            }
        };
        let mut summary = cubin::summarise(&cubin, registered.as_ref())
            .map_err(|problem| unknown_output(context, &source.shown, problem))?;
        if let Some(ptx) = code_of_kind(&fat_binary, Kind::Ptx).filter(|_| registered.is_some()) {
            ptx_addresses::refine(&mut summary, &String::from_utf8_lossy(ptx));
        }
        store.put(json(&summary))
    })?;
    Ok(Variant { target: target.clone(), ir: code, summary, ..Variant::default() })
}
