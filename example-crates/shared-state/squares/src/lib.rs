use hip_launch::{Launch, Result};
// Rust links only the crates that code names.
use tally as _;

mod gpu {
    hip_launch::bindings!("squares");
}

/// Adds the squares below `limit` to the tally.
pub fn tally_below(limit: u16) -> Result<()> {
    // SAFETY: the kernel writes only to the tally.
    unsafe { gpu::tally_squares(Launch::new(1, 256), limit.into()) }
}
