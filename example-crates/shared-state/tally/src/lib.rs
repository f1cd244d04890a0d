//! A histogram in device memory, which dependents' kernels fill through `tally.h`.

mod gpu {
    hip_launch::bindings!("tally");
}

/// How many of the numbers tallied so far end in each digit.
pub fn last_digits() -> hip_launch::Result<[u32; 10]> {
    gpu::last_digits.read()
}
