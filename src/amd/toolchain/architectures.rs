//! The architectures of AMD's GPUs, and the places that name them.

use super::gpus;
use super::syntax::{self, CLANG, HIPCC_VARIABLES};
use crate::error::{ArchitectureCause, Error, Result};
use crate::formats::target::{Platform, Target};
use crate::settings::env::Env;
use crate::settings::targets::{self, Architectures, Named};

/// What people already set for CMake, PyTorch and ROCm's own libraries.
const ECOSYSTEM_VARIABLES: [&str; 4] =
    ["GPU_TARGETS", "AMDGPU_TARGETS", "PYTORCH_ROCM_ARCH", "HIP_ARCH"];

/// The processors that a clang knows. A skipped build has no clang, and takes any.
#[derive(Default)]
pub(crate) struct Processors<'a> {
    pub known: Option<&'a [String]>,
    pub clang_version: &'a str,
}

impl Architectures for Processors<'_> {
    fn platform(&self) -> Platform {
        Platform::Amd
    }

    fn target(&self, word: &str, origin: &str) -> Result<Target> {
        let target = Target::parse(word).ok_or_else(|| {
            Error::of(ArchitectureCause::NotATargetId { word: word.into(), origin: origin.into() })
        })?;
        match self.known {
            Some(known) if !known.iter().any(|name| name == target.processor()) => {
                Err(Error::of(ArchitectureCause::Unsupported {
                    word: word.into(),
                    origin: origin.into(),
                    clang_version: self.clang_version.into(),
                    known: known.to_vec(),
                    nearest: targets::nearest(target.processor(), known).cloned(),
                }))
            }
            _ => Ok(target),
        }
    }

    fn customary(&self, env: &Env) -> Result<Vec<Named>> {
        let mut lists = Vec::from(ECOSYSTEM_VARIABLES.map(|name| Named::in_variable(env, name)));
        for name in HIPCC_VARIABLES {
            let flags = CLANG.parse(&env.words(name)?);
            let text = Vec::from_iter(flags.iter().filter_map(syntax::architectures)).join(",");
            lists.push(Named { text, origin: name.to_owned() });
        }
        Ok(lists)
    }

    fn local(&self, env: &Env) -> Result<Vec<Named>> {
        let gpus = gpus::as_the_runtime_sees_them(env)?.into_iter();
        Ok(gpus.map(|gpu| Named { text: gpu.processor, origin: gpu.origin }).collect())
    }
}
