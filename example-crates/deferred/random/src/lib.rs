//! Random numbers for kernels. A dependent must call `HipBuild::compile` to link the device code.

/// The same number as the device function `random_at` gives.
pub fn random_at(position: u32) -> u32 {
    let bits = (0..3).fold(position, |bits, _| (bits ^ bits >> 15).wrapping_mul(0x9e37_79b1));
    bits ^ bits >> 16
}
