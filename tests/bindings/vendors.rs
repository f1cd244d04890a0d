//! Lets one test serve both compilers.

use std::ops::Range;

use hip_build::HipBuild;

use crate::support::Scratch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    Amd,
}

pub const VENDORS: [Vendor; 1] = [Vendor::Amd];

impl Vendor {
    /// A builder for one source with this code.
    pub fn source(self, scratch: &Scratch, code: &str) -> HipBuild {
        let mut build = scratch.builder();
        build.source(scratch.hip("gpu.hip", code));
        build
    }

    /// Adds a second architecture, and gives a condition that holds only there.
    pub fn add_arch(self, build: &mut HipBuild) -> &'static str {
        build.arch(crate::support::OTHER_ARCH);
        "defined(__gfx908__)"
    }
}

/// `BINDINGS_SEEDS=0..100 cargo test --test bindings random -- --nocapture` runs more than `usual`.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("BINDINGS_SEEDS") else { return usual };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(parse).expect("BINDINGS_SEEDS is a range such as 0..100")
}
