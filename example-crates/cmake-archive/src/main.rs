//! Evaluates a polynomial with the CMake project in `polynomial/`.
//!
//! Bindings need the sources, and this program has only an archive. So it shows the hand-written
//! way: a launcher in C++, and a declaration here that nothing checks.

use hip_launch::{Buffer, Result};

const COEFFICIENTS: [i32; 3] = [1, 1, 41];
const COUNT: i32 = 300;

unsafe extern "C" {
    fn polynomial_evaluate(
        coefficients: *const i32,
        terms: i32,
        points: *mut i32,
        count: i32,
    ) -> i32;
}

fn main() -> Result<()> {
    let coefficients = Buffer::from_slice(&COEFFICIENTS)?;
    let mut points = Buffer::from_slice(&Vec::from_iter(0..COUNT))?;
    let terms = COEFFICIENTS.len() as i32;
    // SAFETY: the buffers hold `terms` and `COUNT` values.
    let status =
        unsafe { polynomial_evaluate(coefficients.as_ptr(), terms, points.as_mut_ptr(), COUNT) };
    assert_eq!(status, 0, "the launch failed");
    let gpu = points.to_vec()?;

    assert_eq!(gpu, Vec::from_iter((0..COUNT).map(|x| x * x + x + 41)));
    println!("x^2 + x + 41 begins {:?}; all {COUNT} values match the CPU", &gpu[..4]);
    Ok(())
}
