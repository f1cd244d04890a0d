//! The releases, unpacked from `released/` so that the tests need no git history.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::support::{Outcome, PROJECT, Package, Template, Workspace};

/// The first wrote manifests of format 1, and the second of format 2.
pub static RELEASES: [Release; 2] = [Release::new("0.1.0"), Release::new("0.1.1")];

pub struct Release {
    pub version: &'static str,
    library: OnceLock<PathBuf>,
    template: OnceLock<Template>,
}

impl Release {
    const fn new(version: &'static str) -> Self {
        Self { version, library: OnceLock::new(), template: OnceLock::new() }
    }

    /// Unpacks its `src` and `example-crates` into `folder`.
    pub fn unpack(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        let mut tar = Command::new("tar");
        Outcome::of(tar.arg("-xf").arg(self.fixture("sources.tar.xz")).arg("-C").arg(folder))
            .succeeds();
    }

    fn fixture(&self, file: &str) -> PathBuf {
        Path::new(PROJECT).join("tests/compatibility/released").join(self.version).join(file)
    }

    /// `tar` restores the files' times, so Cargo compiles the library only once.
    fn library(&self) -> &Path {
        self.library.get_or_init(|| {
            let folder =
                Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("released-{}", self.version));
            self.unpack(&folder);
            fs::copy(self.fixture("Cargo.toml"), folder.join("Cargo.toml")).unwrap();
            folder
        })
    }

    /// The same package, with a script that calls this release.
    pub fn builds(&self, package: Package) -> Package {
        package.using_hip_build(self.library())
    }

    /// A workspace in which both this release and today's library are already compiled.
    pub fn workspace(&self, packages: impl IntoIterator<Item = Package>) -> Workspace {
        eprintln!("release {}", self.version);
        let both = self.template.get_or_init(|| Template::with_second_hip_build(self.library()));
        Workspace::from_template(both, "crates", packages)
    }
}
