//! Picks the simulated GPU's code object out of a fat binary.

use std::str;

use crate::status::Status;
use crate::{Result, host_bytes, little_endian, llvm};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// The real runtime reads no more than this to find the entries.
const TABLE_LIMIT: u64 = 4096;

/// The simulated GPU's target id, such as `gfx90a` or `gfx90a:xnack-`.
pub fn target() -> String {
    std::env::var("GPU_SIM_ARCH").unwrap_or_else(|_| "gfx90a".into())
}

pub fn processor(target: &str) -> &str {
    target.split(':').next().unwrap_or(target)
}

/// Copies the code object out of the bundle, compressed bundle or bare code object at `start`.
///
/// # Safety
///
/// The sizes in the header must be true: HIP's interface gives no length to check them against.
pub unsafe fn code_object(start: u64) -> Result<Vec<u8>> {
    let bytes = |offset, size| unsafe { host_bytes(start + offset, size) };
    let number = |offset, size| little_endian(bytes(offset, size));
    match bytes(0, 4) {
        // The section headers end the file.
        b"\x7fELF" => Ok(bytes(0, number(40, 8) + number(58, 2) * number(60, 2)).to_vec()),
        b"CCOB" => match number(4, 2) {
            2 => decompress(bytes(0, number(8, 4))),
            3 => decompress(bytes(0, number(8, 8))),
            version => Err(format!("compressed bundle version {version} is not modelled").into()),
        },
        b"__CL" if bytes(0, 24) == MAGIC => {
            let mut found = None;
            let mut entry = 32;
            for _ in 0..number(24, 8) {
                let id_size = number(entry + 16, 8);
                let next = (entry + 24).saturating_add(id_size);
                if next > TABLE_LIMIT {
                    return Err("a bundle's entry table runs past its first 4096 bytes".into());
                }
                if found.is_none() && runs_here(str::from_utf8(bytes(entry + 24, id_size))?) {
                    found = Some(bytes(number(entry, 8), number(entry + 8, 8)));
                }
                entry = next;
            }
            Ok(found.ok_or(Status::NoBinaryForGpu)?.to_vec())
        }
        _ => Err(Status::InvalidImage.into()),
    }
}

fn decompress(bundle: &[u8]) -> Result<Vec<u8>> {
    let bundler = |args: &[&str]| llvm::run("clang-offload-bundler", args, "--input=", bundle);
    let ids = String::from_utf8(bundler(&["--type=o", "--list"])?)?;
    let id = ids.lines().find(|id| runs_here(id)).ok_or(Status::NoBinaryForGpu)?;
    bundler(&["--type=o", "--unbundle", "--output=-", &format!("--targets={id}")])
}

/// A feature that only one side names is no obstacle.
fn runs_here(id: &str) -> bool {
    let Some(("hip" | "hipv4", offered)) = id.split_once("-amdgcn-amd-amdhsa--") else {
        return false;
    };
    let wanted = target();
    let conflicts = |a: &str, b: &str| {
        a != b && a.trim_end_matches(['+', '-']) == b.trim_end_matches(['+', '-'])
    };
    processor(offered) == processor(&wanted)
        && !offered.split(':').any(|a| wanted.split(':').any(|b| conflicts(a, b)))
}
