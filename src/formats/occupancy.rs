//! Works out a kernel's *occupancy*, which no code object records.
//!
//! A GPU runs threads in *wavefronts* of 32 or 64, and each of its SIMD units holds as many
//! wavefronts as its registers and shared memory allow. It hides the wait for memory by switching
//! between them, so more is usually faster.

/// What a kernel needs.
pub(crate) struct Needs {
    /// Vector registers for each thread, with the accumulation registers that share their file.
    pub vgprs: u64,
    /// Scalar registers, of which a wavefront has one set for all its threads.
    pub sgprs: u64,
    /// `__shared__` memory for each block of threads.
    pub shared_bytes: u64,
    /// The number of threads in a wavefront.
    pub wavefront: u64,
    /// The largest block that it may be launched with.
    pub block: u64,
}

/// What one family of processors has.
struct Limits {
    /// The most that a SIMD unit holds, however little they need.
    wavefronts: u64,
    /// Vector registers for each lane, in wavefronts of 64. Wavefronts of 32 have twice as many.
    vgprs: u64,
    /// Vector registers are given out in multiples of this, or of twice this in wavefronts of 32.
    vgpr_step: u64,
    /// Shared memory for each group of [`SIMD_UNITS`].
    shared_kib: u64,
    /// Whether scalar registers can run out. Newer processors give every wavefront a full set.
    sgprs_are_scarce: bool,
}

const SIMD_UNITS: u64 = 4;

/// The most scalar registers with which 10, 9 and 8 wavefronts fit. With more, 7 do.
const SGPR_STEPS: [u64; 3] = [80, 88, 100];

// AMD's names for its generations of GPUs.
const GCN: Limits =
    Limits { wavefronts: 10, vgprs: 256, vgpr_step: 4, shared_kib: 64, sgprs_are_scarce: true };
const CDNA2: Limits = Limits { wavefronts: 8, vgprs: 512, vgpr_step: 8, ..GCN };
const RDNA1: Limits =
    Limits { wavefronts: 20, vgprs: 512, vgpr_step: 4, shared_kib: 128, sgprs_are_scarce: false };
const RDNA2: Limits = Limits { wavefronts: 16, vgpr_step: 8, ..RDNA1 };

fn limits(processor: &str) -> Option<Limits> {
    let begins = |starts: &[&str]| starts.iter().any(|start| processor.starts_with(start));
    Some(match processor {
        "gfx950" => Limits { shared_kib: 160, ..CDNA2 },
        _ if begins(&["gfx90a", "gfx94", "gfx9-4-"]) => CDNA2,
        _ if begins(&["gfx8", "gfx90", "gfx9-generic"]) => GCN,
        _ if begins(&["gfx101", "gfx10-1-"]) => RDNA1,
        _ if begins(&["gfx1100", "gfx1101", "gfx1151", "gfx120", "gfx12-generic"]) => {
            Limits { vgprs: 768, vgpr_step: 12, ..RDNA2 }
        }
        _ if begins(&["gfx103", "gfx10-3-", "gfx110", "gfx115", "gfx11-generic"]) => RDNA2,
        _ => return None,
    })
}

/// `None` for a processor that we do not know.
pub(crate) fn wavefronts_per_simd(processor: &str, needs: &Needs) -> Option<u64> {
    let limits = limits(processor)?;
    let scale = if needs.wavefront == 32 { 2 } else { 1 };
    let vgprs = needs.vgprs.max(1).checked_next_multiple_of(limits.vgpr_step * scale)?;
    let mut most = limits.wavefronts.min(limits.vgprs * scale / vgprs);
    if limits.sgprs_are_scarce {
        let exceeded = SGPR_STEPS.iter().filter(|&&step| needs.sgprs > step).count();
        most = most.min(GCN.wavefronts - exceeded as u64);
    }
    if let Some(blocks) = (limits.shared_kib * 1024).checked_div(needs.shared_bytes) {
        let per_block = needs.block.div_ceil(needs.wavefront.max(1));
        most = most.min(blocks.saturating_mul(per_block).div_ceil(SIMD_UNITS));
    }
    Some(most.max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcest_resource_decides() {
        let small = Needs { vgprs: 8, sgprs: 16, shared_bytes: 0, wavefront: 64, block: 256 };
        assert_eq!(wavefronts_per_simd("gfx906", &small), Some(10));
        assert_eq!(wavefronts_per_simd("gfx906", &Needs { sgprs: 90, ..small }), Some(8));
        assert_eq!(wavefronts_per_simd("gfx942", &Needs { vgprs: 129, ..small }), Some(3));
        assert_eq!(wavefronts_per_simd("gfx90a", &Needs { shared_bytes: 32768, ..small }), Some(2));
        assert_eq!(
            wavefronts_per_simd("gfx1100", &Needs { vgprs: 97, wavefront: 32, ..small }),
            Some(12)
        );
        assert_eq!(wavefronts_per_simd("gfx1250", &small), None);
    }
}
