//! A histogram in device memory, which dependents' kernels fill through `tally.h`.

use hip_runtime::{Result, Status};

unsafe extern "C" {
    safe fn tally_read(counts: &mut [u32; 10]) -> Status;
}

/// How many of the numbers tallied so far end in each digit.
pub fn last_digits() -> Result<[u32; 10]> {
    let mut counts = [0; 10];
    tally_read(&mut counts).check()?;
    Ok(counts)
}
