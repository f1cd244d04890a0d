//! A stand-in for `libamdhip64` that interprets a program's gfx90a machine code.
//!
//! ```text
//! LD_PRELOAD=libgpu_sim.so GPU_SIM_LLVM_BIN=/usr/lib/llvm-15/bin program
//! ```
//!
//! What the real runtime reports with an error code is reported with that code. Anything else that
//! goes wrong, or that is not modelled, aborts the program with a message.

mod api;
mod bundle;
mod image;
mod isa;
mod kernel;
mod launch;
mod llvm;
mod memory;
mod runtime;
mod status;

/// The error is the reason to abort the program.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Reads up to eight bytes as a little-endian number.
fn little_endian(bytes: &[u8]) -> u64 {
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(padded)
}

/// Views the program's memory.
///
/// # Safety
///
/// The range must stay readable for as long as the slice is used.
unsafe fn host_bytes<'a>(address: u64, size: u64) -> &'a [u8] {
    unsafe { std::slice::from_raw_parts(address as *const u8, size as usize) }
}
