//! Edge detection on the GPU.

use color::Rgb;
use hip_launch::{Buffer, Launch, Result};

mod gpu {
    hip_launch::bindings!("edges");
}

/// How sharply the brightness changes at each pixel, for rows of `width` pixels. The border is 0.
pub fn sobel(pixels: &[Rgb], width: u16) -> Result<Vec<u8>> {
    let count = i32::try_from(pixels.len()).expect("the kernel indexes pixels with an int");
    let (width, height) = (i32::from(width), count / i32::from(width));
    let (input, mut edges) = (Buffer::from_slice(pixels)?, Buffer::zeroed(pixels.len())?);
    let launch = Launch::new((width / 16 + 1, height / 16 + 1), (16, 16));
    // SAFETY: both buffers hold at least `height` rows.
    unsafe { gpu::sobel(launch, &input, &mut edges, width, height)? };
    edges.to_vec()
}
