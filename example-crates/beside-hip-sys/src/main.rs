//! Launches a kernel with memory and a stream that `hip-runtime-sys` made.

use std::ptr::null_mut;

use hip_launch::{Launch, Result};
use hip_runtime_sys as hip;

mod gpu {
    hip_launch::bindings!("collatz");
}

const COUNT: u32 = 256;

fn main() -> Result<()> {
    let mut counts = [0u32; COUNT as usize];
    let (bytes, mut memory, mut stream) = (size_of_val(&counts), null_mut(), null_mut());
    // SAFETY: the memory has a number for each thread, and outlives the work on the stream.
    unsafe {
        check(hip::hipMalloc(&mut memory, bytes));
        check(hip::hipStreamCreate(&mut stream));
        gpu::collatz_steps(Launch::new(1, COUNT).stream(stream), memory.cast::<u32>())?;
        check(hip::hipStreamSynchronize(stream));
        check(hip::hipMemcpyDtoH(counts.as_mut_ptr().cast(), memory, bytes));
        check(hip::hipStreamDestroy(stream));
        check(hip::hipFree(memory));
    }

    assert_eq!(Vec::from(counts), Vec::from_iter((1..=COUNT).map(collatz_steps)));
    println!("27 reaches 1 in {} Collatz steps; all {COUNT} counts match the CPU", counts[26]);
    Ok(())
}

#[track_caller]
fn check(status: hip::hipError_t) {
    assert_eq!(status, hip::hipError_t::hipSuccess);
}

fn collatz_steps(n: u32) -> u32 {
    match n {
        1 => 0,
        _ => 1 + collatz_steps(if n % 2 == 1 { 3 * n + 1 } else { n / 2 }),
    }
}
