//! The GPUs in this machine, as the kernel driver lists them.

use std::fs;
use std::path::Path;

use crate::paths;

/// The architectures of this machine's AMD GPUs, each once. Needs no toolchain.
///
/// ```
/// for arch in hip_build::local_gpus() {
///     assert!(arch.starts_with("gfx"));
/// }
/// ```
pub fn local_gpus() -> Vec<String> {
    gpus_in(Path::new("/sys/class/kfd/kfd/topology/nodes"))
}

fn gpus_in(nodes: &Path) -> Vec<String> {
    let processor = |node: &std::path::PathBuf| {
        let properties = fs::read_to_string(node.join("properties")).ok()?;
        let version =
            properties.lines().find_map(|line| line.strip_prefix("gfx_target_version"))?;
        let version: u32 = version.trim().parse().ok().filter(|&version| version != 0)?;
        Some(format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100))
    };
    let mut gpus: Vec<_> = paths::entries(nodes).iter().filter_map(processor).collect();
    gpus.sort();
    gpus.dedup();
    gpus
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gpus_are_named_once_and_processors_skipped() {
        let nodes = tempfile::tempdir().unwrap();
        for (node, version) in [0, 90010, 90010, 110001].iter().enumerate() {
            let folder = nodes.path().join(node.to_string());
            fs::create_dir(&folder).unwrap();
            let properties = format!("simd_count 4\ngfx_target_version {version}\n");
            fs::write(folder.join("properties"), properties).unwrap();
        }
        assert_eq!(gpus_in(nodes.path()), ["gfx1101", "gfx90a"]);
    }
}
