//! Lets a program that Cargo runs find shared libraries outside the system's folders.

use std::fs;
use std::path::{Path, PathBuf};

use crate::call::Call;
use crate::error::{IoContext, Result};
use crate::settings::env::Env;
use crate::sys::os;

/// The dynamic loader searches these by itself.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];

/// The search path to tell Cargo for `folder`, which holds the library `name`.
///
/// `cargo run` and `cargo test` add a script's search paths to `LD_LIBRARY_PATH`, but only those that
/// lie in the target folder. So we make a symbolic link there, and name `folder` through it.
pub(crate) fn visible(call: Call, folder: &Path, name: &str) -> Result<PathBuf> {
    let real = folder.canonicalize().cannot("read", folder)?;
    if SYSTEM_FOLDERS.iter().any(|system| real == Path::new(system)) {
        return Ok(folder.to_owned());
    }
    let link = call.package.work_dir().join(format!("{name}-lib"));
    fs::remove_file(&link).ok();
    os::symlink(folder, &link).cannot("create", &link)?;
    let Some(out_dir) = &call.package.cargo_out_dir else { return Ok(link) };
    match programs_folder(call.env, out_dir) {
        Some(programs) if link.starts_with(&programs) => Ok(link),
        // With `build.build-dir`, OUT_DIR is not in the target folder. Cargo compares only the start
        // of a path, so this one starts in that folder, climbs to the root, and goes down to the link.
        Some(programs) => {
            let depth = programs.canonicalize().cannot("read", &programs)?.iter().skip(1).count();
            Ok(programs.join("../".repeat(depth)).join(link.strip_prefix("/").unwrap_or(&link)))
        }
        None => {
            call.report.warn(format!(
                "hip-build: `cargo run` and `cargo test` may not find lib{name}: if so, add {} to LD_LIBRARY_PATH",
                folder.display()
            ));
            Ok(link)
        }
    }
}

/// The folder in which Cargo puts finished programs, such as `target/debug`. No variable names it,
/// but the loader's path of a build script has the one for the host.
fn programs_folder(env: &Env, out_dir: &Path) -> Option<PathBuf> {
    let profile_dir = out_dir.ancestors().find(|folder| folder.ends_with("build"))?.parent()?;
    let profile = profile_dir.file_name()?;
    let mut loader_path = std::env::split_paths(env.unwatched("LD_LIBRARY_PATH")?);
    let for_host = loader_path.find(|folder| folder.ends_with(profile))?;
    // `--target` adds a level to both folders.
    match env.unwatched("TARGET").filter(|target| profile_dir.with_file_name("").ends_with(target))
    {
        Some(target) if for_host != profile_dir => {
            Some(for_host.with_file_name(target).join(profile))
        }
        _ => Some(for_host),
    }
}
