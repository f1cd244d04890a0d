//! The headers in `include/`, which let one source serve both vendors.
//!
//! They are part of this crate's code, because its source folder may be gone when a build runs, as
//! it is for an installed `cargo hip`. Each build writes them beside its other files, where Cargo
//! does not watch them and the shared cache knows them by a name that holds in any checkout.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cargo::package::Package;
use crate::error::{IoContext, Result};
use crate::sys::draft;

macro_rules! embedded {
    ($($path:literal)*) => { &[$(($path, include_str!(concat!("../../include/", $path)))),*] };
}

/// Each header's path within `include/`, and its text.
const HEADERS: &[(&str, &str)] = embedded! {
    "amd/cooperative_groups.h"
    "amd/cooperative_groups/reduce.h"
    "amd/cuComplex.h"
    "amd/cub/block/block_load.cuh"
    "amd/cub/block/block_radix_sort.cuh"
    "amd/cub/block/block_reduce.cuh"
    "amd/cub/block/block_scan.cuh"
    "amd/cub/block/block_store.cuh"
    "amd/cub/cub.cuh"
    "amd/cub/device/device_radix_sort.cuh"
    "amd/cub/device/device_reduce.cuh"
    "amd/cub/device/device_scan.cuh"
    "amd/cub/warp/warp_reduce.cuh"
    "amd/cub/warp/warp_scan.cuh"
    "amd/cuda.h"
    "amd/cuda/std/array"
    "amd/cuda/std/cfloat"
    "amd/cuda/std/climits"
    "amd/cuda/std/cmath"
    "amd/cuda/std/cstddef"
    "amd/cuda/std/cstdint"
    "amd/cuda/std/limits"
    "amd/cuda/std/tuple"
    "amd/cuda/std/type_traits"
    "amd/cuda/std/utility"
    "amd/cuda_bf16.h"
    "amd/cuda_fp16.h"
    "amd/cuda_fp8.h"
    "amd/cuda_runtime.h"
    "amd/cuda_runtime_api.h"
    "amd/device_functions.h"
    "amd/device_launch_parameters.h"
    "amd/driver_types.h"
    "amd/hip/amd_detail/amd_hip_runtime.h"
    "amd/hip/amd_detail/amd_hip_vector_types.h"
    "amd/hip/hip_bf16.h"
    "amd/hip/hip_complex.h"
    "amd/hip/hip_cooperative_groups.h"
    "amd/hip/hip_fp16.h"
    "amd/hip/hip_runtime.h"
    "amd/hip_build/atomics.h"
    "amd/hip_build/base.h"
    "amd/hip_build/first.h"
    "amd/hip_build/float16/all.inc"
    "amd/hip_build/float16/arithmetic.inc"
    "amd/hip_build/float16/conversions.inc"
    "amd/hip_build/float16/types.inc"
    "amd/hip_build/floats.h"
    "amd/hip_build/integers.h"
    "amd/hip_build/kernel.h"
    "amd/hip_build/min_max.h"
    "amd/hip_build/rocprim.h"
    "amd/hip_build/rounding.h"
    "amd/hip_build/simd.h"
    "amd/hip_build/std.h"
    "amd/hip_build/warp.h"
    "amd/math_constants.h"
    "amd/thrust/detail/config.h"
    "amd/vector_functions.h"
    "amd/vector_types.h"
    "launch_macros.h"
    "nvidia/hip/hip_bf16.h"
    "nvidia/hip/hip_common.h"
    "nvidia/hip/hip_complex.h"
    "nvidia/hip/hip_cooperative_groups.h"
    "nvidia/hip/hip_fp16.h"
    "nvidia/hip/hip_fp8.h"
    "nvidia/hip/hip_runtime.h"
    "nvidia/hip/hip_runtime_api.h"
    "nvidia/hip/hip_vector_types.h"
    "nvidia/hip/hip_version.h"
    "nvidia/hip_build/atomics.h"
    "nvidia/hip_build/warp.h"
};

/// HIP's and CUDA's names for the same things. Its first lines explain the format.
const NAMES: &str = include_str!("../../include/names.txt");

/// Writes the headers, and gives the folder that holds `nvidia/` and `amd/`. Each of those is for
/// sources that are built for that vendor, but were written for the other.
pub(crate) fn headers(package: &Package) -> Result<PathBuf> {
    // Another version may have had a header that this one must not offer.
    let root = package.work_dir().join(concat!("include-", env!("CARGO_PKG_VERSION")));
    write_all(&root)?;
    Ok(root)
}

fn write_all(root: &Path) -> Result<()> {
    let (for_nvidia, for_amd) = renames();
    let made = [("nvidia/hip_build/names.h", &*for_nvidia), ("amd/hip_build/names.h", &*for_amd)];
    HEADERS.iter().chain(&made).try_for_each(|(path, text)| write(&root.join(path), text))
}

/// Leaves an unchanged file alone: a compiler may be reading it, or may have noted its time.
fn write(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).cannot("create", folder)?;
    let draft = draft::file_in(folder, "").cannot("write", path)?;
    draft::finish(draft, text.as_bytes(), path).cannot("write", path)
}

/// The macros that give HIP's names to CUDA's things, and those that do the reverse.
fn renames() -> (String, String) {
    let (mut for_nvidia, mut for_amd) = (String::new(), String::new());
    for row in NAMES.lines().filter(|line| !line.starts_with('#')) {
        let [hip, direction, cuda] = Vec::from_iter(row.split_whitespace())[..] else { continue };
        if direction != "<" {
            for_nvidia += &format!("#define {hip} {cuda}\n");
        }
        if direction != ">" {
            for_amd += &format!("#define {cuda} {hip}\n");
        }
    }
    (for_nvidia, for_amd)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::paths;

    fn files_in(folder: &Path) -> Vec<PathBuf> {
        let within = |path: PathBuf| if path.is_dir() { files_in(&path) } else { vec![path] };
        paths::entries(folder).into_iter().flat_map(within).collect()
    }

    #[test]
    fn every_file_of_the_tree_is_embedded() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("include");
        let listed = HEADERS.iter().map(|(path, _)| *path).chain(["names.txt"]);
        let mut listed = Vec::from_iter(listed.map(|path| root.join(path)));
        let mut found = files_in(&root);
        listed.sort();
        found.sort();
        assert_eq!(listed, found);
    }

    #[test]
    fn every_row_of_the_table_gives_its_macros() {
        for row in NAMES.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let words = Vec::from_iter(row.split_whitespace());
            assert!(matches!(words[..], [_, "=" | "<" | ">", _]), "{row}");
        }
        let (for_nvidia, for_amd) = renames();
        assert!(for_nvidia.contains("#define hipHostFree cudaFreeHost\n"));
        assert!(for_amd.contains("#define cudaFreeHost hipHostFree\n"));
        assert!(!for_nvidia.contains("#define hipDeviceProp_t "));
        assert!(!for_amd.contains("#define cudaDeviceGetAttribute "));
    }

    #[test]
    fn only_a_damaged_header_is_written_again() {
        let folder = tempfile::tempdir().unwrap();
        let [kept, damaged] = [0, 1].map(|index| folder.path().join(HEADERS[index].0));
        write_all(folder.path()).unwrap();
        let long_ago = std::time::SystemTime::UNIX_EPOCH;
        fs::File::options().write(true).open(&kept).unwrap().set_modified(long_ago).unwrap();
        fs::write(&damaged, "half a").unwrap();

        write_all(folder.path()).unwrap();
        assert_eq!(fs::metadata(kept).unwrap().modified().unwrap(), long_ago);
        assert_eq!(fs::read_to_string(damaged).unwrap(), HEADERS[1].1);
    }
}
