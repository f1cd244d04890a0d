//! Turns sources into host objects and device code.
//!
//! One call of nvcc gives a source's host object with its code for every target. We take that code
//! out, and have the object refer to an image of ours.

pub(crate) mod calls;
pub(crate) mod compiler;
pub(crate) mod device_libs;
pub(crate) mod object;
mod one_file;
pub(crate) mod run;
