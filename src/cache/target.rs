//! Finds the one folder that all build scripts of a profile share.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Our folder inside the `scratch` crate's `OUT_DIR`. That is the same for `cargo check`, `clippy`,
/// `build` and `test` and for any features, and `cargo clean` removes it.
pub(crate) fn common_folder() -> Option<PathBuf> {
    let folder = moved_beside(&scratch::path(""), &std::env::current_exe().ok()?)?;
    folder.is_dir().then(|| folder.join("hip-build"))
}

/// The `scratch` crate's path is compiled in, and Cargo does not compile it again when a target
/// folder is copied or moved. The running script's own path tells where that folder is now.
fn moved_beside(compiled_in: &Path, script: &Path) -> Option<PathBuf> {
    fn build_folder(path: &Path) -> Option<&Path> {
        path.ancestors().find(|folder| folder.file_name() == Some(OsStr::new("build")))
    }
    Some(build_folder(script)?.join(compiled_in.strip_prefix(build_folder(compiled_in)?).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copied_target_folder_has_its_own_cache() {
        let compiled_in = Path::new("/build/old/debug/build/scratch-1/out/");
        let script = Path::new("/new/debug/build/app-2/build-script-build");
        let moved = moved_beside(compiled_in, script).unwrap();
        assert_eq!(moved, Path::new("/new/debug/build/scratch-1/out"));
        assert_eq!(moved_beside(compiled_in, Path::new("/usr/bin/tool")), None);
    }
}
