//! Where nvcc and its host compiler are. A variable that is set is obeyed or reported.

use std::path::{Path, PathBuf};

use super::syntax::{FLAG_VARIABLES, NVCC};
use crate::error::{Error, NvidiaCause, Result};
use crate::settings::env::Env;
use crate::sys::paths;

const METHOD: &str = "`HipBuild::compiler`";
const USUAL_PLACES: [&str; 2] = ["/usr/local/cuda/bin/nvcc", "/opt/cuda/bin/nvcc"];

pub(crate) fn is_nvcc(compiler: &Path) -> bool {
    paths::file_name(compiler).starts_with("nvcc")
}

/// Whether there is an nvcc, or a variable that is meant to lead to one.
pub(crate) fn is_installed(env: &Env) -> bool {
    !nvcc(env, None).is_err_and(|error| error.is_absent_toolchain())
}

/// Whether NVIDIA's driver is loaded, on Linux itself or under Windows.
pub(crate) fn has_driver() -> bool {
    ["/proc/driver/nvidia", "/dev/nvidiactl", "/dev/dxg"].iter().any(|it| Path::new(it).exists())
}

/// The compiler, and what led to it.
pub(super) fn nvcc(env: &Env, compiler: Option<&Path>) -> Result<(PathBuf, String)> {
    if let Some(other) = compiler.filter(|path| !is_nvcc(path)) {
        let option = format!("`compiler(\"{}\")`", other.display());
        return Err(Error::of(NvidiaCause::NoMeaning { option }));
    }
    let in_root = |setting| Some((env.path(setting)?.join("bin/nvcc"), setting));
    let named = (env.path("NVCC").map(|path| (path, "NVCC")))
        .or_else(|| Some((compiler?.to_owned(), METHOD)))
        .or_else(|| in_root("CUDA_PATH"))
        .or_else(|| in_root("CUDA_HOME"));
    if let Some((path, setting)) = named {
        return Ok((named_program(env, path, setting, "nvcc")?, format!("{setting} names it")));
    }
    let on_path = env.program("nvcc").map(|path| (path, "it is on PATH"));
    let usual = USUAL_PLACES.iter().map(PathBuf::from).find(|path| path.is_file());
    let found = on_path.or(usual.map(|path| (path, "it is in the usual place")));
    let (path, origin) =
        found.ok_or_else(|| Error::of(NvidiaCause::NotFound { tried: &USUAL_PLACES }))?;
    // nvcc looks for its other files beside the name that it was started by.
    let real = path.canonicalize().ok().filter(|real| is_nvcc(real));
    Ok((real.unwrap_or(path), origin.to_owned()))
}

/// The host compiler that nvcc itself would take: from a `-ccbin` in a variable, from `NVCC_CCBIN`,
/// or else GCC.
pub(super) fn host_compiler(env: &Env) -> Result<PathBuf> {
    let mut named = env.path("NVCC_CCBIN").map(|path| (path, "NVCC_CCBIN"));
    for variable in FLAG_VARIABLES {
        for flag in NVCC.parse(&env.words(variable)?).iter().filter(|flag| flag.name() == "-ccbin")
        {
            named = flag.value().map(|path| (path.into(), variable));
        }
    }
    match named {
        Some((path, setting)) => named_program(env, path, setting, "g++"),
        None => env.program("g++").ok_or_else(|| Error::of(NvidiaCause::NoHostCompiler)),
    }
}

/// `path` is a program, the name of one on `PATH`, or the folder of `name`.
fn named_program(
    env: &Env,
    path: PathBuf,
    setting: &'static str,
    name: &'static str,
) -> Result<PathBuf> {
    let program = env.named_program(&path, &[name])?;
    program.ok_or_else(|| Error::of(NvidiaCause::NamedProgramMissing { setting, name, path }))
}
