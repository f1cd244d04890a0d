//! Throws darts at a square, and counts those that land in a quarter circle.

use hip_launch::{Buffer, Launch, Result};

mod gpu {
    hip_launch::bindings!("darts");
}

const DARTS: u32 = 50_000;

fn main() -> Result<()> {
    let mut counter = Buffer::zeroed(1)?;
    // SAFETY: the kernel writes to one counter.
    unsafe { gpu::throw_darts(Launch::over(DARTS), DARTS, &mut counter)? };
    let hits = counter.to_vec()?[0];

    let is_hit = |bits: &u32| (bits >> 17).pow(2) + (bits & 0x7fff).pow(2) < 1 << 30;
    assert_eq!(hits as usize, (0..DARTS).map(random::random_at).filter(is_hit).count());
    let pi = 4.0 * f64::from(hits) / f64::from(DARTS);
    println!("{hits} of {DARTS} darts hit, as on the CPU, so pi is about {pi:.2}");
    Ok(())
}
