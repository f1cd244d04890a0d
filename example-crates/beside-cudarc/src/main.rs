//! Launches a kernel with memory and a stream that `cudarc` made. It needs an NVIDIA GPU.

use std::error::Error;

use cudarc::driver::{CudaContext, DevicePtrMut};
use hip_launch::{Buffer, Launch};

mod gpu {
    hip_launch::bindings!("squares");
}

const COUNT: u32 = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let numbers = Vec::from_iter(0..COUNT);
    let stream = CudaContext::new(0)?.new_stream()?;
    let launch = Launch::new(1, COUNT).stream(stream.cu_stream());

    let (mut theirs, mut ours) = (stream.clone_htod(&numbers)?, Buffer::from_slice(&numbers)?);
    // When the guard is dropped, cudarc notes that the stream has written its memory.
    let (address, guard) = theirs.device_ptr_mut(&stream);
    // SAFETY: each allocation has a number for each thread, and outlives the work on the stream.
    unsafe {
        gpu::square(launch, address as *mut u32)?;
        gpu::square(launch, &mut ours)?;
    }
    drop(guard);

    let squares = Vec::from_iter(numbers.iter().map(|n| n * n));
    assert_eq!(stream.clone_dtoh(&theirs)?, squares);
    assert_eq!(ours.to_vec()?, squares);
    println!("{COUNT} squares match the CPU, in cudarc's memory and in ours");
    Ok(())
}
