//! Words the build's options as nvcc wants them.

pub(crate) mod arguments;
pub(crate) mod quoting;
pub(crate) mod user_flags;
