//! How device code is divided into slices and images: an edit compiles few kernels, and what is
//! large exists once.

mod host_code;
mod kernels;
mod sharing;
#[path = "../standalone/mod.rs"]
mod standalone;
#[path = "../support/mod.rs"]
mod support;

/// Statements that mix the bits of `unsigned x`. They give enough IR to count as large, and the
/// optimiser cannot fold them while it does not know `x`.
const MIX: &str = "
    #define MIX1 x = (x ^ x >> 7) * 31 + 1;
    #define MIX8 MIX1 MIX1 MIX1 MIX1 MIX1 MIX1 MIX1 MIX1
    #define MIX64 MIX8 MIX8 MIX8 MIX8 MIX8 MIX8 MIX8 MIX8
    #define MIX MIX64 MIX64 MIX64 MIX64 MIX64 MIX64
";

/// What `MIX` makes of `x`.
fn mixed(x: u32) -> i32 {
    (0..6 * 64).fold(x, |x, _| (x ^ x >> 7).wrapping_mul(31).wrapping_add(1)) as i32
}
