//! The architectures of NVIDIA's GPUs, and the places that name them.

use super::Toolchain;
use super::syntax::{ARCHITECTURE, FLAG_VARIABLES, NVCC};
use crate::error::{ArchitectureCause, Error, Result};
use crate::formats::target::{Platform, Target};
use crate::settings::env::Env;
use crate::settings::targets::{self, Architectures, Named};

/// What people already set for CMake and for candle.
const ECOSYSTEM_VARIABLES: [&str; 2] = ["CUDAARCHS", "CUDA_COMPUTE_CAP"];

/// The suffixes of an architecture, each with the first GPU that has it: `sm_90a` is code for that
/// GPU alone, and `sm_100f` for its family.
const SUFFIXES: [(char, u32); 2] = [('a', 90), ('f', 100)];

/// The GPUs that an nvcc knows. A skipped build has no nvcc, and takes any.
pub(crate) struct Capabilities<'a>(pub Option<&'a Toolchain>);

/// The 90 of `sm_90a`.
pub(crate) fn number(target: &Target) -> u32 {
    let digits = target.capability().unwrap_or_default().trim_end_matches(['a', 'f']);
    digits.parse().unwrap_or(0)
}

/// Reads nvcc's `sm_90` and `compute_90`, CMake's `90`, `90-real` and `90-virtual`, and `9.0`.
fn parse(word: &str) -> Option<Target> {
    let is_ptx = word.starts_with("compute") || word.ends_with("-virtual");
    let bare =
        word.trim_start_matches("sm").trim_start_matches("compute").trim_start_matches(['_', '-']);
    let bare =
        ["-real", "-virtual", "+ptx"].iter().fold(bare, |bare, end| bare.trim_end_matches(end));
    let prefix = if is_ptx { "compute" } else { "sm" };
    let target = Target::parse(&format!("{prefix}_{}", bare.replace('.', "")))?;
    let suffix = target.capability()?.strip_prefix(&number(&target).to_string())?;
    let fits =
        |&(letter, first): &(char, u32)| suffix == letter.to_string() && number(&target) >= first;
    (suffix.is_empty() || SUFFIXES.iter().any(fits)).then_some(target)
}

impl Architectures for Capabilities<'_> {
    fn platform(&self) -> Platform {
        Platform::Nvidia
    }

    fn target(&self, word: &str, origin: &str) -> Result<Target> {
        let (word, origin) = (word.to_owned(), origin.to_owned());
        let Some(target) = parse(&word) else {
            return Err(Error::of(ArchitectureCause::NotACapability { word, origin }));
        };
        match self.0 {
            Some(nvcc) if !nvcc.archs.contains(&format!("sm_{}", number(&target))) => {
                let (version, known) = (nvcc.version.clone(), nvcc.archs.clone());
                Err(Error::of(ArchitectureCause::UnknownToNvcc { word, origin, version, known }))
            }
            _ => Ok(target),
        }
    }

    fn customary(&self, env: &Env) -> Result<Vec<Named>> {
        let mut lists = Vec::from(ECOSYSTEM_VARIABLES.map(|name| Named::in_variable(env, name)));
        for list in &mut lists {
            // CMake's words for every GPU, and for the first of each generation.
            let end = match &*Vec::from_iter(targets::words(&list.text)).concat() {
                "all" => "",
                "all-major" => "0",
                _ => continue,
            };
            let Some(nvcc) = self.0 else { continue };
            let known = nvcc.archs.iter().enumerate();
            let chosen = known.filter(|(position, name)| *position == 0 || name.ends_with(end));
            list.text = Vec::from_iter(chosen.map(|(_, name)| name.as_str())).join(",");
        }
        for name in FLAG_VARIABLES {
            let flags = NVCC.parse(&env.words(name)?);
            let values = flags.iter().filter(|flag| ARCHITECTURE.contains(&flag.name()));
            // `-gencode arch=compute_90,code=sm_90`
            let codes = values.filter_map(|flag| flag.bare().last()?.rsplit('=').next());
            lists.push(Named { text: Vec::from_iter(codes).join(","), origin: name.to_owned() });
        }
        Ok(lists)
    }

    fn local(&self, _: &Env) -> Result<Vec<Named>> {
        // This is how nvcc itself finds out. Without a driver or a GPU the program fails.
        let answer = self.0.and_then(|nvcc| nvcc.tool("__nvcc_device_query").try_run().ok()?.ok());
        let gpu = |text| Named { text, origin: "this machine's GPUs".to_owned() };
        Ok(targets::words(&answer.map(|it| it.stdout).unwrap_or_default()).map(gpu).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tools_spelling_is_read() {
        for (expected, spellings) in [
            ("sm_89", &["sm_89", "sm89", "sm-89", "89", "8.9", "89-real", "8.9+ptx"][..]),
            ("compute_90", &["compute_90", "90-virtual"]),
            ("sm_90a", &["sm_90a", "9.0a"]),
            ("sm_100f", &["sm_100f", "100f-real"]),
        ] {
            for word in spellings {
                assert_eq!(parse(word).unwrap().as_str(), expected, "{word}");
            }
        }
        for word in ["sm_", "sm_80a", "sm_90f", "sm_90aa", "sm_090", "sm_90:xnack+", "hopper"] {
            assert_eq!(parse(word), None, "{word}");
        }
    }
}
