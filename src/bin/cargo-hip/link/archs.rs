//! Chooses the architectures of a link.

use std::collections::BTreeSet;

use hip_build::internal::{Environment, Target};

use super::objects::Object;
use crate::failure::{Result, WrongUsage};
use crate::terminal;

const ARCH_OPTIONS: [&str; 3] = ["--offload-arch", "--cuda-gpu-arch", "--amdgpu-target"];

/// Those that `ARCH_FLAGS` names; none if it is unset or blank.
pub fn requested(environment: &Environment) -> Result<Vec<String>> {
    let words = environment.words("ARCH_FLAGS").map_err(|error| WrongUsage(error.to_string()))?;
    let arch = |word: &String| match word.split_once('=') {
        Some((option, arch)) if ARCH_OPTIONS.contains(&option) && !arch.is_empty() => {
            Ok(arch.to_owned())
        }
        _ => Err(WrongUsage(format!(
            "ARCH_FLAGS holds `{word}`, which names no architecture\n\
             help: write each like --offload-arch=gfx90a, and put other flags in HIP_BUILD_FLAGS"
        ))),
    };
    Ok(words.iter().map(arch).collect::<std::result::Result<_, _>>()?)
}

/// Those that every object with device code can serve.
pub fn common(objects: &[Object]) -> Vec<String> {
    let with_code = || objects.iter().filter(|object| !object.targets.is_empty());
    let chosen = Target::common(&Vec::from_iter(with_code().map(|it| &it.targets[..])));
    let all = BTreeSet::from_iter(with_code().flat_map(|object| &object.targets));
    for target in all.iter().filter(|target| !chosen.iter().any(|other| target.fits(other))) {
        let lacking = with_code().find(|it| !it.targets.iter().any(|own| own.fits(target)));
        let Some(Object { name, .. }) = lacking else { continue };
        terminal::warning(format_args!("left out {target}, because {name} has no code for it"));
    }
    chosen.iter().map(ToString::to_string).collect()
}
