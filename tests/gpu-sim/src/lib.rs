//! A stand-in for AMD's kernel driver and one GPU, beneath the real HIP runtime.
//!
//! ```text
//! LD_PRELOAD=libgpu_sim.so program
//! ```
//!
//! The real `libamdhip64` and `libhsa-runtime64` register, load and relocate the program's images,
//! and put packets in queues. From there:
//!
//! - `hooks` catches the calls with which they look for the driver.
//! - `driver` answers their requests for memory, events and queues.
//! - `queue` takes packets from the queues, as a GPU's command processor does.
//! - `launch` and `isa` interpret the kernels, the runtime's own copy and fill kernels included.
//!
//! A fault in a kernel, and anything that is not modelled, aborts the program with a message.

mod descriptor;
mod disassembler;
mod driver;
mod hooks;
mod image;
mod isa;
mod launch;
mod libraries;
mod memory;
mod queue;
mod target;

use std::sync::{Mutex, MutexGuard};

/// The error is the reason to abort the program.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn or_abort<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        // SAFETY: null asks for all streams to be flushed, which keeps what the program printed.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        eprintln!("gpu-sim: {error}");
        std::process::abort()
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic aborts the program")
}

/// Reads up to eight bytes as a little-endian number.
fn little_endian(bytes: &[u8]) -> u64 {
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(padded)
}
