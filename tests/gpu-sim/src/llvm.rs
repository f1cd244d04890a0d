//! Runs the LLVM tools in `GPU_SIM_LLVM_BIN`.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::Result;

/// Runs `tool` and returns its output. The path of a file holding `input` follows `input_prefix`.
pub fn run(tool: &str, args: &[&str], input_prefix: &str, input: &[u8]) -> Result<Vec<u8>> {
    let folder = std::env::var_os("GPU_SIM_LLVM_BIN")
        .ok_or_else(|| format!("set GPU_SIM_LLVM_BIN to the folder that holds {tool}"))?;
    let tool = Path::new(&folder).join(tool);
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(input)?;
    let mut input_arg = std::ffi::OsString::from(input_prefix);
    input_arg.push(file.path());

    let output = Command::new(&tool).args(args).arg(input_arg).env_remove("LD_PRELOAD").output();
    let output = output.map_err(|error| format!("cannot run {}: {error}", tool.display()))?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{} failed: {message}", tool.display()).into());
    }
    Ok(output.stdout)
}
