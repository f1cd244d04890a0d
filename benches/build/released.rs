//! The last release, from the copy that the compatibility tests use.

use std::fs;
use std::path::Path;

use crate::common::{Result, command, run};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compatibility/released/0.1.1");

/// Gives the line of `[build-dependencies]` for the library that is then in `folder`.
pub fn unpack(folder: &Path) -> Result<String> {
    if !folder.join("Cargo.toml").exists() {
        fs::create_dir_all(folder)?;
        run(command("tar")
            .arg("-xf")
            .arg(format!("{FIXTURE}/sources.tar.xz"))
            .current_dir(folder))?;
        fs::copy(format!("{FIXTURE}/Cargo.toml"), folder.join("Cargo.toml"))?;
    }
    Ok(format!("hip-build = {{ path = '{}' }}", folder.display()))
}
