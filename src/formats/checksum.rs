//! CRC-32C, which tells whether a stored file is still what was written.
//!
//! Build scripts are not optimised, so a hash written in Rust would take longer than the edit that
//! it guards. The processor's own instruction runs at the same speed in every profile.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const POLYNOMIAL: u32 = 0x82f6_3b78;
const BUFFER: u64 = 128 << 10;

pub(crate) fn of(bytes: &[u8]) -> u32 {
    !update(!0, bytes)
}

pub(crate) fn of_file(path: &Path) -> io::Result<u32> {
    let mut file = File::open(path)?;
    let mut buffer = vec![0; file.metadata()?.len().clamp(1, BUFFER) as usize];
    let mut state = !0;
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(!state),
            length => state = update(state, &buffer[..length]),
        }
    }
}

fn update(state: u32, bytes: &[u8]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("sse4.2") {
        let mut state = u64::from(state);
        // SAFETY: the processor has the instruction, and the loops read exactly `bytes`.
        unsafe {
            std::arch::asm!(
                "jmp 3f",
                "2: crc32 {state}, qword ptr [{next}]",
                "add {next}, 8",
                "3: sub {words}, 1",
                "jnc 2b",
                "jmp 5f",
                "4: crc32 {state:e}, byte ptr [{next}]",
                "inc {next}",
                "5: sub {rest}, 1",
                "jnc 4b",
                state = inout(reg) state,
                next = inout(reg) bytes.as_ptr() => _,
                words = inout(reg) bytes.len() / 8 => _,
                rest = inout(reg) bytes.len() % 8 => _,
                options(nostack, readonly),
            );
        }
        return state as u32;
    }
    bit_by_bit(state, bytes)
}

fn bit_by_bit(state: u32, bytes: &[u8]) -> u32 {
    let shift = |state: u32, _| (state >> 1) ^ (POLYNOMIAL * (state & 1));
    bytes.iter().fold(state, |state, &byte| (0..8).fold(state ^ u32::from(byte), shift))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_gives_the_standards_value() {
        assert_eq!(of(b"123456789"), 0xe306_9283);
        let bytes = Vec::from_iter(0..40);
        for length in 0..bytes.len() {
            assert_eq!(of(&bytes[..length]), !bit_by_bit(!0, &bytes[..length]));
        }
    }
}
