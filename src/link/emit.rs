//! The outputs that are not linked into the program: fat binaries, code objects, bitcode and assembly.

use std::path::PathBuf;

use super::loadable::{self, code_objects, standalone};
use crate::call::Call;
use crate::context::Context;
use crate::device::code::DeviceCode;
use crate::device::visible;
use crate::error::{Error, LinkCause, Result};
use crate::formats::digest::Digest;
use crate::formats::target::{Platform, Target};
use crate::settings::request::Output;
use crate::vendor::Vendor;

#[derive(Default)]
pub(crate) struct Emitted {
    pub fatbin: Option<PathBuf>,
    pub code_objects: Vec<(Target, PathBuf)>,
    pub bitcode: Vec<(Target, PathBuf)>,
    pub assembly: Vec<(Target, PathBuf)>,
}

/// A blob for each target, for each output that is wanted.
#[derive(Default)]
struct PerTarget {
    code_objects: Vec<Digest>,
    bitcode: Vec<Digest>,
    assembly: Vec<Digest>,
}

pub(crate) fn check_outputs(call: Call) -> Result<()> {
    let request = call.request;
    let has_nothing_to_bind = request.bindings.wanted && request.modules.is_empty();
    if request.has_code() || request.outputs.is_empty() && !has_nothing_to_bind {
        return Ok(());
    }
    Err(Error::of(LinkCause::NothingToEmit(call.library.name.clone())))
}

/// Gives `include_bytes!` something to read in a skipped build, which cannot be linked.
pub(crate) fn emit_placeholders(call: Call, targets: &[Target]) -> Result<Emitted> {
    let empty = call.store.put("")?;
    let empties = || vec![empty; targets.len()];
    let blobs = PerTarget { code_objects: empties(), bitcode: empties(), assembly: empties() };
    publish(call, targets, &blobs, || Ok(empty))
}

/// Writes the files that `emit` asked for.
pub(crate) fn emit(context: &Context, vendor: Vendor, device: &DeviceCode) -> Result<Emitted> {
    let wanted = |output| context.request.emits(output);
    let own = || device.units.iter().chain(&device.for_outputs);
    let (mut blobs, mut linked) = (PerTarget::default(), Vec::new());
    if wanted(Output::Bitcode) {
        let units = visible::own_units(context, own(), &vendor.summariser())?;
        blobs.bitcode =
            context.jobs.map(&context.targets, |target| vendor.bitcode(&units, target))?;
    }
    if wanted(Output::Fatbin) || wanted(Output::CodeObjects) {
        let units = visible::with_received(context, own(), &vendor.summariser())?;
        let is_linked_too = !context.request.device_only;
        let link = |target| code_objects(context, vendor, device, &units, target, is_linked_too);
        linked = context.jobs.map(&context.targets, link)?;
    }
    if wanted(Output::Assembly) {
        let units = visible::with_received(context, own(), &vendor.summariser())?;
        blobs.assembly = context.jobs.map(&context.targets, |target| {
            Ok(standalone(context, &units, target, |slice| vendor.assembly(slice, target))?.0)
        })?;
    }
    blobs.code_objects = linked.iter().map(|of_target| of_target[0].blob).collect();
    let fatbin = || loadable::bundle(context, vendor, &context.library.name, &linked.concat());
    publish(context.call(), &context.targets, &blobs, fatbin)
}

/// Gives the wanted outputs their names in the output folder.
fn publish(
    call: Call,
    targets: &[Target],
    blobs: &PerTarget,
    fatbin: impl FnOnce() -> Result<Digest>,
) -> Result<Emitted> {
    let wanted = |output| call.request.emits(output);
    let file = |ending: &str, blob| {
        let path = call.package.out_dir.join(format!("{}{ending}", call.library.name));
        call.store.publish_on_success(blob, &path);
        path
    };
    let for_each_target = |output, blobs: &[Digest]| {
        let files = targets.iter().zip(blobs).filter(|_| wanted(output));
        files
            .map(|(it, &blob)| {
                (it.clone(), file(&format!("-{it}.{}", extension(output, it)), blob))
            })
            .collect()
    };
    let fat_binary = format!(".{}", platforms_of(targets)[0].fat_binary_extension());
    Ok(Emitted {
        fatbin: wanted(Output::Fatbin)
            .then(|| fatbin().map(|it| file(&fat_binary, it)))
            .transpose()?,
        code_objects: for_each_target(Output::CodeObjects, &blobs.code_objects),
        bitcode: for_each_target(Output::Bitcode, &blobs.bitcode),
        assembly: for_each_target(Output::Assembly, &blobs.assembly),
    })
}

/// The vendors of `targets`. A skipped build may know no target, and is then taken to be for AMD.
pub(super) fn platforms_of(targets: &[Target]) -> Vec<Platform> {
    let mut platforms: Vec<_> = targets.iter().map(Target::platform).collect();
    platforms.dedup();
    if platforms.is_empty() { vec![Platform::Amd] } else { platforms }
}

fn extension(output: Output, target: &Target) -> &'static str {
    match (target.platform(), output) {
        (Platform::Amd, Output::Bitcode) => "bc",
        (Platform::Amd, Output::Assembly) => "s",
        (Platform::Amd, _) => "hsaco",
        (Platform::Nvidia, Output::Bitcode) => "ltoir",
        (Platform::Nvidia, Output::CodeObjects) if !target.is_ptx() => "cubin",
        (Platform::Nvidia, _) => "ptx",
    }
}
