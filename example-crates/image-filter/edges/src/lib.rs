//! Edge detection on the GPU.

use color::Rgb;
use hip_runtime::{Buffer, Result, Status};

unsafe extern "C" {
    fn edges_sobel(pixels: *const Rgb, edges: *mut u8, width: i32, height: i32) -> Status;
}

/// How sharply the brightness changes at each pixel, for rows of `width` pixels. The border is 0.
pub fn sobel(pixels: &[Rgb], width: u16) -> Result<Vec<u8>> {
    let count = i32::try_from(pixels.len()).expect("the kernel indexes pixels with an int");
    let width = i32::from(width);
    let (input, edges) = (Buffer::from_slice(pixels)?, Buffer::from_slice(&vec![0; pixels.len()])?);
    // SAFETY: both buffers hold at least that many rows.
    unsafe { edges_sobel(input.address(), edges.address(), width, count / width) }.check()?;
    edges.to_vec()
}
