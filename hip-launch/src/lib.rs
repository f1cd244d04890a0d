#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod argument;
mod boolean;
mod buffer;
mod copy;
mod device;
mod error;
mod event;
mod fields;
mod kernel;
mod launch;
#[allow(missing_docs, reason = "all that it exports is hidden")]
mod library;
mod macros;
mod memory;
#[cfg(doctest)]
mod misuse;
mod module;
mod order;
mod pinned;
mod pointer;
mod queue;
mod runtime;
mod slice;
mod stream;
mod sync;
mod variable;

pub use argument::{Argument, Arguments, ByValue};
pub use boolean::Bool;
pub use buffer::Buffer;
pub use bytemuck;
pub use copy::{Destination, Source};
pub use device::Device;
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use kernel::Kernel;
pub use launch::{Extent, Launch};
pub use memory::Region;
pub use module::Module;
pub use pinned::Pinned;
pub use pointer::{Ptr, PtrMut, PtrMutOrNone};
pub use runtime::Vendor;
pub use slice::{InPlace, Slice, SliceMut};
pub use stream::Stream;
pub use variable::{Constant, Variable};

/// For generated code only. Anyone can make these values, but only `unsafe` functions trust them.
#[doc(hidden)]
pub mod internal {
    pub use crate::argument::{Kind, Passing, Shape, by_value};
    pub use crate::fields::{PointerTo, StandsFor, assert_any_bytes_are_valid, assert_stands_for};
    pub use crate::library::{Aligned, Code, KernelCode, Library, ModuleCode, Place, VariableCode};
    pub use crate::pointer::Passed;
    pub use crate::runtime::{Built, Cudart, Statuses};
}

/// Waits until the current device has finished all its work, and reports a kernel that failed.
pub fn synchronize() -> Result<()> {
    Device::current()?.synchronize()
}

impl Error {
    /// `Ok` for zero, and otherwise the error that a host function's `hipError_t` or `cudaError_t`
    /// stands for. The status may be an integer or the generated enum.
    ///
    /// ```ignore
    /// Error::from_status(unsafe { gpu::sort(keys.as_mut_ptr(), n, stream.as_raw()) })?;
    /// ```
    pub fn from_status(status: impl Into<i128>) -> Result<()> {
        match status.into() {
            0 => Ok(()),
            code => runtime::Runtime::get()?.check_status(code.try_into().unwrap_or(i32::MAX)),
        }
    }
}
