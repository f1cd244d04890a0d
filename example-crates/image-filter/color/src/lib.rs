//! Colour on the GPU. Dependents' kernels can include `color.h` and call its functions.

use hip_runtime::{Buffer, Result, Status};

pub type Rgb = [u8; 3];

unsafe extern "C" {
    fn color_grayscale(pixels: *const Rgb, gray: *mut u8, count: usize) -> Status;
}

/// Each pixel's brightness.
pub fn grayscale(pixels: &[Rgb]) -> Result<Vec<u8>> {
    let (input, gray) = (Buffer::from_slice(pixels)?, Buffer::from_slice(&vec![0; pixels.len()])?);
    // SAFETY: both buffers hold a value for each pixel.
    unsafe { color_grayscale(input.address(), gray.address(), pixels.len()) }.check()?;
    gray.to_vec()
}
