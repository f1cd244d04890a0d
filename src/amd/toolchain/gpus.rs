//! The GPUs in this machine, as the HIP runtime will see them.

use std::fs;
use std::path::Path;

use crate::error::{ArchitectureCause, Error, Result};
use crate::settings::env::Env;
use crate::sys::paths;

/// The kernel driver has a numbered folder here for each CPU and GPU.
const NODES: &str = "/sys/class/kfd/kfd/topology/nodes";

/// Users of GPUs that ROCm does not support set this to the version of a similar one. The runtime
/// then loads the code for that one. With `_<node>` at its end, the variable applies to one GPU.
const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

pub(super) struct Gpu {
    pub processor: String,
    /// For messages: what gave that name.
    pub origin: String,
}

/// The architectures of this machine's AMD GPUs, each once. Needs no toolchain.
///
/// Like the HIP runtime, it obeys `HSA_OVERRIDE_GFX_VERSION`. A value there that the runtime would
/// refuse is passed over.
///
/// ```
/// for arch in hip_build::local_gpus() {
///     assert!(arch.starts_with("gfx"));
/// }
/// ```
pub fn local_gpus() -> Vec<String> {
    local_gpus_in(&Env::snapshot())
}

pub(crate) fn local_gpus_in(env: &Env) -> Vec<String> {
    let gpus = as_the_runtime_sees_them(env)
        .or_else(|_| as_the_runtime_sees_them(&Env::new([(OVERRIDE, "")])));
    gpus.into_iter().flatten().map(|gpu| gpu.processor).collect()
}

/// One GPU of each kind, sorted.
pub(super) fn as_the_runtime_sees_them(env: &Env) -> Result<Vec<Gpu>> {
    gpus_in(Path::new(NODES), env)
}

fn gpus_in(nodes: &Path, env: &Env) -> Result<Vec<Gpu>> {
    let mut gpus = Vec::new();
    for node in paths::entries(nodes) {
        let Some(processor) = real_processor(&node) else { continue };
        let variables = [format!("{OVERRIDE}_{}", paths::file_name(&node)), OVERRIDE.to_owned()];
        gpus.push(match variables.into_iter().find_map(|name| Some((env.get(&name)?, name))) {
            Some((value, name)) => Gpu { processor: overridden(&name, value)?, origin: name },
            None => Gpu { processor, origin: "this machine's GPUs".to_owned() },
        });
    }
    gpus.sort_by(|a, b| a.processor.cmp(&b.processor));
    gpus.dedup_by(|a, b| a.processor == b.processor);
    Ok(gpus)
}

/// `None` for a CPU. The driver writes version 9.0.10 as 90010.
fn real_processor(node: &Path) -> Option<String> {
    let properties = fs::read_to_string(node.join("properties")).ok()?;
    let version = properties.lines().find_map(|line| line.strip_prefix("gfx_target_version"))?;
    let version: u32 = version.trim().parse().ok().filter(|&version| version != 0)?;
    Some(processor_name(version / 10_000, version / 100 % 100, version % 100))
}

fn overridden(variable: &str, value: &str) -> Result<String> {
    let numbers: Option<Vec<u32>> = value.split('.').map(|number| number.parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[major, minor, stepping]) => Ok(processor_name(major, minor, stepping)),
        _ => Err(Error::of(ArchitectureCause::BadOverride {
            variable: variable.into(),
            value: value.into(),
        })),
    }
}

fn processor_name(major: u32, minor: u32, stepping: u32) -> String {
    format!("gfx{major}{minor:x}{stepping:x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Node 0 is a CPU, nodes 1 and 2 are gfx90a, and node 3 is gfx1101.
    fn gpus(variables: &[(&str, &str)]) -> Result<Vec<String>> {
        let nodes = tempfile::tempdir().unwrap();
        for (node, version) in [0, 90010, 90010, 110001].iter().enumerate() {
            let folder = nodes.path().join(node.to_string());
            fs::create_dir(&folder).unwrap();
            let properties = format!("simd_count 4\ngfx_target_version {version}\n");
            fs::write(folder.join("properties"), properties).unwrap();
        }
        let gpus = gpus_in(nodes.path(), &Env::new(variables.iter().copied()))?;
        Ok(gpus.into_iter().map(|gpu| gpu.processor).collect())
    }

    #[test]
    fn gpus_are_named_once_and_processors_skipped() {
        assert_eq!(gpus(&[]).unwrap(), ["gfx1101", "gfx90a"]);
    }

    #[test]
    fn an_override_renames_every_gpu_or_one() {
        let (all, one) = ((OVERRIDE, "10.3.0"), ("HSA_OVERRIDE_GFX_VERSION_3", "11.0.0"));
        assert_eq!(gpus(&[all]).unwrap(), ["gfx1030"]);
        assert_eq!(gpus(&[one]).unwrap(), ["gfx1100", "gfx90a"]);
        assert_eq!(gpus(&[all, one]).unwrap(), ["gfx1030", "gfx1100"]);
        assert_eq!(gpus(&[(OVERRIDE, "9.0.12\r")]).unwrap(), ["gfx90c"]);
    }

    #[test]
    fn an_override_that_the_runtime_refuses_is_an_error() {
        for value in ["gfx1030", "10.3", "9.0.a", "10.3.0.0"] {
            let error = gpus(&[(OVERRIDE, value)]).unwrap_err().to_string();
            assert!(error.contains(OVERRIDE) && error.contains("10.3.0 for gfx1030"), "{error}");
        }
    }
}
