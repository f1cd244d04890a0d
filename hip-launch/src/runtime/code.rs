//! Finds and launches kernels, and finds variables, on the current device.

use std::ffi::{CStr, c_int};
use std::ptr;

use super::built::{Built, Cudart};
use super::functions::{Dim3, Handle, Raw};
use super::gpu::Gpu;
use super::{Own, Runtime};
use crate::error::{Result, fail};

// From `CUfunction_attribute`, which HIP follows.
const MAX_THREADS: c_int = 0;
const STATIC_SHARED_BYTES: c_int = 1;
const MAX_DYNAMIC_SHARED_BYTES: c_int = 8;

/// `hipErrorNotFound`.
const NOT_FOUND: i32 = 500;

/// The shared memory that an NVIDIA kernel gets without asking for more.
const USUAL_SHARED_BYTES: usize = 48 << 10;

/// A kernel on one device.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    /// HIP launches a linked kernel by its host symbol.
    Symbol(Handle),
    Loaded(Handle),
}

/// The sizes of a launch.
#[derive(Debug)]
pub(crate) struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: usize,
}

fn cudart(built: &Built) -> Result<Cudart> {
    let Some(cudart) = built.cudart else { fail!(NoRuntime, "CUDA's runtime is not linked") };
    Ok(cudart)
}

// Each `symbol` below is the address under which the program registered a kernel or a variable as
// it started, and each `module` and `function` is one of the current device.
impl Runtime {
    pub unsafe fn linked_function(&self, built: &Built, symbol: Handle) -> Result<Function> {
        let Own::Nvidia(..) = self.own else { return Ok(Function::Symbol(symbol)) };
        let (cudart, mut function) = (cudart(built)?, 0);
        // SAFETY: it looks the symbol up, and writes the handle.
        let status = unsafe { (cudart.function)(&mut function, symbol) };
        cudart.statuses.check("cudaGetFuncBySymbol", status).map(|()| Function::Loaded(function))
    }

    pub unsafe fn function_in(&self, module: Handle, name: &CStr) -> Result<Function> {
        let mut function = 0;
        // SAFETY: it looks the name up, and writes the handle.
        unsafe { self.module_function(&mut function, module, name.as_ptr())? };
        Ok(Function::Loaded(function))
    }

    /// On NVIDIA, the registers that a kernel uses can allow a smaller block than it asked for.
    pub unsafe fn max_threads(&self, function: Function, declared: u32) -> Result<u32> {
        let (Own::Nvidia(..), Function::Loaded(function)) = (&self.own, function) else {
            return Ok(declared);
        };
        let mut threads = 0;
        // SAFETY: it only writes the number.
        unsafe { self.function_attribute(&mut threads, MAX_THREADS, function)? };
        Ok(threads.unsigned_abs())
    }

    /// Fails unless the kernel can have so much shared memory beside its own arrays.
    pub unsafe fn reserve_shared(&self, function: Function, gpu: &Gpu, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        let own = unsafe { self.static_shared_bytes(function)? };
        let limit = gpu.max_shared_bytes.saturating_sub(own);
        if bytes > limit {
            fail!(
                InvalidLaunch,
                "{bytes} bytes of shared memory are too many: this GPU has {} for a block, which \
                 leaves at most {limit} beside the kernel's own arrays",
                gpu.max_shared_bytes
            );
        }
        match (&self.own, function) {
            (Own::Nvidia(cuda, _), Function::Loaded(function))
                if own + bytes > USUAL_SHARED_BYTES =>
            {
                // SAFETY: the device has so much.
                unsafe {
                    cuda.set_function_attribute(function, MAX_DYNAMIC_SHARED_BYTES, limit as c_int)
                }
            }
            _ => Ok(()),
        }
    }

    unsafe fn static_shared_bytes(&self, function: Function) -> Result<usize> {
        match (&self.own, function) {
            (Own::Amd(hip), Function::Symbol(symbol)) => {
                // `hipFuncAttributes` has seven words, and ends with `sharedSizeBytes`.
                let mut attributes = [0usize; 7];
                // SAFETY: it only fills the struct.
                unsafe { hip.symbol_attributes(attributes.as_mut_ptr().cast(), symbol)? };
                Ok(attributes[6])
            }
            (_, Function::Symbol(function) | Function::Loaded(function)) => {
                let mut bytes = 0;
                // SAFETY: it only writes the number.
                unsafe { self.function_attribute(&mut bytes, STATIC_SHARED_BYTES, function)? };
                Ok(bytes as usize)
            }
        }
    }

    /// `arguments` has a pointer to each argument, and the runtime only reads through them.
    #[inline]
    pub unsafe fn start_kernel(
        &self,
        function: Function,
        geometry: &Geometry,
        stream: Handle,
        arguments: *mut Raw,
    ) -> Result<()> {
        let &Geometry { grid, block, shared_bytes: shared } = geometry;
        // SAFETY: the caller's promise.
        unsafe {
            match (&self.own, function) {
                (Own::Amd(hip), Function::Symbol(symbol)) => {
                    hip.launch_symbol(symbol, Dim3(grid), Dim3(block), arguments, shared, stream)
                }
                (_, Function::Symbol(it) | Function::Loaded(it)) => {
                    let ([gx, gy, gz], [bx, by, bz], extra) = (grid, block, ptr::null_mut());
                    self.launch(it, gx, gy, gz, bx, by, bz, shared as u32, stream, arguments, extra)
                }
            }
        }
    }

    /// Its address and its size.
    pub unsafe fn linked_variable(&self, built: &Built, symbol: Handle) -> Result<(Raw, usize)> {
        let (mut address, mut bytes) = (ptr::null_mut(), 0);
        // SAFETY: each looks the symbol up, and writes one result.
        unsafe {
            if let Own::Amd(hip) = &self.own {
                hip.symbol_address(&mut address, symbol)?;
                hip.symbol_size(&mut bytes, symbol)?;
            } else {
                let Cudart { symbol_address, symbol_size, statuses, .. } = cudart(built)?;
                statuses.check("cudaGetSymbolAddress", symbol_address(&mut address, symbol))?;
                statuses.check("cudaGetSymbolSize", symbol_size(&mut bytes, symbol))?;
            }
        }
        Ok((address, bytes))
    }

    /// Its address, and the size of the memory from there on, which a runtime may have rounded up.
    /// The host symbol of a `__managed__` variable is a pointer that the runtime sets.
    pub unsafe fn managed_variable(
        &self,
        built: &Built,
        symbol: *const Raw,
    ) -> Result<(Raw, usize)> {
        // SAFETY: the caller's promise. The pointer is read after the runtime has set it.
        unsafe {
            if let Own::Nvidia(..) = self.own {
                if symbol.read().is_null() {
                    // CUDA's runtime sets the pointer as it first uses the device, even in vain.
                    self.linked_variable(built, symbol as Handle).ok();
                }
                return self.linked_variable(built, symbol.read() as Handle);
            }
            let (address, mut start, mut bytes) = (symbol.read(), ptr::null_mut(), 0);
            match self.allocation_around(&mut start, &mut bytes, address) {
                Ok(()) => Ok((address, (start.addr() + bytes).saturating_sub(address.addr()))),
                // Until the first launch, HIP 7 keeps the variable in plain host memory and knows no
                // bounds for it. The build has compared its size on the host and on the device.
                Err(error) if error.code() == Some(NOT_FOUND) && !address.is_null() => {
                    Ok((address, usize::MAX))
                }
                Err(error) => Err(error),
            }
        }
    }

    pub unsafe fn variable_in(&self, module: Handle, name: &CStr) -> Result<(Raw, usize)> {
        let (mut address, mut bytes) = (ptr::null_mut(), 0);
        // SAFETY: it looks the name up, and writes the two results.
        unsafe { self.module_variable(&mut address, &mut bytes, module, name.as_ptr())? };
        Ok((address, bytes))
    }
}
