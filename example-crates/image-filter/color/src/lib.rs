//! Colour on the GPU. Dependents' kernels can include `color.h` and call its functions.

use hip_launch::{Buffer, Launch, Result};

mod gpu {
    hip_launch::bindings!("color");
}

pub use gpu::Rgb;

/// Each pixel's brightness.
pub fn grayscale(pixels: &[Rgb]) -> Result<Vec<u8>> {
    let count = pixels.len();
    let (input, mut gray) = (Buffer::from_slice(pixels)?, Buffer::zeroed(count)?);
    // SAFETY: both buffers hold `count` values.
    unsafe { gpu::grayscale(Launch::over(count), &input, &mut gray, count)? };
    gray.to_vec()
}
