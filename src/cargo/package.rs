//! The package whose build script is running, and the names of what it makes.

use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::sys::paths;

pub(crate) struct Package {
    /// Empty outside a build script, as is `version`.
    pub name: String,
    pub version: String,
    pub has_links: bool,
    pub root: PathBuf,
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
        let out_dir = out_dir.ok_or_else(|| {
            Error::input("OUT_DIR is not set, so this is not a build script")
                .help("name a folder with `out_dir`")
        })?;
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
        self.out_dir.join("hip-build")
    }

    /// Whether the script itself writes `path`. Watching such a file would rerun it for ever.
    pub fn generates(&self, path: &Path) -> bool {
        path.starts_with(self.work_dir())
            || self.cargo_out_dir.as_ref().is_some_and(|out| path.starts_with(out))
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

/// Refuses a Rust target that could not link or load what we build.
pub(crate) fn check_rust_target(env: &Env) -> Result<()> {
    let Some(target) = env.unwatched("TARGET").filter(|_| env.unwatched("HOST").is_some()) else {
        return Ok(());
    };
    let features = env.unwatched("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let reason = if !(target.starts_with("x86_64-") && target.ends_with("-linux-gnu")) {
        "hip-build supports x86_64-unknown-linux-gnu only"
    } else if features.split(',').any(|feature| feature == "crt-static") {
        "with crt-static a program cannot load libamdhip64"
    } else {
        return Ok(());
    };
    Err(Error::new(
        ErrorKind::Toolchain,
        format!("cannot build HIP code for the Rust target {target}: {reason}"),
    )
    .help("build for another target, or leave the HIP code out with `enabled(false)`"))
}

/// Checks a name that goes into a file name and a link directive.
pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-+.".contains(c);
    if name.chars().all(plain)
        && !name.is_empty()
        && name.len() <= 100
        && name != "."
        && name != ".."
    {
        return Ok(());
    }
    Err(Error::input(format!("{name:?} cannot be {what}"))
        .help("use 1 to 100 letters, digits, `_`, `-`, `+` and `.`"))
}
