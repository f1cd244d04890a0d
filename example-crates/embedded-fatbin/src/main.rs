//! Loads a kernel through HIP's module API, with no host code in C++.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use hip_runtime::{Buffer, Result, Status};

const COUNT: u32 = 256;

/// The runtime reads the code objects in place, so keep the alignment that they have in the file.
#[repr(C, align(4096))]
struct Aligned<T: ?Sized>(T);

static FATBIN: &Aligned<[u8]> = &Aligned(*include_bytes!(env!("COLLATZ_FATBIN")));

type Handle = *mut c_void;

unsafe extern "C" {
    fn hipModuleLoadData(module: &mut Handle, image: *const u8) -> Status;
    fn hipModuleGetFunction(kernel: &mut Handle, module: Handle, name: *const c_char) -> Status;
    fn hipModuleLaunchKernel(
        kernel: Handle,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: Handle,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) -> Status;
    fn hipModuleUnload(module: Handle) -> Status;
}

fn main() -> Result<()> {
    let numbers: Vec<u32> = (1..=COUNT).collect();
    let buffer = Buffer::from_slice(&numbers)?;

    let (mut module, mut kernel, mut address) = (null_mut(), null_mut(), buffer.address());
    let mut arguments = [(&raw mut address).cast()];
    // SAFETY: the kernel takes one pointer, to a number for each thread.
    let gpu = unsafe {
        hipModuleLoadData(&mut module, FATBIN.0.as_ptr()).check()?;
        hipModuleGetFunction(&mut kernel, module, c"collatz_steps".as_ptr()).check()?;
        let (stream, arguments, extra) = (null_mut(), arguments.as_mut_ptr(), null_mut());
        hipModuleLaunchKernel(kernel, 1, 1, 1, COUNT, 1, 1, 0, stream, arguments, extra).check()?;
        let steps = buffer.to_vec()?;
        hipModuleUnload(module).check()?;
        steps
    };

    assert_eq!(gpu, numbers.into_iter().map(collatz_steps).collect::<Vec<_>>());
    println!("27 reaches 1 in {} Collatz steps; all {COUNT} counts match the CPU", gpu[26]);
    Ok(())
}

fn collatz_steps(n: u32) -> u32 {
    match n {
        1 => 0,
        _ => 1 + collatz_steps(if n % 2 == 1 { 3 * n + 1 } else { n / 2 }),
    }
}
