//! One kernel behind a safe Rust function.

use hip_launch::{Buffer, Launch, Result};

mod gpu {
    hip_launch::bindings!("saxpy");
}

/// Computes `a * x + y` on the GPU. Panics if the lengths differ.
pub fn saxpy(a: f32, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
    let count = x.len();
    assert_eq!(count, y.len(), "x and y must be equally long");
    let (x, mut y) = (Buffer::from_slice(x)?, Buffer::from_slice(y)?);
    // SAFETY: both buffers hold `count` values.
    unsafe { gpu::saxpy(Launch::over(count), a, &x, &mut y, count)? };
    y.to_vec()
}
