//! The C functions that take the place of `libamdhip64`'s. Their safety rules are HIP's.
//!
//! Pointers that are only keys or device addresses are declared as `u64`. Everything runs at once,
//! so streams are ignored.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::sync::{LazyLock, Mutex};

use crate::launch::{Dim3, Shape};
use crate::memory::POISON;
use crate::runtime::{Entity, Handle, Runtime};
use crate::status::{self, Status};
use crate::{Result, host_bytes, little_endian};

const FAT_BINARY_MAGIC: u64 = 0x1_4849_5046;
const LAUNCH_PARAM_BUFFER_POINTER: u64 = 1;
const HOST_TO_DEVICE: u32 = 1;
const DEVICE_TO_HOST: u32 = 2;
const DEVICE_TO_DEVICE: u32 = 3;

static RUNTIME: LazyLock<Mutex<Runtime>> = LazyLock::new(Mutex::default);

thread_local! {
    static LAST_ERROR: Cell<i32> = const { Cell::new(0) };
    static CONFIGURATIONS: RefCell<Vec<(Shape, u64)>> = const { RefCell::new(Vec::new()) };
}

unsafe extern "C" {
    fn fflush(stream: *mut c_void) -> i32;
}

/// Runs `body` on the runtime and turns its outcome into a `hipError_t`, or aborts.
fn call(body: impl FnOnce(&mut Runtime) -> Result) -> i32 {
    let Err(error) = body(&mut RUNTIME.lock().expect("a panic aborts")) else { return 0 };
    if let Some(&status) = error.downcast_ref::<Status>() {
        LAST_ERROR.set(status as i32);
        return status as i32;
    }
    // Keep what the program has printed so far.
    unsafe { fflush(std::ptr::null_mut()) };
    eprintln!("gpu-sim: {error}");
    std::process::abort()
}

/// Exports functions that return a `hipError_t`. Each body sees the runtime under the given name.
macro_rules! export {
    ($runtime:ident; $(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables, reason = "not every body needs them")]
        unsafe extern "C" fn $name($($argument: $type),*) -> i32 {
            call(|$runtime| unsafe { $body })
        }
    )*};
}

export! {
    runtime;

    fn __hipUnregisterFatBinary(module: Handle) { runtime.remove_module(module) }
    fn __hipRegisterFunction(module: Handle, host: u64, stub: u64, name: *const c_char) {
        runtime.add_kernel(host, entity(module, name)?);
        Ok(())
    }
    fn __hipRegisterVar(module: Handle, host: u64, host_name: u64, name: *const c_char) {
        runtime.add_variable(host, entity(module, name)?);
        Ok(())
    }
    fn __hipRegisterManagedVar(
        module: Handle, host: *mut u64, initial: u64, name: *const c_char, size: u64
    ) {
        let initial = host_bytes(initial, size);
        put(host, runtime.add_managed(host as u64, entity(module, name)?, initial)?)
    }

    fn __hipPushCallConfiguration(grid: Dim3, block: Dim3, dynamic_shared: usize, stream: u64) {
        let shape = Shape { grid, block, dynamic_shared };
        CONFIGURATIONS.with_borrow_mut(|stack| stack.push((shape, stream)));
        Ok(())
    }
    fn __hipPopCallConfiguration(
        grid: *mut Dim3, block: *mut Dim3, dynamic_shared: *mut usize, stream: *mut u64
    ) {
        let (shape, pushed) = CONFIGURATIONS.with_borrow_mut(Vec::pop).ok_or("no <<<>>> to pop")?;
        (*grid, *block, *dynamic_shared) = (shape.grid, shape.block, shape.dynamic_shared);
        put(stream, pushed)
    }
    fn hipLaunchKernel(
        kernel: u64, grid: Dim3, block: Dim3, arguments: *const u64, dynamic_shared: usize
    ) {
        launch(runtime, kernel, Shape { grid, block, dynamic_shared }, arguments)
    }

    fn hipInit() { Ok(()) }
    fn hipGetDeviceCount(count: *mut i32) { put(count, 1) }
    fn hipGetDevice(device: *mut i32) { put(device, 0) }
    fn hipSetDevice(device: i32) { Ok((device == 0).then_some(()).ok_or(Status::InvalidDevice)?) }
    fn hipDeviceSynchronize() { Ok(()) }
    fn hipStreamCreate(stream: *mut u64) { put(stream, 0) }
    fn hipStreamSynchronize() { Ok(()) }
    fn hipStreamDestroy() { Ok(()) }

    fn hipMalloc(out: *mut u64, size: usize) { put(out, runtime.memory.allocate(size, POISON)?) }
    fn hipMallocManaged(out: *mut u64, size: usize) {
        put(out, runtime.memory.allocate(size, POISON)?)
    }
    fn hipFree(address: u64) { if address == 0 { Ok(()) } else { runtime.memory.free(address) } }
    fn hipMemset(address: u64, value: i32, size: usize) {
        runtime.memory.bytes(address, size).map(|bytes| bytes.fill(value as u8))
    }
    fn hipMemcpy(to: u64, from: u64, size: usize, kind: u32) { copy(runtime, to, from, size, kind) }
    fn hipMemcpyAsync(to: u64, from: u64, size: usize, kind: u32) {
        copy(runtime, to, from, size, kind)
    }
    fn hipMemcpyHtoD(to: u64, from: u64, size: usize) {
        copy(runtime, to, from, size, HOST_TO_DEVICE)
    }
    fn hipMemcpyDtoH(to: u64, from: u64, size: usize) {
        copy(runtime, to, from, size, DEVICE_TO_HOST)
    }

    fn hipGetSymbolAddress(out: *mut u64, host: u64) { put(out, runtime.variable(host)?.address) }
    fn hipGetSymbolSize(out: *mut usize, host: u64) { put(out, runtime.variable(host)?.size) }
    fn hipMemcpyToSymbol(host: u64, from: u64, size: usize, offset: usize, kind: u32) {
        let to = part_of_variable(runtime, host, offset, size)?;
        copy(runtime, to, from, size, kind)
    }
    fn hipMemcpyFromSymbol(to: u64, host: u64, size: usize, offset: usize, kind: u32) {
        let from = part_of_variable(runtime, host, offset, size)?;
        copy(runtime, to, from, size, kind)
    }

    fn hipModuleLoadData(out: *mut Handle, binary: u64) {
        let module = runtime.add_module(binary);
        runtime.load_standalone(module)?;
        put(out, module)
    }
    fn hipModuleUnload(module: Handle) { runtime.remove_module(module) }
    fn hipModuleGetFunction(out: *mut Handle, module: Handle, name: *const c_char) {
        put(out, runtime.function(entity(module, name)?)?)
    }
    fn hipModuleGetGlobal(
        address: Option<&mut u64>, size: Option<&mut usize>, module: Handle, name: *const c_char
    ) {
        let symbol = runtime.global(&entity(module, name)?)?.ok_or(Status::NotFound)?;
        address.into_iter().for_each(|address| *address = symbol.address);
        size.into_iter().for_each(|size| *size = symbol.size);
        Ok(())
    }
    fn hipModuleLaunchKernel(
        kernel: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
        shared: u32, stream: u64, arguments: *const u64, extra: Option<&[u64; 2]>
    ) {
        let (grid, block) = (Dim3([grid_x, grid_y, grid_z]), Dim3([x, y, z]));
        let shape = Shape { grid, block, dynamic_shared: shared as usize };
        match extra {
            None => launch(runtime, kernel, shape, arguments),
            Some(&[LAUNCH_PARAM_BUFFER_POINTER, buffer]) => {
                let argument = |_, offset, size| host_bytes(buffer + offset as u64, size as u64);
                runtime.launch(kernel, shape, &argument)
            }
            Some(_) => Err(Status::InvalidValue.into()),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFatBinary(wrapper: u64) -> Handle {
    let mut module = 0;
    call(|runtime| {
        let (magic, binary) = unsafe { host_bytes(wrapper, 16) }.split_at(8);
        if little_endian(magic) != FAT_BINARY_MAGIC {
            return Err("a fat binary's wrapper has the wrong magic number or version".into());
        }
        if std::env::var_os("GPU_SIM_TRACE").is_some_and(|value| value == "1") {
            eprintln!("gpu-sim: registered image");
        }
        module = unsafe { runtime.add_module(little_endian(binary)) };
        Ok(())
    });
    module
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> i32 {
    LAST_ERROR.take()
}

#[unsafe(no_mangle)]
extern "C" fn hipPeekAtLastError() -> i32 {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(code: i32) -> *const c_char {
    status::name(code).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(code: i32) -> *const c_char {
    hipGetErrorName(code)
}

unsafe fn put<T>(out: *mut T, value: T) -> Result {
    *unsafe { out.as_mut() }.ok_or(Status::InvalidValue)? = value;
    Ok(())
}

unsafe fn entity(module: Handle, name: *const c_char) -> Result<Entity> {
    Ok(Entity { module, name: unsafe { CStr::from_ptr(name) }.to_str()?.to_owned() })
}

unsafe fn launch(runtime: &mut Runtime, kernel: u64, shape: Shape, values: *const u64) -> Result {
    let argument = |index, _, size| unsafe { host_bytes(*values.add(index), size as u64) };
    runtime.launch(kernel, shape, &argument)
}

unsafe fn copy(runtime: &mut Runtime, to: u64, from: u64, size: usize, kind: u32) -> Result {
    if size == 0 {
        return Ok(());
    }
    if matches!(kind, HOST_TO_DEVICE | DEVICE_TO_DEVICE) {
        runtime.memory.bytes(to, size)?;
    }
    if matches!(kind, DEVICE_TO_HOST | DEVICE_TO_DEVICE) {
        runtime.memory.bytes(from, size)?;
    }
    unsafe { std::ptr::copy(from as *const u8, to as *mut u8, size) };
    Ok(())
}

fn part_of_variable(runtime: &mut Runtime, host: u64, offset: usize, size: usize) -> Result<u64> {
    let variable = runtime.variable(host)?;
    if offset.saturating_add(size) > variable.size {
        return Err(Status::InvalidValue.into());
    }
    Ok(variable.address + offset as u64)
}
