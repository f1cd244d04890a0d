//! Release 0.1.0, unpacked from `released/` so that the tests need no git history.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Outcome, PROJECT, Package, Template, Workspace};

/// Unpacks the release's `src` and `example-crates` into `folder`.
pub fn unpack(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    let mut tar = Command::new("tar");
    Outcome::of(tar.arg("-xf").arg(fixture("sources.tar.xz")).arg("-C").arg(folder)).succeeds();
}

fn fixture(file: &str) -> PathBuf {
    Path::new(PROJECT).join("tests/compatibility/released").join(file)
}

/// The released library. `tar` restores the files' times, so Cargo compiles it only once.
fn library() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("released");
        unpack(&folder);
        fs::copy(fixture("Cargo.toml"), folder.join("Cargo.toml")).unwrap();
        folder
    });
    &FOLDER
}

/// The same package, with a script that calls the release.
pub fn released(package: Package) -> Package {
    package.using_hip_build(library())
}

/// A workspace in which both the release and today's library are already compiled.
pub fn workspace(packages: impl IntoIterator<Item = Package>) -> Workspace {
    static BOTH: LazyLock<Template> = LazyLock::new(|| Template::with_second_hip_build(library()));
    Workspace::from_template(&BOTH, "crates", packages)
}
