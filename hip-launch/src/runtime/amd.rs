//! Starts the HIP runtime.

use std::ffi::{CStr, c_int};

use libloading::Library;

use super::built::{Built, Vendor};
use super::functions::{AMD, Common, Hip};
use super::gpu::{Arch, Gpu};
use super::status::Statuses;
use super::{find_hip, hsa};
use crate::error::{Result, fail};

/// The layout of `hipDeviceProp_t` in HIP 5. Later versions keep it for the function of the old
/// name, and give their new layout to `hipGetDevicePropertiesR0600`.
#[repr(C)]
struct Properties {
    name: [u8; 256],
    memory: usize,
    shared_bytes: usize,
    _registers: u32,
    warp_size: u32,
    _max_threads: u32,
    max_block: [u32; 3],
    max_grid: [u32; 3],
    _others: [u8; 88],
    arch: [u8; 256],
    _rest: [u8; 140],
}

const _: () = assert!(std::mem::offset_of!(Properties, arch) == 396);

pub(super) fn start(libraries: &[Built]) -> Result<(Common, Hip, Vec<Gpu>)> {
    let library = find_hip::already_loaded().map_or_else(|| find_hip::load(libraries), Ok)?;
    // A runtime that has started cannot be unloaded.
    let library: &Library = Box::leak(Box::new(library));
    let (common, hip) = match tables(library) {
        Ok(tables) => tables,
        Err(error) => fail!(RuntimeTooOld, "the HIP runtime is older than 5.2: {error}"),
    };
    let linked = || libraries.iter().filter(|built| built.is_linked);
    if linked().next().is_some() && find_hip::is_before_5_6(library) {
        for id in hsa::visible_archs(library) {
            let arch = Arch { vendor: Vendor::Amd, id, knows_generic: false };
            linked().try_for_each(|built| arch.check(built))?;
        }
    }
    let is_before_6 = find_hip::is_before_6(library);
    let mut count = 0;
    // SAFETY: it only writes the number.
    unsafe { common.count_devices(&mut count)? };
    let gpus = (0..count).map(|device| describe(&hip, device, !is_before_6));
    let gpus = gpus.collect::<Result<_>>()?;
    Ok((common, hip, gpus))
}

fn tables(library: &'static Library) -> Result<(Common, Hip), libloading::Error> {
    // SAFETY: the types are those of HIP's headers, and the library stays loaded.
    unsafe {
        let name_and_text =
            [*library.get(b"hipGetErrorName")?, *library.get(b"hipGetErrorString")?];
        let take_last = *library.get(b"hipGetLastError")?;
        let statuses = Statuses::Runtime { name_and_text, take_last };
        Ok((Common::new(library, AMD, statuses)?, Hip::new(library, 0, statuses)?))
    }
}

fn describe(hip: &Hip, device: c_int, knows_generic: bool) -> Result<Gpu> {
    // SAFETY: the struct holds only numbers, and has the size that the function fills.
    let properties = unsafe {
        let mut properties: Properties = std::mem::zeroed();
        hip.properties((&raw mut properties).cast(), device)?;
        properties
    };
    let text =
        |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into();
    Ok(Gpu {
        name: text(&properties.name),
        arch: Arch { vendor: Vendor::Amd, id: text(&properties.arch), knows_generic },
        warp_size: properties.warp_size,
        memory: properties.memory,
        max_grid: properties.max_grid,
        max_block: properties.max_block,
        max_shared_bytes: properties.shared_bytes,
    })
}
