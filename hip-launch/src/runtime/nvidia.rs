//! Starts NVIDIA's driver.

use std::ffi::{CStr, c_int};

use libloading::Library;

use super::built::{Built, Vendor};
use super::functions::{Common, Cuda, NVIDIA};
use super::gpu::{Arch, Gpu};
use super::status::Statuses;
use crate::error::{Result, fail};

const FILE_NAME: &str = "libcuda.so.1";

const OLDEST_MAJOR_VERSION: u32 = 12;

// From `CUdevice_attribute`.
const MAX_BLOCK: [c_int; 3] = [2, 3, 4];
const MAX_GRID: [c_int; 3] = [5, 6, 7];
const WARP_SIZE: c_int = 10;
const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];
const MAX_SHARED_BYTES_ON_REQUEST: c_int = 97;

pub(super) fn start(libraries: &[Built]) -> Result<(Common, Cuda, Vec<Gpu>)> {
    // SAFETY: this runs the driver's initialisers, as linking to it would.
    let library: &Library = match unsafe { Library::new(FILE_NAME) } {
        // A driver that has started cannot be unloaded.
        Ok(library) => Box::leak(Box::new(library)),
        Err(error) => fail!(NoRuntime, "cannot load NVIDIA's driver ({error}); install it"),
    };
    // A driver runs the machine code of every toolkit of its own major version, and of earlier ones.
    let wanted = libraries.iter().map(|built| built.cuda).fold(OLDEST_MAJOR_VERSION, u32::max);
    if let Some((major, minor)) = version(library).filter(|&(major, _)| major < wanted) {
        fail!(
            RuntimeTooOld,
            "NVIDIA's driver is for CUDA {major}.{minor}, but the program needs {wanted}; update it"
        );
    }
    let (common, cuda) = match tables(library) {
        Ok(tables) => tables,
        Err(error) => fail!(RuntimeTooOld, "NVIDIA's driver is too old ({error}); update it"),
    };
    let mut count = 0;
    // SAFETY: the flags must be zero, and the second call only writes the number.
    unsafe {
        cuda.init(0)?;
        common.count_devices(&mut count)?;
    }
    let gpus = (0..count).map(|device| describe(&cuda, device)).collect::<Result<_>>()?;
    Ok((common, cuda, gpus))
}

fn version(library: &Library) -> Option<(u32, u32)> {
    type GetVersion = unsafe extern "C" fn(&mut u32) -> c_int;
    let mut version = 0;
    // SAFETY: the type is that of CUDA's header, and the function only writes the number.
    let status = unsafe { library.get::<GetVersion>(b"cuDriverGetVersion").ok()?(&mut version) };
    (status == 0).then_some((version / 1000, version % 1000 / 10))
}

fn tables(library: &'static Library) -> Result<(Common, Cuda), libloading::Error> {
    // SAFETY: the types are those of CUDA's headers, and the library stays loaded.
    unsafe {
        let name_and_text = [*library.get(b"cuGetErrorName")?, *library.get(b"cuGetErrorString")?];
        let statuses = Statuses::Driver { name_and_text };
        Ok((Common::new(library, NVIDIA, statuses)?, Cuda::new(library, 0, statuses)?))
    }
}

fn describe(cuda: &Cuda, device: c_int) -> Result<Gpu> {
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: it only writes the number.
        unsafe { cuda.attribute(&mut value, attribute, device) }.map(|()| value.unsigned_abs())
    };
    let sides =
        |[x, y, z]: [c_int; 3]| Result::<_>::Ok([attribute(x)?, attribute(y)?, attribute(z)?]);
    let (mut name, mut memory) = ([0; 256], 0);
    // SAFETY: each writes only through its pointer, and the name has room for so many bytes.
    unsafe {
        cuda.name(name.as_mut_ptr(), name.len() as c_int, device)?;
        cuda.memory(&mut memory, device)?;
    }
    let [major, minor] = COMPUTE_CAPABILITY.map(attribute);
    let id = format!("sm_{}{}", major?, minor?);
    Ok(Gpu {
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        arch: Arch { vendor: Vendor::Nvidia, id, knows_generic: false },
        warp_size: attribute(WARP_SIZE)?,
        memory,
        max_grid: sides(MAX_GRID)?,
        max_block: sides(MAX_BLOCK)?,
        max_shared_bytes: attribute(MAX_SHARED_BYTES_ON_REQUEST)? as usize,
    })
}
