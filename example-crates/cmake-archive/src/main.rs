//! Evaluates a polynomial with the CMake project in `polynomial/`.

use hip_runtime::{Buffer, Result, Status};

const COEFFICIENTS: [i32; 3] = [1, 1, 41];
const COUNT: i32 = 300;

unsafe extern "C" {
    fn polynomial_evaluate(
        coefficients: *const i32,
        terms: i32,
        points: *mut i32,
        count: i32,
    ) -> Status;
}

fn main() -> Result<()> {
    let coefficients = Buffer::from_slice(&COEFFICIENTS)?;
    let points = Buffer::from_slice(&Vec::from_iter(0..COUNT))?;
    let terms = COEFFICIENTS.len() as i32;
    // SAFETY: the buffers hold `terms` and `COUNT` values.
    unsafe { polynomial_evaluate(coefficients.address(), terms, points.address(), COUNT) }
        .check()?;
    let gpu = points.to_vec()?;

    assert_eq!(gpu, Vec::from_iter((0..COUNT).map(|x| x * x + x + 41)));
    println!("x^2 + x + 41 begins {:?}; all {COUNT} values match the CPU", &gpu[..4]);
    Ok(())
}
