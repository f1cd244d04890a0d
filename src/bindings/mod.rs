//! Makes Rust bindings for a library's kernels, variables and host functions.
//!
//! We parse no C++. Extra passes of the same compiler, with the same flags, give debug information,
//! which says what every parameter and member is and where it lies. `describe` chooses those passes
//! and `examine` runs them, with `probe`'s questions where they leave something open. `read` turns
//! their output into the `model`, `compare` checks that the host and all architectures agree,
//! `merge` makes one view of them, and `write` makes the Rust text.

mod compare;
mod describe;
mod examine;
#[cfg(feature = "cli")]
pub(crate) mod fuzzing;
mod generate;
mod merge;
mod model;
mod named;
mod probe;
mod publish;
mod question;
mod read;
mod twins;
mod user_files;
mod write;

pub(crate) use describe::{Described, describe};
pub(crate) use generate::write;
pub(crate) use publish::without_compiler;
