//! libdrm's functions, through which the runtime asks the graphics driver about the same GPU.

use std::ffi::{c_char, c_int, c_void};

use super::devices::open_stand_in;

/// Stands for libdrm's device.
struct Device {
    descriptor: c_int,
}

/// `struct amdgpu_gpu_info`, with names for the fields that the runtime reads.
#[repr(C)]
struct GpuInfo {
    _chip: [u32; 3],
    family: u32,
    flags: u64,
    _clocks: [u64; 2],
    _shaders: [u32; 5],
    counter_kilohertz: u32,
}

const FAMILY_GFX9: u32 = 141;

#[unsafe(no_mangle)]
extern "C" fn drmOpenRender(_minor: c_int) -> c_int {
    open_stand_in()
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_initialize(
    descriptor: c_int,
    major: &mut u32,
    minor: &mut u32,
    device: &mut *mut Device,
) -> c_int {
    (*major, *minor) = (3, 0);
    // SAFETY: copying a descriptor touches no memory. libdrm too keeps a copy of its own.
    let descriptor = unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) };
    *device = Box::into_raw(Box::new(Device { descriptor }));
    0
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_deinitialize(device: Box<Device>) -> c_int {
    // SAFETY: the device owns the descriptor.
    unsafe { libc::close(device.descriptor) }
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_get_fd(device: &Device) -> c_int {
    device.descriptor
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_get_marketing_name(_device: *mut c_void) -> *const c_char {
    c"Simulated GPU".as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_query_gpu_info(_device: *mut c_void, info: *mut GpuInfo) -> c_int {
    let counter_kilohertz = (crate::driver::clock::TICKS_PER_SECOND / 1000) as u32;
    let (_chip, _clocks, _shaders) = Default::default();
    let known =
        GpuInfo { family: FAMILY_GFX9, flags: 0, counter_kilohertz, _chip, _clocks, _shaders };
    // SAFETY: the caller's structure starts with these fields.
    unsafe { info.write(known) };
    0
}
