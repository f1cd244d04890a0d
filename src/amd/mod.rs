//! Builds for AMD GPUs, with clang and ROCm.

pub(crate) mod clang;
pub(crate) mod compile;
pub(crate) mod context;
pub(crate) mod cuda;
pub(crate) mod ir_store;
pub(crate) mod link;
pub(crate) mod precompiled;
pub(crate) mod toolchain;
