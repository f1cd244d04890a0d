//! What the build script asks of every compiler, before any vendor has worded it.

use std::path::PathBuf;

use super::bindings::ForArch;
use super::define::Define;
use crate::error::{CompileCause, Error, Result};
use crate::formats::target::Target;

const HIGHEST_LEVEL: u32 = 3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// The sources are written for CUDA, and not for HIP.
    pub cuda: bool,
    pub includes: Vec<PathBuf>,
    pub defines: Vec<Define>,
    pub standard: Option<String>,
    pub opt_level: Option<u32>,
    pub debug: Option<bool>,
    pub device_libs: Vec<DeviceLib>,
    pub no_default_device_libs: bool,
    pub code_object_version: Option<u32>,
}

impl Options {
    /// The script's level of optimisation, or else the highest. Device code gets this in every
    /// profile.
    pub fn level(&self) -> u32 {
        self.opt_level.unwrap_or(HIGHEST_LEVEL).min(HIGHEST_LEVEL)
    }

    /// The value for `-std=`.
    pub fn standard(&self) -> String {
        let given = self.standard.as_deref().unwrap_or("gnu++17").trim().to_ascii_lowercase();
        given.trim_start_matches("--std=").trim_start_matches("-std=").to_owned()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Warnings {
    pub all: Option<bool>,
    pub extra: Option<bool>,
    pub into_errors: bool,
    /// The compiler's warnings are not passed on to Cargo.
    pub hidden: bool,
}

impl Warnings {
    /// The flags for these choices, which gcc and clang spell alike.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> + use<> {
        let all = self.all.map(|enabled| if enabled { "-Wall" } else { "-w" });
        let extra = (self.extra == Some(true)).then_some("-Wextra");
        [all, extra, self.into_errors.then_some("-Werror")].into_iter().flatten()
    }
}

/// Flags as the script typed them.
#[derive(Clone, Debug, Default)]
pub(crate) struct GivenFlags {
    pub common: Vec<CommonFlag>,
    pub device: Vec<String>,
    pub host: Vec<String>,
    pub by_file: Vec<FileFlag>,
    pub by_arch: Vec<ForArch<String>>,
}

impl GivenFlags {
    /// The flags for all code, without those from `flag_if_supported` that the compiler lacks.
    pub fn common(&self, is_supported: impl Fn(&str) -> Result<bool>) -> Result<Vec<String>> {
        let mut words = Vec::new();
        for CommonFlag { text, if_supported } in &self.common {
            words.extend((!if_supported || is_supported(text)?).then(|| text.clone()));
        }
        Ok(words)
    }
}

/// An argument for both host and device code.
#[derive(Clone, Debug)]
pub(crate) struct CommonFlag {
    pub text: String,
    /// It is left out if the compiler does not know it.
    pub if_supported: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct FileFlag {
    pub source: PathBuf,
    pub flag: String,
}

#[derive(Clone, Debug)]
pub(crate) struct DeviceLib {
    pub path: PathBuf,
    /// The one architecture that it is for, unless it is for all.
    pub arch: Option<String>,
}

impl DeviceLib {
    pub fn is_for(&self, target: &Target) -> Result<bool> {
        let Some(arch) = &self.arch else { return Ok(true) };
        let only = Target::parse(arch.trim());
        Ok(only
            .ok_or_else(|| Error::of(CompileCause::DeviceLibForNoTarget(arch.clone())))?
            .fits(target))
    }
}
