//! Turns sources into host objects and device code.
//!
//! clang reads a HIP source several times: once for the host, and once for each GPU target. We run
//! each of these *passes* as a command of its own, so that they run in parallel and are cached apart.

pub(crate) mod compiler;
pub(crate) mod debug_ir;
mod device_libs;
mod host;
mod pass;
mod temporaries;
mod unity_statics;
