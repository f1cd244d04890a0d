//! Code that others wrote: the kernels of `mwa_hyperbeam`, and a sort and a scan from rocPRIM.

use std::path::{Path, PathBuf};
use std::{env, fs};

use hip_build::Toolchain;

use crate::common::{Result, command, run};
use crate::library::Library;

const HYPERBEAM: &str = "mwa_hyperbeam@0.13.1";
const HYPERBEAM_FILES: [(&str, &str); 5] = [
    ("src/gpu_common", "gpu_common.cuh"),
    ("src/fee/gpu", "fee.h"),
    ("src/fee/gpu", "fee.cu"),
    ("src/analytic/gpu", "analytic.h"),
    ("src/analytic/gpu", "analytic.cu"),
];

pub fn hyperbeam(toolchain: &Toolchain) -> Result<Library> {
    let package = fetch_hyperbeam()?;
    let mut beam = Library::named("beam");
    for (folder, file) in HYPERBEAM_FILES {
        beam.files.push((file.into(), fs::read_to_string(package.join(folder).join(file))?));
    }
    beam.include = Some(toolchain.include_dir().join("hip"));
    beam.entry_points = vec!["gpu_fee_calc_jones".into(), "gpu_analytic_calc_jones".into()];
    Ok(beam)
}

pub fn primitives() -> Library {
    let mut primitives = Library::named("primitives");
    primitives.files.push(("sort.hip".into(), include_str!("hip/sort.hip").into()));
    primitives.files.push(("scan.hip".into(), include_str!("hip/scan.hip").into()));
    primitives.entry_points = vec!["sort_keys".into(), "running_sum".into()];
    primitives
}

/// The sort's own kernels lie in system headers. To have one to edit, this adds one like them.
pub fn large_source() -> Library {
    let text = concat!(include_str!("hip/sort.hip"), include_str!("hip/tiles.hip"));
    let files = vec![("sort.hip".into(), text.into())];
    Library { files, entry_points: vec!["sort_each_tile".into()], ..Library::named("sort") }
}

/// `cargo info` unpacks the one package, where depending on it would fetch its whole graph.
fn fetch_hyperbeam() -> Result<PathBuf> {
    let default_home = || Some(Path::new(&env::var_os("HOME")?).join(".cargo"));
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(default_home);
    let registries = home.ok_or("set CARGO_HOME to Cargo's folder")?.join("registry/src");
    let unpacked = || {
        let registries = fs::read_dir(&registries).ok()?.flatten();
        registries.map(|it| it.path().join(HYPERBEAM.replace('@', "-"))).find(|it| it.is_dir())
    };
    if unpacked().is_none() {
        run(command(env!("CARGO")).args(["info", HYPERBEAM]))?;
    }
    unpacked().ok_or_else(|| format!("Cargo did not unpack {HYPERBEAM} in {registries:?}").into())
}
