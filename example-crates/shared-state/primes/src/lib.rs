// Rust links only the crates that code names.
use tally as _;

unsafe extern "C" {
    safe fn primes_tally(limit: u16) -> hip_runtime::Status;
}

/// Adds the primes below `limit` to the tally.
pub fn tally_below(limit: u16) -> hip_runtime::Result<()> {
    primes_tally(limit).check()
}
