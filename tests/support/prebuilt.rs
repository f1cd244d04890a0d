//! What is compiled once for all tests: the simulator, and hip-build with its dependencies.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Once};

use super::environment::cargo;
use super::scratch::write_if_changed;
use super::{Outcome, PROJECT};

const SHARED: &str = env!("CARGO_TARGET_TMPDIR");

/// The same in every workspace, or Cargo would compile the dependencies again.
pub const PROFILE: &str = "[profile.dev]\ndebug = false\nincremental = false\n";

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

/// Creates `target` as a target folder in which hip-build is already fresh.
pub fn copy_target_folder(target: &Path) {
    static UP_TO_DATE: Once = Once::new();
    let template = Path::new(SHARED).join("template");
    let _lock = lock("template.lock");
    UP_TO_DATE.call_once(|| build_template(&template));
    Outcome::of(Command::new("cp").arg("-a").arg(template.join("target")).arg(target)).succeeds();
}

fn build_template(folder: &Path) {
    let manifest = format!(
        "[package]\nname = \"template\"\nedition = \"2024\"\n\
         [build-dependencies]\nhip-build = {{ path = {PROJECT:?} }}\n[workspace]\n{PROFILE}"
    );
    write_if_changed(&folder.join("Cargo.toml"), manifest);
    write_if_changed(&folder.join("build.rs"), "fn main() {}");
    write_if_changed(&folder.join("src/lib.rs"), "");
    copy_lock_file(folder);
    let mut build = cargo();
    build.current_dir(folder).arg("build").env("CARGO_TARGET_DIR", folder.join("target"));
    Outcome::of(&mut build).succeeds();
}

pub fn copy_lock_file(folder: &Path) {
    fs::copy(Path::new(PROJECT).join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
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
