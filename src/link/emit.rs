//! The outputs that are not linked into the program: fat binaries, code objects, bitcode and assembly.

use std::cell::LazyCell;
use std::path::PathBuf;

use super::loadable;
use crate::call::Call;
use crate::device::code::DeviceCode;
use crate::device::visible;
use crate::error::{Error, LinkCause, Result};
use crate::formats::digest::Digest;
use crate::formats::target::{Platform, Target};
use crate::settings::request::Output;
use crate::vendor::Vendor;

#[derive(Clone, Debug)]
pub(crate) struct Emitted {
    pub output: Output,
    /// `None` for the fat binary, which serves all targets.
    pub target: Option<Target>,
    pub path: PathBuf,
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
pub(crate) fn emit_placeholders(call: Call, targets: &[Target]) -> Result<Vec<Emitted>> {
    publish(call, targets, &|_| Ok(vec![call.store.put("")?; targets.len().max(1)]))
}

/// Writes the files that `emit` asked for.
pub(crate) fn emit(vendor: Vendor, device: &DeviceCode) -> Result<Vec<Emitted>> {
    let context = vendor.context();
    let (targets, is_apart) = (&context.targets, context.request.device_only);
    let own = || device.units.iter().chain(&device.for_outputs);
    let units = || visible::for_program(context, &mut own(), is_apart);
    let linked = LazyCell::new(|| {
        let units = &units()?;
        context.jobs.map(targets, |it| loadable::code_objects(vendor, device, units, it, !is_apart))
    });
    publish(context.call(), targets, &|output| match output {
        Output::Bitcode => {
            let units = &visible::own_units(context, &mut own())?;
            context.jobs.map(targets, |target| vendor.bitcode(units, target))
        }
        Output::Assembly => {
            let units = &units()?;
            let list =
                |it| loadable::standalone(context, units, it, |slice| vendor.assembly(slice, it));
            context.jobs.map(targets, |target| Ok(list(target)?.0))
        }
        Output::CodeObjects => Ok(linked.clone()?.iter().map(|it| it[0].blob).collect()),
        _ => Ok(vec![loadable::bundle(vendor, &context.library.name, &linked.clone()?.concat())?]),
    })
}

/// Gives the wanted outputs their names in the output folder. `blobs` makes the one fat binary, or
/// any other output for each target.
fn publish(
    call: Call,
    targets: &[Target],
    blobs: &dyn Fn(Output) -> Result<Vec<Digest>>,
) -> Result<Vec<Emitted>> {
    let mut files = Vec::new();
    let all = [Output::Bitcode, Output::CodeObjects, Output::Assembly, Output::Fatbin];
    for output in all.into_iter().filter(|&output| call.request.emits(output)) {
        let per_target =
            targets.iter().map(|it| (Some(it.clone()), format!("-{it}.{}", extension(output, it))));
        let endings = match output {
            Output::Fatbin => {
                vec![(None, format!(".{}", platforms_of(targets)[0].fat_binary_extension()))]
            }
            _ => per_target.collect(),
        };
        for ((target, ending), blob) in endings.into_iter().zip(blobs(output)?) {
            let path = call.package.out_dir.join(call.library.name.clone() + &ending);
            call.store.publish_on_success(blob, &path);
            files.push(Emitted { output, target, path });
        }
    }
    Ok(files)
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
