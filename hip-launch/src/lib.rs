#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod boolean;
mod buffer;
mod error;
mod gpu;
mod kernel;
mod launch;
mod macros;
mod module;
mod pointer;
mod runtime;
mod variable;

pub use boolean::Bool;
pub use buffer::{Buffer, Slice, SliceMut};
pub use bytemuck;
pub use error::{Error, ErrorKind, Result};
pub use launch::{Extent, Launch};
pub use module::Module;
pub use pointer::{Ptr, PtrMut};
pub use variable::{Constant, Variable};

/// For generated code only.
#[doc(hidden)]
pub mod internal {
    pub use crate::kernel::{Kernel, argument};
    pub use crate::variable::{Location, assert_any_bytes_are_valid};

    /// Gives embedded code the alignment that the runtime expects.
    #[repr(C, align(4096))]
    pub struct Aligned<T: ?Sized>(pub T);
}

/// Waits until the current device has finished all its work, and reports a kernel that failed.
pub fn synchronize() -> Result<()> {
    runtime::Runtime::get()?.synchronize()
}

/// Locks data that stays consistent even if a thread panicked while holding it.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
