//! One kernel behind a safe Rust function.

use hip_runtime::{Buffer, Result, Status};

unsafe extern "C" {
    fn saxpy_launch(a: f32, x: *const f32, y: *mut f32, count: usize) -> Status;
}

/// Computes `a * x + y` on the GPU. Panics if the lengths differ.
pub fn saxpy(a: f32, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
    let count = x.len();
    assert_eq!(count, y.len(), "x and y must be equally long");
    let (x, y) = (Buffer::from_slice(x)?, Buffer::from_slice(y)?);
    // SAFETY: both buffers hold `count` values.
    unsafe { saxpy_launch(a, x.address(), y.address(), count) }.check()?;
    y.to_vec()
}
