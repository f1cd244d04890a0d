//! Builds sources that were written for CUDA. Most of that work is done by `include/amd`.

pub(crate) mod nvcc_flags;

use crate::call::Call;
use crate::error::Result;
use crate::sources::shipped;
use crate::sys::paths;

/// What makes clang read a source as nvcc would. It must come before the flags that name HIP's
/// folder, since some of our headers stand in for HIP's.
pub(crate) fn clang_flags(call: Call) -> Result<Vec<String>> {
    if !call.request.options.cuda {
        return Ok(Vec::new());
    }
    let folder = shipped::headers(call.package)?.join("amd");
    Ok(vec![
        format!("-isystem{}", folder.display()),
        "-include".to_owned(),
        paths::text(&folder.join(FIRST_HEADER)),
        // nvcc only warns of `dim3 grid{count}` with a `size_t`.
        "-Wno-c++11-narrowing".to_owned(),
    ])
}

/// The header that clang includes before every CUDA source. It has a name of our own, so that a
/// project's `cuda_runtime.h` cannot take its place.
pub(crate) const FIRST_HEADER: &str = "hip_build/first.h";
