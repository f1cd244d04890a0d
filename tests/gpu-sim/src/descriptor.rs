//! The 64 bytes that tell the hardware how to start a kernel. LLVM's guide to its AMDGPU back end
//! describes them under "Kernel Descriptor".

use std::ops::Range;

use crate::memory::Memory;
use crate::{Result, little_endian};

const SIZE: usize = 64;
const ENTRY_OFFSET: Range<usize> = 16..24;
const COMPUTE_PGM_RSRC2: Range<usize> = 52..56;
const KERNEL_CODE_PROPERTIES: Range<usize> = 56..58;
const WAVES_OF_32: u64 = 1 << 10;
const KERNARG_PRELOAD: Range<usize> = 58..60;
/// A kernel that wants arguments in registers starts with this much code for older firmware.
const PRELOAD_PROLOGUE: u64 = 256;

pub struct Descriptor {
    pub entry: u64,
    /// How many lanes each wave has.
    pub lanes: usize,
    /// For each of the optional first scalar registers, in order, a bit that asks for it.
    pub wanted_user_registers: u64,
    /// The bytes of the arguments that go in the registers after those.
    pub preloaded_arguments: Range<usize>,
    /// How many registers those two kinds take, with padding.
    pub user_register_count: usize,
    pub wants_block_index: [bool; 3],
    pub wants_block_info: bool,
    pub wants_stack_offset: bool,
}

impl Descriptor {
    pub fn read(address: u64, memory: &mut Memory) -> Result<Descriptor> {
        let bytes = memory.read(address, SIZE)?;
        let field = |range: Range<usize>| little_endian(&bytes[range]);
        let resources = field(COMPUTE_PGM_RSRC2);
        let wants = |bit: u32| resources >> bit & 1 == 1;
        let preload = field(KERNARG_PRELOAD) as usize;
        let (first_word, words) = (preload >> 7, preload & 0x7f);
        let skipped = if words > 0 { PRELOAD_PROLOGUE } else { 0 };
        Ok(Descriptor {
            entry: address.wrapping_add(field(ENTRY_OFFSET)) + skipped,
            lanes: if field(KERNEL_CODE_PROPERTIES) & WAVES_OF_32 == 0 { 64 } else { 32 },
            wanted_user_registers: field(KERNEL_CODE_PROPERTIES),
            preloaded_arguments: 4 * first_word..4 * (first_word + words),
            user_register_count: resources as usize >> 1 & 0x1f,
            wants_block_index: [7, 8, 9].map(wants),
            wants_block_info: wants(10),
            wants_stack_offset: wants(0),
        })
    }
}
