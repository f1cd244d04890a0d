//! Finds `libamdhip64`, and declares the functions that we call.
//!
//! Their signatures are the same in the headers of HIP 5.2, 5.7, 6.4 and 7.2.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;

use libloading::Library;

use crate::error::{Cause, Result};

const FILE_NAMES: [&str; 4] =
    ["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"];

/// `hipMemcpyDefault`: the runtime tells host memory from device memory by the address.
const COPY_IN_ANY_DIRECTION: c_int = 4;

/// A device address, or one of the runtime's opaque objects.
pub(crate) type Raw = *mut c_void;

#[repr(C)]
pub(crate) struct Dim3(pub [c_uint; 3]);

/// Declares each function once: its field, its look-up, and a method that checks its result.
macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub(crate) struct Runtime {
            $($name: unsafe extern "C" fn($($type),*) -> c_int,)*
            error_name: unsafe extern "C" fn(c_int) -> *const c_char,
            error_text: unsafe extern "C" fn(c_int) -> *const c_char,
            /// Keeps the functions loaded.
            _library: Library,
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Runtime {
            fn new(library: Library) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of HIP's headers, and we keep the library.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                        error_name: *library.get(b"hipGetErrorName")?,
                        error_text: *library.get(b"hipGetErrorString")?,
                        _library: library,
                    })
                }
            }

            $(pub unsafe fn $name(&self, $($parameter: $type),*) -> Result<()> {
                // SAFETY: the caller meets the C function's requirements.
                self.check(stringify!($name), unsafe { (self.$name)($($parameter),*) })
            })*
        }
    };
}

functions! {
    hipGetDeviceCount(count: &mut c_int);
    hipGetDevice(device: &mut c_int);
    hipGetDeviceProperties(properties: Raw, device: c_int);
    hipRuntimeGetVersion(version: &mut c_int);
    hipDeviceSynchronize();
    hipStreamSynchronize(stream: Raw);
    hipMalloc(address: &mut Raw, bytes: usize);
    hipFree(address: Raw);
    hipMemset(address: Raw, value: c_int, bytes: usize);
    hipMemcpy(to: Raw, from: *const c_void, bytes: usize, direction: c_int);
    hipGetSymbolAddress(address: &mut Raw, symbol: *const u8);
    hipGetSymbolSize(bytes: &mut usize, symbol: *const u8);
    hipLaunchKernel(
        handle: *const u8, grid: Dim3, block: Dim3, arguments: *mut Raw, shared: usize, stream: Raw
    );
    hipModuleLoadData(module: &mut Raw, image: *const u8);
    hipModuleGetFunction(function: &mut Raw, module: Raw, name: *const c_char);
    hipModuleGetGlobal(address: &mut Raw, bytes: &mut usize, module: Raw, name: *const c_char);
    hipModuleLaunchKernel(
        function: Raw, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        shared: c_uint, stream: Raw, arguments: *mut Raw, extra: *mut Raw
    );
}

impl Runtime {
    /// The runtime, if there is one and it finds a GPU.
    pub fn get() -> Result<&'static Self> {
        static RUNTIME: OnceLock<Result<Runtime>> = OnceLock::new();
        let start = || {
            let runtime = already_loaded().map_or_else(load, Ok)?;
            // Without a GPU, other functions give misleading errors, which differ by version.
            // SAFETY: it only writes the number.
            unsafe { runtime.hipGetDeviceCount(&mut 0)? };
            Ok(runtime)
        };
        RUNTIME.get_or_init(start).as_ref().map_err(Clone::clone)
    }

    fn check(&self, call: &'static str, code: c_int) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        let [name, text] = [self.error_name, self.error_text].map(|describe| {
            // SAFETY: both functions give a static C string for any code.
            unsafe { CStr::from_ptr(describe(code)) }.to_string_lossy().into_owned()
        });
        Err(Cause::Hip { call, code, name, text }.into())
    }

    /// The device that this thread's calls go to.
    pub fn device(&self) -> Result<c_int> {
        let mut device = 0;
        // SAFETY: it only writes the number.
        unsafe { self.hipGetDevice(&mut device) }.map(|()| device)
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: it has no requirements.
        unsafe { self.hipDeviceSynchronize() }
    }

    /// Copies once the default stream's earlier work is done, and returns when it has copied.
    ///
    /// # Safety
    ///
    /// Each pointer is to `len` elements in host or device memory, and they do not overlap.
    pub unsafe fn copy<T>(&self, from: *const T, to: *mut T, len: usize) -> Result<()> {
        match len * size_of::<T>() {
            0 => Ok(()),
            // SAFETY: the caller's promise.
            bytes => unsafe {
                self.hipMemcpy(to.cast(), from.cast(), bytes, COPY_IN_ANY_DIRECTION)
            },
        }
    }
}

/// A second runtime would know nothing of the first one's kernels, memory and streams.
#[cfg(target_os = "linux")]
fn already_loaded() -> Option<Runtime> {
    use libloading::os::unix::{Library, RTLD_LAZY};
    const RTLD_NOLOAD: c_int = 4;
    // A plug-in's runtime is not among the program's own symbols, but can be found by its name.
    // SAFETY: with `RTLD_NOLOAD` nothing is loaded, so no code runs.
    let by_name = |name| unsafe { Library::open(Some(name), RTLD_LAZY | RTLD_NOLOAD) }.ok();
    let mut libraries = [Library::this()].into_iter().chain(FILE_NAMES.iter().filter_map(by_name));
    libraries.find_map(|library| Runtime::new(library.into()).ok())
}

#[cfg(not(target_os = "linux"))]
fn already_loaded() -> Option<Runtime> {
    None
}

fn load() -> Result<Runtime> {
    let chosen = ["HIP_PATH", "ROCM_PATH"].into_iter().filter_map(std::env::var_os);
    let chosen = chosen.filter(|root| !root.is_empty()).map(|root| PathBuf::from(root).join("lib"));
    // The empty folder leaves the search to the system's loader.
    let folders = chosen.chain([PathBuf::new(), "/opt/rocm/lib".into()]);
    let mut reasons = Vec::new();
    for path in folders.flat_map(|folder| FILE_NAMES.map(|name| folder.join(name))) {
        // SAFETY: this runs the HIP runtime's initialisers, as linking to it would.
        match unsafe { Library::new(&path) }.and_then(Runtime::new) {
            Ok(runtime) => return Ok(runtime),
            Err(error) => reasons.push((path, error.to_string())),
        }
    }
    // A file that was found and refused says more than all those that were not found.
    let is_absent = |(path, reason): &(PathBuf, String)| {
        reason.starts_with(&format!("{}: cannot open", path.display()))
    };
    let refused = reasons.into_iter().find(|attempt| !is_absent(attempt));
    let reason = refused.map_or("libamdhip64.so was not found".into(), |(_, reason)| reason);
    Err(Cause::NoRuntime { reason }.into())
}
