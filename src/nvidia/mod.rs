//! Builds for NVIDIA GPUs, with nvcc and CUDA.

pub(crate) mod compile;
pub(crate) mod context;
mod describe;
pub(crate) mod flags;
pub(crate) mod link;
pub(crate) mod toolchain;
pub(crate) mod tools;
