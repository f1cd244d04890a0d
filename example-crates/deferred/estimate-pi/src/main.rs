//! Throws darts at a square, and counts those that land in a quarter circle.

use hip_runtime::{Buffer, Result, Status};

const DARTS: u32 = 50_000;

unsafe extern "C" {
    fn darts_throw(count: u32, hits: *mut u32) -> Status;
}

fn main() -> Result<()> {
    let counter = Buffer::from_slice(&[0])?;
    // SAFETY: the kernel writes to one counter.
    unsafe { darts_throw(DARTS, counter.address()) }.check()?;
    let hits = counter.to_vec()?[0];

    let is_hit = |bits: &u32| (bits >> 17).pow(2) + (bits & 0x7fff).pow(2) < 1 << 30;
    assert_eq!(hits as usize, (0..DARTS).map(random::random_at).filter(is_hit).count());
    let pi = 4.0 * f64::from(hits) / f64::from(DARTS);
    println!("{hits} of {DARTS} darts hit, as on the CPU, so pi is about {pi:.2}");
    Ok(())
}
