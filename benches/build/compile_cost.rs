//! The CPU time that a user pays once for a build dependency.

use std::fs;
use std::path::Path;

use crate::common::cargo::{HIP_BUILD, Workspace};
use crate::common::{Result, remove_folder, run};

/// Names, and lines of `[build-dependencies]`.
pub const DEPENDENCIES: [(&str, &str); 2] =
    [("hip-build", HIP_BUILD), ("cc-and-bindgen", "cc = '1'\nbindgen = '0.72'")];

/// The unit of the times in `/proc`, which Linux fixes whatever its own clock rate is.
const TICKS_PER_SECOND: f64 = 100.0;

/// A workspace of one crate with an empty build script, with everything downloaded.
pub fn prepare(root: &Path, dependency: &str, jobs: usize) -> Result<Workspace> {
    let (target, build_dependency) = (root.join("target"), dependency.to_owned());
    let workspace = Workspace { root: root.into(), target, jobs, build_dependency };
    workspace.create()?;
    workspace.add_empty_user("user")?;
    run(workspace.cargo("fetch").arg("--offline"))
        .or_else(|_| run(&mut workspace.cargo("fetch")))?;
    Ok(workspace)
}

pub fn cpu_seconds(workspace: &Workspace) -> Result<f64> {
    remove_folder(&workspace.target)?;
    let before = children_cpu_seconds()?;
    // Cargo compiles a path dependency incrementally, which takes longer, but never a registry's.
    run(workspace.build_command("release", "user").env("CARGO_INCREMENTAL", "0"))?;
    Ok(children_cpu_seconds()? - before)
}

/// `cutime` plus `cstime`: the 14th and 15th fields after the process's name.
fn children_cpu_seconds() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let (_, fields) = stat.rsplit_once(')').ok_or("/proc/self/stat has an unknown format")?;
    let ticks = fields.split_whitespace().skip(13).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<std::result::Result<f64, _>>()? / TICKS_PER_SECOND)
}
