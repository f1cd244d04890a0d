//! Turns sources into host objects and device code.
//!
//! clang reads a HIP source several times: once for the host, and once for each GPU target. We run
//! each of these *passes* as a command of its own, so that they run in parallel and are cached apart.

mod clang;
mod code;
mod compiler;
mod database;
mod device_libs;
mod driver;
mod flags;
mod headers;
mod host;
mod pass;
mod prebuilt;
mod precompiled;
mod prelude;
mod sources;
mod summaries;
mod unity;
mod unity_statics;

pub(crate) use code::{DeviceCode, HostCode, OrdinaryCode};
pub(crate) use compiler::Compiler;
pub(crate) use driver::LinkFlags;
pub(crate) use flags::{definition, include_dirs};
pub(crate) use summaries::Summaries;
