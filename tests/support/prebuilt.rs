//! What is compiled once for all tests: the simulator, and hip-build with its dependencies.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::crate_files::{CrateFiles, copy_lock_file, path_dependency};
use super::environment::cargo;
use super::{Outcome, PROJECT, Package, Workspace};

const SHARED: &str = env!("CARGO_TARGET_TMPDIR");
const SHARED_LIBRARY: &str = "hip-build-dylib";

/// The same in every workspace, or Cargo would compile the dependencies again.
pub const PROFILE: &str =
    "[profile.dev.build-override]\ndebug = 0\n[profile.dev]\ndebug = false\nincremental = false\n";

pub fn simulator() -> &'static Path {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = Path::new(SHARED).join("simulator");
        let mut build = cargo();
        build.current_dir(PROJECT).args(["build", "--package", "gpu-sim"]);
        build.env("CARGO_TARGET_DIR", &target).env("CARGO_PROFILE_DEV_DEBUG", "false");
        let _lock = lock("simulator.lock");
        Outcome::of(build.env("CARGO_INCREMENTAL", "0")).succeeds();
        target.join("debug/libgpu_sim.so")
    });
    &LIBRARY
}

/// The line of `[build-dependencies]` that gives a script hip-build as a shared library. Linking it
/// statically into each script took a third of the time of a test.
pub fn shared_hip_build() -> String {
    let folder = Path::new(SHARED).join(SHARED_LIBRARY);
    format!("hip-build = {{ package = {SHARED_LIBRARY:?}, path = {folder:?} }}")
}

/// A target folder in which hip-build and hip-launch are compiled. Each workspace starts with a copy.
pub struct Template {
    folder: PathBuf,
}

impl Template {
    pub fn usual() -> &'static Self {
        static USUAL: LazyLock<Template> = LazyLock::new(|| {
            let _lock = lock("template.lock");
            let shared_library = CrateFiles {
                name: SHARED_LIBRARY.to_owned(),
                manifest_tail: format!(
                    "{}\n[lib]\ncrate-type = [\"dylib\"]\n",
                    path_dependency("hip-build", PROJECT)
                ),
                rust: "pub use hip_build::*;".to_owned(),
                ..CrateFiles::default()
            };
            shared_library.write_to(&Path::new(SHARED).join(SHARED_LIBRARY)).unwrap();
            let template = Template { folder: Path::new(SHARED).join("template") };
            template.build("");
            template
        });
        &USUAL
    }

    /// Also holds the version of hip-build that is in `folder`.
    pub fn with_second_hip_build(folder: &Path) -> Self {
        let name = folder.file_name().unwrap().to_string_lossy();
        let template = Self { folder: Path::new(SHARED).join(format!("template-with-{name}")) };
        if !template.folder.exists() {
            fs::create_dir_all(&template.folder).unwrap();
            Self::usual().copy_to(&template.folder.join("target"));
        }
        template.build(&format!("second = {{ package = \"hip-build\", path = {folder:?} }}\n"));
        template
    }

    /// Creates the folder `target`.
    pub fn copy_to(&self, target: &Path) {
        let _lock = lock("template.lock");
        copy_tree(&self.folder.join("target"), target).unwrap();
    }

    fn build(&self, more_dependencies: &str) {
        let folder = &self.folder;
        let template = CrateFiles {
            name: "template".to_owned(),
            build_dependencies: vec![shared_hip_build()],
            manifest_tail: format!(
                "{more_dependencies}[dependencies.hip-launch]\npath = \"{PROJECT}/hip-launch\"\n[workspace]\n{PROFILE}"
            ),
            script: Some("fn main() {}".to_owned()),
            ..CrateFiles::default()
        };
        template.write_to(folder).unwrap();
        copy_lock_file(folder).unwrap();
        let mut build = cargo();
        build.current_dir(folder).arg("build").env("CARGO_TARGET_DIR", folder.join("target"));
        Outcome::of(&mut build).succeeds();
    }
}

/// Compiles `main` into a program that depends on hip-build, and gives its path.
pub fn program_using_hip_build(name: &str, main: &str) -> PathBuf {
    let package = Package::program(name)
        .file("src/main.rs", main)
        .manifest(&format!("hip-build = {{ path = {PROJECT:?} }}\n"));
    let workspace = Workspace::of([package]);
    workspace.build(name);
    let kept = Path::new(SHARED).join(name);
    fs::rename(workspace.output(name), &kept).unwrap();
    kept
}

/// Copies a folder with its files' times. Large files are linked: the compiler replaces those and
/// never writes into one, and copying them would take longer than many a test.
fn copy_tree(from: &Path, to: &Path) -> std::io::Result<()> {
    const LARGE: u64 = 256 << 10;
    let metadata = from.symlink_metadata()?;
    if metadata.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name))?;
        }
    } else if metadata.len() >= LARGE || metadata.is_symlink() {
        return fs::hard_link(from, to);
    } else {
        fs::copy(from, to)?;
    }
    File::open(to)?.set_modified(metadata.modified()?)
}

/// Keeps other threads and processes out until the file is closed.
fn lock(name: &str) -> File {
    // `File::lock` is newer than our minimum Rust.
    unsafe extern "C" {
        safe fn flock(descriptor: i32, operation: i32) -> i32;
    }
    const EXCLUSIVE: i32 = 2;
    fs::create_dir_all(SHARED).unwrap();
    let file = File::create(Path::new(SHARED).join(name)).unwrap();
    assert_eq!(flock(file.as_raw_fd(), EXCLUSIVE), 0, "cannot lock {name}");
    file
}
