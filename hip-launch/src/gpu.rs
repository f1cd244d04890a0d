//! Whether the current GPU is one that the code was built for.

use std::ffi::CStr;

use crate::error::{Cause, Result};
use crate::runtime::Runtime;

/// The layout of `hipDeviceProp_t` in HIP 5. Later versions keep it for the function of the old
/// name, and give their new layout to `hipGetDevicePropertiesR0600`.
#[repr(C, align(8))]
struct Properties {
    before: [u8; 396],
    gcn_arch_name: [u8; 256],
    after: [u8; 140],
}

/// HIP 6.0, as `hipRuntimeGetVersion` writes it.
const HIP_6: i32 = 60_000_000;

/// Fails if none of the target ids in `built`, which commas separate, suits the current GPU.
pub(crate) fn check(runtime: &Runtime, built: &'static str) -> Result<()> {
    let mut properties = Properties { before: [0; 396], gcn_arch_name: [0; 256], after: [0; 140] };
    let mut version = 0;
    // SAFETY: both write only through their pointer, which is to a value of the right size.
    unsafe {
        runtime.hipGetDeviceProperties((&raw mut properties).cast(), runtime.device()?)?;
        runtime.hipRuntimeGetVersion(&mut version)?;
    }
    let gpu = CStr::from_bytes_until_nul(&properties.gcn_arch_name).unwrap_or_default();
    let gpu = gpu.to_string_lossy().into_owned();
    if built.split(',').any(|target| suits(target.trim(), &gpu, version >= HIP_6)) {
        return Ok(());
    }
    Err(Cause::NoCodeForGpu { gpu, built }.into())
}

/// A target id is a processor and the features that it insists on: `gfx90a:xnack-`.
fn suits(target: &str, gpu: &str, knows_generic: bool) -> bool {
    let (mut wanted, mut present) = (target.split(':'), gpu.split(':'));
    let (processor, actual) = (wanted.next().unwrap_or(target), present.next().unwrap_or(gpu));
    let processor_suits = match processor.strip_suffix("-generic") {
        // The runtime has the last word on a family's members, and refuses without aborting.
        Some(family) => knows_generic && actual.starts_with(family.split('-').next().unwrap_or("")),
        None => processor == actual,
    };
    processor_suits && wanted.all(|feature| present.clone().any(|own| own == feature))
}

#[cfg(test)]
mod tests {
    use super::suits;

    #[test]
    fn a_target_suits_a_gpu_that_has_its_processor_and_features() {
        let gpu = "gfx90a:sramecc+:xnack-";
        assert!(suits("gfx90a", gpu, false) && suits("gfx90a:xnack-", gpu, false));
        assert!(!suits("gfx90a:xnack+", gpu, true) && !suits("gfx908", gpu, true));
        assert!(suits("gfx10-3-generic", "gfx1031", true));
        assert!(!suits("gfx10-3-generic", "gfx1031", false) && !suits("gfx11-generic", gpu, true));
    }
}
