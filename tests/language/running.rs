//! Runs built programs on the simulator.
//!
//! The HIP runtime takes half a second to start, because it compiles kernels of its own. So each
//! program is a shared library, and one process runs several.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::building::{Result, run};
use crate::support::{Outcome, PROJECT, Scratch, simulated, simulator};

pub struct Runnable {
    pub library: PathBuf,
    pub calls: Vec<String>,
}

impl Runnable {
    /// What each of the calls returns.
    pub fn values(&self) -> Result<Vec<i32>> {
        Ok(run_together(&[self])?.remove(0))
    }
}

/// The values of each program. After a crash each half runs again, until one takes the blame.
pub fn values_of_each(programs: &[&Runnable]) -> Vec<Result<Vec<i32>>> {
    match run_together(programs) {
        Ok(values) => values.into_iter().map(Ok).collect(),
        Err(outcome) if programs.len() == 1 => vec![Err(outcome)],
        Err(_) => programs.chunks(programs.len().div_ceil(2)).flat_map(values_of_each).collect(),
    }
}

fn run_together(programs: &[&Runnable]) -> Result<Vec<Vec<i32>>> {
    // The libraries load as a program's own code would: before `main`, and not inside `dlopen`.
    let mut preload = format!("LD_PRELOAD={}", simulator().display());
    programs.iter().for_each(|program| preload += &format!(":{}", program.library.display()));
    // A wrongly linked kernel may never end.
    let mut command = simulated("timeout");
    command.args(["60", "env", &preload]).arg(runner());
    for program in programs {
        command.arg(&program.library).args(&program.calls);
    }
    let mut values = run(&mut command)?.values();
    Ok(programs.iter().map(|program| values.drain(..program.calls.len()).collect()).collect())
}

fn runner() -> &'static Path {
    static RUNNER: LazyLock<PathBuf> = LazyLock::new(|| {
        let scratch = Scratch::new();
        let mut compile = Command::new("c++");
        compile.arg(Path::new(PROJECT).join("tests/language/run.cpp")).arg("-ldl");
        Outcome::of(compile.arg("-o").arg(scratch.path("run"))).succeeds();
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("run-libraries");
        std::fs::rename(scratch.path("run"), &kept).unwrap();
        kept
    });
    &RUNNER
}
