//! What a GPU is, and whether some code can run on it.

use super::built::{Built, Vendor};
use crate::error::{Error, ErrorKind, Result};

/// What the runtime says of a GPU.
pub(crate) struct Gpu {
    pub name: String,
    pub arch: Arch,
    pub warp_size: u32,
    pub memory: usize,
    pub max_grid: [u32; 3],
    pub max_block: [u32; 3],
    pub max_shared_bytes: usize,
}

pub(crate) struct Arch {
    pub vendor: Vendor,
    /// As a target is written: `gfx90a:sramecc+:xnack-`, `sm_90`.
    pub id: String,
    /// Whether the runtime can load code for a family, such as `gfx11-generic`.
    pub knows_generic: bool,
}

impl Arch {
    pub fn check(&self, built: &Built) -> Result<()> {
        let suits = |target| match self.vendor {
            Vendor::Amd => suits_amd(target, &self.id, self.knows_generic),
            Vendor::Nvidia => may_suit_nvidia(target, &self.id) == Some(true),
        };
        if built.targets(self.vendor).any(suits) { Ok(()) } else { Err(self.no_code(built)) }
    }

    pub fn no_code(&self, built: &Built) -> Error {
        let (gpu, processor) = (&self.id, self.id.split(':').next().unwrap_or_default());
        let archs = if built.archs.is_empty() { "none" } else { built.archs };
        let message = format!(
            "no code for this GPU, which is {gpu}: the program was built for {archs}; \
             build it with HIP_BUILD_ARCH={processor}"
        );
        Error::new(ErrorKind::NoCodeForGpu, message)
    }
}

/// A target id is a processor and the features that it insists on: `gfx90a:xnack-`.
fn suits_amd(target: &str, gpu: &str, knows_generic: bool) -> bool {
    let (mut wanted, mut present) = (target.split(':'), gpu.split(':'));
    let (processor, actual) = (wanted.next().unwrap_or(target), present.next().unwrap_or(gpu));
    let processor_suits = match processor.strip_suffix("-generic") {
        Some(family) => knows_generic && is_in_family(actual, family),
        None => processor == actual,
    };
    processor_suits && wanted.all(|feature| present.clone().any(|own| own == feature))
}

/// The families of LLVM's guide to the AMDGPU back end. `gfx10-3` has `gfx1030` to `gfx1036`.
fn is_in_family(processor: &str, family: &str) -> bool {
    match family {
        "gfx9" => ["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"].contains(&processor),
        "gfx9-4" => processor.starts_with("gfx94") || processor.starts_with("gfx95"),
        "gfx12" => processor.starts_with("gfx120"),
        _ => processor.starts_with(&family.replace('-', "")),
    }
}

/// The driver has the last word on a later GPU, which it serves if the code has PTX.
fn may_suit_nvidia(target: &str, gpu: &str) -> Option<bool> {
    let number = |id: &str| id.split_once('_')?.1.trim_end_matches(['a', 'f']).parse::<u32>().ok();
    let (wanted, actual) = (number(target)?, number(gpu)?);
    Some(match target.chars().last()? {
        'a' => actual == wanted,
        'f' => actual >= wanted && actual / 10 == wanted / 10,
        _ => actual >= wanted,
    })
}

#[cfg(test)]
mod tests {
    use super::{may_suit_nvidia, suits_amd as suits};

    #[test]
    fn a_target_suits_a_gpu_that_has_its_processor_and_features() {
        let gpu = "gfx90a:sramecc+:xnack-";
        assert!(suits("gfx90a", gpu, false) && suits("gfx90a:xnack-", gpu, false));
        assert!(!suits("gfx90a:xnack+", gpu, true) && !suits("gfx908", gpu, true));
        assert!(suits("gfx10-3-generic", "gfx1031", true));
        assert!(!suits("gfx10-3-generic", "gfx1031", false) && !suits("gfx11-generic", gpu, true));
        assert!(!suits("gfx9-generic", gpu, true) && !suits("gfx10-1-generic", "gfx1031", true));
    }

    #[test]
    fn a_suffix_narrows_the_nvidia_gpus_that_a_target_suits() {
        let suited = |target| {
            ["sm_89", "sm_100", "sm_103", "sm_120"].map(|gpu| may_suit_nvidia(target, gpu).unwrap())
        };
        assert_eq!(suited("compute_100"), [false, true, true, true]);
        assert_eq!(suited("sm_100f"), [false, true, true, false]);
        assert_eq!(suited("sm_100a"), [false, true, false, false]);
    }
}
