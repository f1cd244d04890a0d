//! Finds `libamdhip64`.

use std::path::{Path, PathBuf};

use libloading::Library;

use super::built::Built;
use crate::error::{Result, fail};

const FILE_NAMES: [&str; 4] =
    ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"];

// These tell the version without starting the runtime, which `hipRuntimeGetVersion` would do.
pub(super) fn is_before_6(library: &Library) -> bool {
    !defines(library, "hipGetDevicePropertiesR0600")
}

pub(super) fn is_before_5_6(library: &Library) -> bool {
    !defines(library, "hipStreamGetDevice")
}

fn defines(library: &Library, symbol: &str) -> bool {
    // SAFETY: the address is not used.
    unsafe { library.get::<*const u8>(symbol.as_bytes()) }.is_ok()
}

/// A second runtime would know nothing of the first one's kernels, memory and streams.
#[cfg(target_os = "linux")]
pub(super) fn already_loaded() -> Option<Library> {
    use libloading::os::unix::{self, RTLD_LAZY};
    const RTLD_NOLOAD: std::ffi::c_int = 4;
    // A plug-in's runtime is not among the program's own symbols, but can be found by its name.
    // SAFETY: with `RTLD_NOLOAD` nothing is loaded, so no code runs.
    let by_name = |name| unsafe { unix::Library::open(Some(name), RTLD_LAZY | RTLD_NOLOAD) }.ok();
    let libraries =
        [unix::Library::this()].into_iter().chain(FILE_NAMES.iter().filter_map(by_name));
    libraries.map(Library::from).find(|library| defines(library, "hipMalloc"))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn already_loaded() -> Option<Library> {
    None
}

pub(super) fn load(libraries: &[Built]) -> Result<Library> {
    let built_with = || libraries.iter().filter_map(|library| library.hip);
    let wanted = built_with().map(|(_, major)| major).max().unwrap_or(0);
    let chosen = ["HIP_PATH", "ROCM_PATH"].into_iter().filter_map(std::env::var_os);
    let chosen = chosen.filter(|root| !root.is_empty()).map(|root| PathBuf::from(root).join("lib"));
    // The empty folder leaves the search to the system's loader.
    let usual = ["", "/opt/rocm/lib"];
    let folders = chosen.chain(built_with().map(|(folder, _)| folder).chain(usual).map(Into::into));
    let mut paths: Vec<_> =
        folders.flat_map(|folder| FILE_NAMES.map(|it| folder.join(it))).collect();
    paths.sort_by_cached_key(|path| major_version(path).is_some_and(|major| major < wanted));

    let (mut refused, mut too_old) = (None, None);
    for path in paths {
        // SAFETY: this runs the HIP runtime's initialisers, as linking to it would.
        match unsafe { Library::new(&path) } {
            // Later versions refuse code that is too new for them, but this one aborts.
            Ok(library) if wanted >= 6 && is_before_6(&library) => _ = too_old.get_or_insert(path),
            Ok(library) => return Ok(library),
            Err(error) => {
                // A file that was found and refused says more than all those that were not found.
                let (reason, absent) =
                    (error.to_string(), format!("{}: cannot open", path.display()));
                refused = refused.or((!reason.starts_with(&absent)).then_some(reason));
            }
        }
    }
    if let Some(path) = too_old {
        fail!(
            RuntimeTooOld,
            "{} is too old for code that HIP {wanted} built; install ROCm {wanted}, or set \
             ROCM_PATH to its folder",
            path.display()
        );
    }
    let reason = refused.unwrap_or("libamdhip64.so was not found".into());
    fail!(
        NoRuntime,
        "cannot load the HIP runtime ({reason}); install ROCm, or set ROCM_PATH to its folder"
    )
}

/// As far as the file's name, or that of the file that it links to, tells it.
fn major_version(path: &Path) -> Option<u32> {
    let real = path.canonicalize().ok().filter(|_| path.is_absolute());
    let name = real.as_deref().unwrap_or(path).file_name()?.to_str()?;
    name.split_once(".so.")?.1.split('.').next()?.parse().ok()
}
