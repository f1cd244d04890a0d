use hip_launch::{Launch, Result};
// Rust links only the crates that code names.
use tally as _;

mod gpu {
    hip_launch::bindings!("primes");
}

/// Adds the primes below `limit` to the tally.
pub fn tally_below(limit: u16) -> Result<()> {
    // SAFETY: the kernel writes only to the tally.
    unsafe { gpu::tally_primes(Launch::over(limit), limit.into()) }
}
