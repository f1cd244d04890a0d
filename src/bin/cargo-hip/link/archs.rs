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

/// Those that every object with device code can serve. Failing any, it gives them all, so that
/// the link names an object that lacks one.
pub fn common(objects: &[Object]) -> Vec<String> {
    let all: BTreeSet<&Target> = objects.iter().flat_map(|object| &object.targets).collect();
    let lacking = |target: &Target| {
        let mut relocatable = objects.iter().filter(|object| !object.targets.is_empty());
        relocatable.find(|object| !object.targets.iter().any(|own| own.fits(target)))
    };
    let mut chosen: Vec<_> = all.iter().filter(|target| lacking(target).is_none()).collect();
    if chosen.is_empty() {
        chosen.extend(&all);
    }
    for target in all.iter().filter(|target| !chosen.iter().any(|other| target.fits(other))) {
        let Some(Object { name, .. }) = lacking(target) else { continue };
        terminal::warning(format_args!("left out {target}, because {name} has no code for it"));
    }
    chosen.iter().map(ToString::to_string).collect()
}
