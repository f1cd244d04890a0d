//! Every C function that we look up, as declared by HIP 5.2 to 7.2 and by CUDA 12 and 13.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::Library;

use super::status::Statuses;
use crate::error::Result;

/// An address in the memory of the host or of a device.
pub(crate) type Raw = *mut c_void;

/// A pointer to one of a runtime's opaque objects, such as a stream. We never read through it.
pub(crate) type Handle = usize;

#[repr(C)]
pub(crate) struct Dim3(pub [c_uint; 3]);

/// Declares each function once: its field, its look-up, and a method that checks its result.
macro_rules! table {
    ($table:ident: $($method:ident = $($symbol:ident)|+ ($($name:ident: $type:ty),*);)*) => {
        pub(crate) struct $table {
            $($method: (&'static str, unsafe extern "C" fn($($type),*) -> c_int),)*
            pub statuses: Statuses,
        }

        #[allow(clippy::too_many_arguments)]
        impl $table {
            /// `column` chooses among a function's names. The library must stay loaded.
            pub unsafe fn new(
                library: &Library,
                column: usize,
                statuses: Statuses,
            ) -> Result<Self, libloading::Error> {
                Ok(Self {
                    $($method: {
                        let symbol = [$(stringify!($symbol)),+][column];
                        // SAFETY: the type is the one in the vendor's header.
                        (symbol, *unsafe { library.get(symbol.as_bytes()) }?)
                    },)*
                    statuses,
                })
            }

            $(#[inline]
            pub unsafe fn $method(&self, $($name: $type),*) -> Result<()> {
                let (symbol, function) = self.$method;
                // SAFETY: the caller meets the C function's requirements.
                self.statuses.check(symbol, unsafe { function($($name),*) })
            })*
        }
    };
}

/// The columns of [`Common`].
pub(crate) const AMD: usize = 0;
pub(crate) const NVIDIA: usize = 1;

// The vendors give these the same parameters, and the same values to the flags that we pass.
table! { Common:
    count_devices = hipGetDeviceCount | cuDeviceGetCount(count: &mut c_int);
    synchronize_device = hipDeviceSynchronize | cuCtxSynchronize();

    allocate = hipMalloc | cuMemAlloc_v2(address: &mut Raw, bytes: usize);
    free = hipFree | cuMemFree_v2(address: Raw);
    allocate_pinned = hipHostMalloc | cuMemHostAlloc(address: &mut Raw, bytes: usize, flags: c_uint);
    free_pinned = hipHostFree | cuMemFreeHost(address: Raw);
    set_bytes = hipMemsetD8Async | cuMemsetD8Async(to: Raw, byte: u8, bytes: usize, stream: Handle);
    allocation_around = hipMemGetAddressRange | cuMemGetAddressRange_v2(
        start: &mut Raw, bytes: &mut usize, address: Raw
    );
    pointer_attribute = hipPointerGetAttribute | cuPointerGetAttribute(
        value: &mut c_int, attribute: c_int, address: Raw
    );

    create_stream = hipStreamCreateWithFlags | cuStreamCreate(stream: &mut Handle, flags: c_uint);
    synchronize_stream = hipStreamSynchronize | cuStreamSynchronize(stream: Handle);
    is_capturing = hipStreamIsCapturing | cuStreamIsCapturing(stream: Handle, status: &mut c_int);
    wait_for_event = hipStreamWaitEvent | cuStreamWaitEvent(
        stream: Handle, event: Handle, flags: c_uint
    );
    create_event = hipEventCreateWithFlags | cuEventCreate(event: &mut Handle, flags: c_uint);
    destroy_event = hipEventDestroy | cuEventDestroy_v2(event: Handle);
    record_event = hipEventRecord | cuEventRecord(event: Handle, stream: Handle);
    synchronize_event = hipEventSynchronize | cuEventSynchronize(event: Handle);
    time_between = hipEventElapsedTime | cuEventElapsedTime(
        milliseconds: &mut f32, start: Handle, end: Handle
    );

    load_module = hipModuleLoadData | cuModuleLoadData(module: &mut Handle, image: *const u8);
    module_function = hipModuleGetFunction | cuModuleGetFunction(
        function: &mut Handle, module: Handle, name: *const c_char
    );
    module_variable = hipModuleGetGlobal | cuModuleGetGlobal_v2(
        address: &mut Raw, bytes: &mut usize, module: Handle, name: *const c_char
    );
    function_attribute = hipFuncGetAttribute | cuFuncGetAttribute(
        value: &mut c_int, attribute: c_int, function: Handle
    );
    launch = hipModuleLaunchKernel | cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        shared_bytes: c_uint, stream: Handle, arguments: *mut Raw, extra: *mut Raw
    );
}

table! { Hip:
    current_device = hipGetDevice(device: &mut c_int);
    set_device = hipSetDevice(device: c_int);
    properties = hipGetDeviceProperties(properties: Raw, device: c_int);
    copy = hipMemcpyAsync(to: Raw, from: Raw, bytes: usize, direction: c_int, stream: Handle);
    symbol_address = hipGetSymbolAddress(address: &mut Raw, symbol: Handle);
    symbol_size = hipGetSymbolSize(bytes: &mut usize, symbol: Handle);
    symbol_attributes = hipFuncGetAttributes(attributes: Raw, symbol: Handle);
    launch_symbol = hipLaunchKernel(
        symbol: Handle, grid: Dim3, block: Dim3, arguments: *mut Raw, shared: usize, stream: Handle
    );
}

table! { Cuda:
    init = cuInit(flags: c_uint);
    name = cuDeviceGetName(name: *mut u8, capacity: c_int, device: c_int);
    memory = cuDeviceTotalMem_v2(bytes: &mut usize, device: c_int);
    attribute = cuDeviceGetAttribute(value: &mut c_int, attribute: c_int, device: c_int);
    primary_context = cuDevicePrimaryCtxRetain(context: &mut Handle, device: c_int);
    current_context = cuCtxGetCurrent(context: &mut Handle);
    set_context = cuCtxSetCurrent(context: Handle);
    current_device = cuCtxGetDevice(device: &mut c_int);
    copy = cuMemcpyAsync(to: Raw, from: Raw, bytes: usize, stream: Handle);
    set_function_attribute = cuFuncSetAttribute(function: Handle, attribute: c_int, value: c_int);
}
