//! The package whose build script is running, and the names of what it makes.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result, SettingCause, TargetObstacle, ToolchainCause};
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::sys::paths;

/// Cargo puts this file in every target folder.
pub(crate) const TARGET_FOLDER_MARK: &str = "CACHEDIR.TAG";

/// Holds our own files, within the output folder.
const WORK_DIR: &str = "hip-build";

pub(crate) struct Package {
    /// Empty outside a build script, as is `version`.
    pub name: String,
    pub version: String,
    /// Whether its `Cargo.toml` has a `links` key, without which Cargo passes nothing to dependents.
    pub has_links: bool,
    pub root: PathBuf,
    /// Where outputs go: `OUT_DIR`, unless the script chose another folder.
    pub out_dir: PathBuf,
    /// Cargo's `OUT_DIR`, in a build script.
    pub cargo_out_dir: Option<PathBuf>,
}

impl Package {
    pub fn current(env: &Env, request: &Request) -> Result<Self> {
        // Cargo gives `OUT_DIR` to tests and programs too, but `HOST` to build scripts alone.
        let in_script = ["HOST", "TARGET"].iter().all(|name| env.unwatched(name).is_some());
        let from_cargo = |name| env.unwatched(name).filter(|_| in_script);
        let out_dir = request.out_dir.as_deref().or(env.unwatched("OUT_DIR").map(Path::new));
        let out_dir = out_dir.ok_or_else(|| Error::of(SettingCause::NoOutDir))?;
        Ok(Self {
            name: from_cargo("CARGO_PKG_NAME").unwrap_or_default().to_owned(),
            version: from_cargo("CARGO_PKG_VERSION").unwrap_or_default().to_owned(),
            has_links: from_cargo("CARGO_MANIFEST_LINKS").is_some(),
            root: paths::absolute(Path::new("."))?,
            out_dir: paths::absolute(out_dir)?,
            cargo_out_dir: from_cargo("OUT_DIR").map(PathBuf::from),
        })
    }

    pub fn in_build_script(&self) -> bool {
        self.cargo_out_dir.is_some()
    }

    /// Holds the package's name and version, so that two crates may both `compile("kernels")`.
    pub fn library_id(&self, name: &str) -> String {
        if self.name.is_empty() {
            name.to_owned()
        } else {
            format!("{}-{}-{name}", self.name, self.version)
        }
    }

    /// Our own files, apart from the outputs.
    pub fn work_dir(&self) -> PathBuf {
        self.out_dir.join(WORK_DIR)
    }

    /// Whether the script itself writes `path`. Watching such a file would rerun it for ever.
    pub fn generates(&self, path: &Path) -> bool {
        path.starts_with(self.work_dir())
            || self.cargo_out_dir.as_ref().is_some_and(|out| path.starts_with(out))
    }

    /// Whether the output folder lies below `folder`, through any links.
    pub fn writes_below(&self, folder: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        real(&self.out_dir).starts_with(real(folder))
    }

    /// `path` as messages show it, the same in every checkout.
    pub fn show(&self, path: &Path) -> String {
        let generated = self.cargo_out_dir.as_ref().and_then(|out| path.strip_prefix(out).ok());
        match generated {
            Some(rest) => format!("$OUT_DIR/{}", rest.display()),
            None => paths::text(path.strip_prefix(&self.root).unwrap_or(path)),
        }
    }
}

/// Holds the store of each library, under the library's name.
pub(crate) fn stores_in(out_dir: &Path) -> PathBuf {
    out_dir.join(WORK_DIR).join("store")
}

/// Refuses a Rust target that could not link or load what we build.
pub(crate) fn check_rust_target(env: &Env) -> Result<()> {
    let Some(target) = env.unwatched("TARGET").filter(|_| env.unwatched("HOST").is_some()) else {
        return Ok(());
    };
    let features = env.unwatched("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let obstacle = if !(target.starts_with("x86_64-") && target.ends_with("-linux-gnu")) {
        TargetObstacle::OtherPlatform
    } else if features.split(',').any(|feature| feature == "crt-static") {
        TargetObstacle::StaticRuntime
    } else {
        return Ok(());
    };
    Err(Error::of(ToolchainCause::UnsupportedRustTarget { target: target.into(), obstacle }))
}

/// Checks a name that goes into a file name and a link directive. `role` says what it names.
pub(crate) fn check_name(role: &str, name: &str) -> Result<()> {
    const LONGEST: usize = 100;
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-+.".contains(c);
    if name.chars().all(plain) && name.len() <= LONGEST && !["", ".", ".."].contains(&name) {
        return Ok(());
    }
    Err(Error::of(SettingCause::BadName { name: name.into(), role: role.into(), longest: LONGEST }))
}
