//! The launch itself.

use std::ffi::CStr;
use std::ptr;

use crate::error::{ErrorKind, Result};
use crate::gpu;
use crate::launch::{Checked, Launch};
use crate::module::{Module, PerDevice};
use crate::runtime::{Dim3, Raw, Runtime};

/// A kernel, as the runtime knows it.
pub struct Kernel {
    name: &'static str,
    max_threads: u32,
    code: Code,
}

enum Code {
    /// `handle` is the host symbol under which the program registered the kernel as it started.
    Linked {
        handle: *const u8,
        archs: &'static str,
    },
    InModule {
        module: &'static Module,
        symbol: &'static CStr,
        functions: PerDevice,
    },
}

// SAFETY: a handle is only a key for the runtime, and is never read.
unsafe impl Sync for Kernel {}

/// The runtime takes a pointer to each argument, and only reads through it.
pub fn argument<T>(value: &T) -> Raw {
    ptr::from_ref(value).cast_mut().cast()
}

impl Kernel {
    /// A kernel that is linked into the program.
    pub const fn linked(
        name: &'static str,
        max_threads: u32,
        handle: *const u8,
        archs: &'static str,
    ) -> Self {
        Self { name, max_threads, code: Code::Linked { handle, archs } }
    }

    /// A kernel of a module.
    pub const fn in_module(
        name: &'static str,
        max_threads: u32,
        module: &'static Module,
        symbol: &'static CStr,
    ) -> Self {
        let functions = PerDevice::new();
        Self { name, max_threads, code: Code::InModule { module, symbol, functions } }
    }

    /// # Safety
    ///
    /// `arguments` point to values of the kernel's parameter types, and the caller makes the
    /// promises that [`Launch`] lists.
    pub unsafe fn launch(&self, launch: Launch, arguments: &mut [Raw]) -> Result<()> {
        // SAFETY: the caller's promise.
        let start = |checked| unsafe { self.start(checked, arguments.as_mut_ptr()) };
        launch.check(self.max_threads).and_then(start).map_err(|error| error.about(self.name))
    }

    unsafe fn start(&self, launch: Checked, arguments: *mut Raw) -> Result<()> {
        let (runtime, Checked { grid, block, shared_bytes, stream }) = (Runtime::get()?, launch);
        match &self.code {
            &Code::Linked { handle, archs } => {
                let (grid, block, shared) = (Dim3(grid), Dim3(block), shared_bytes as usize);
                // SAFETY: the promise of `launch`'s caller.
                unsafe { runtime.hipLaunchKernel(handle, grid, block, arguments, shared, stream) }
                    // Each version of HIP has another error code for missing code.
                    .map_err(|error| {
                        let unsuitable = gpu::check(runtime, archs).err();
                        unsuitable
                            .filter(|it| it.kind() == ErrorKind::NoCodeForGpu)
                            .unwrap_or(error)
                    })
            }
            Code::InModule { module, symbol, functions } => {
                let device = runtime.device()?;
                let function = functions.get_or_make(device, |function| {
                    let module = module.load(runtime, device)?;
                    // SAFETY: the module is loaded, and the name is a C string.
                    unsafe { runtime.hipModuleGetFunction(function, module, symbol.as_ptr()) }
                })?;
                let ([gx, gy, gz], [bx, by, bz], extra) = (grid, block, ptr::null_mut());
                let shared = shared_bytes;
                // SAFETY: the function is the current device's; the rest is the caller's promise.
                unsafe {
                    runtime.hipModuleLaunchKernel(
                        function, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra,
                    )
                }
            }
        }
    }
}
