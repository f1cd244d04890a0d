//! Makes Rust bindings for a library's kernels, variables and host functions.
//!
//! We parse no C++. Extra passes of the same compiler, with the same flags, give debug information,
//! which says what every parameter and member is and where it lies. `describe` runs those passes,
//! `read` turns their output into the `model`, `compare` checks that the host and all architectures
//! agree, and `write` makes the Rust text.

mod compare;
mod describe;
mod generate;
mod model;
mod publish;
mod read;
mod write;

pub(crate) use describe::describe;
pub(crate) use generate::write;
pub(crate) use publish::without_compiler;
