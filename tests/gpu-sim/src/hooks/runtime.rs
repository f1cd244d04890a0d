//! Two functions of the real runtime that the simulator watches. Each call is passed on unchanged.

use std::ffi::{c_int, c_void};

use crate::libraries::Library;
use crate::memory::MEMORY;
use crate::{lock, or_abort};

type Register = unsafe extern "C" fn(*const c_void) -> *mut c_void;
type Allocate = unsafe extern "C" fn(u64, usize, u32, *mut u64) -> c_int;

/// The driver never hears of an image that is registered and not used, but tests count those too.
#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFatBinary(wrapper: *const c_void) -> *mut c_void {
    if std::env::var_os("GPU_SIM_TRACE").is_some_and(|value| value == "1") {
        eprintln!("gpu-sim: registered image");
    }
    let hip = or_abort(Library::loaded("libamdhip64.so"));
    // SAFETY: the original has this function's signature and rules.
    unsafe { or_abort(hip.function::<Register>(c"__hipRegisterFatBinary"))(wrapper) }
}

/// `hipMalloc` ends here, where the size is not yet rounded up to whole pages.
#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_pool_allocate(
    pool: u64,
    size: usize,
    flags: u32,
    address: *mut u64,
) -> c_int {
    let hsa = or_abort(Library::loaded("libhsa-runtime64.so"));
    // SAFETY: the original has this function's signature, and sets the address if it succeeds.
    unsafe {
        let allocate: Allocate = or_abort(hsa.function(c"hsa_amd_memory_pool_allocate"));
        let status = allocate(pool, size, flags, address);
        if status == 0 {
            lock(&MEMORY).tighten(*address, size);
        }
        status
    }
}
