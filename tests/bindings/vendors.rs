//! Lets one test serve both compilers.

use std::ops::Range;

use hip_build::HipBuild;

use crate::support::{OTHER_ARCH, Scratch};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    Amd,
    Nvidia,
}

pub const VENDORS: [Vendor; 2] = [Vendor::Amd, Vendor::Nvidia];

impl Vendor {
    pub fn builder(self, scratch: &Scratch) -> HipBuild {
        match self {
            Self::Amd => scratch.builder(),
            Self::Nvidia => scratch.bare_builder().arch("sm_90").clone(),
        }
    }

    /// A builder for one source with this code.
    pub fn source(self, scratch: &Scratch, code: &str) -> HipBuild {
        self.builder(scratch).source(scratch.hip("gpu.hip", code)).clone()
    }

    /// Adds a second architecture, and gives a condition that holds only there.
    pub fn add_arch(self, build: &mut HipBuild) -> &'static str {
        let (arch, condition) = match self {
            Self::Amd => (OTHER_ARCH, "defined(__gfx908__)"),
            Self::Nvidia => ("sm_80", "__CUDA_ARCH__ == 800"),
        };
        build.arch(arch);
        condition
    }
}

/// `BINDINGS_SEEDS=0..100 cargo test --test bindings random -- --nocapture` runs more than `usual`.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("BINDINGS_SEEDS") else { return usual };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(parse).expect("BINDINGS_SEEDS is a range such as 0..100")
}
