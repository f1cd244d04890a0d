//! One source for both vendors: CUDA sources on AMD GPUs, and HIP sources under nvcc.

#![allow(clippy::disallowed_methods, reason = "tests read variables and start processes")]

mod crates;
mod names;
mod refusals;
#[path = "../support/mod.rs"]
mod support;
mod values;

use std::path::{Path, PathBuf};

use hip_build::HipBuild;
use support::{ARCH, PROJECT, Scratch};

/// An AMD GPU whose waves have 32 lanes. Those of [`ARCH`] have 64.
const NARROW_ARCH: &str = "gfx1030";

fn file(name: &str) -> PathBuf {
    Path::new(PROJECT).join("tests/portable").join(name)
}

/// A builder of CUDA sources for [`ARCH`].
fn cuda(scratch: &Scratch) -> HipBuild {
    let mut build = scratch.bare_builder();
    build.cuda(true).arch(ARCH);
    build
}
