//! What both compiling and linking need beside nvcc itself.

pub(crate) mod fatbinary;
pub(crate) mod nvlink;
pub(crate) mod ptx;
