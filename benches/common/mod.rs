//! What the benchmarks need: timed commands, generated files and summaries of samples.

pub mod cargo;
#[path = "../../tests/support/crate_files.rs"]
pub mod crate_files;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, fmt, fs, thread};

use hip_build::Toolchain;
use pico_args::Arguments;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs a benchmark, unless `cargo test` started it.
pub fn start(help: &str, benchmark: fn(Arguments) -> Result) -> ExitCode {
    let mut arguments = Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        print!("{help}");
    } else if arguments.contains("--bench") {
        if let Err(error) = benchmark(arguments) {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

pub fn refuse_unknown(arguments: Arguments) -> Result {
    match arguments.finish().first() {
        Some(unknown) => Err(format!("unknown argument {unknown:?}; --help lists them").into()),
        None => Ok(()),
    }
}

/// The value of an option that counts something.
pub fn count(arguments: &mut Arguments, option: &'static str, default: usize) -> Result<usize> {
    match arguments.opt_value_from_str(option)?.unwrap_or(default) {
        0 => Err(format!("{option} must be at least 1").into()),
        count => Ok(count),
    }
}

pub fn jobs(arguments: &mut Arguments) -> Result<usize> {
    count(arguments, "--jobs", thread::available_parallelism()?.get())
}

pub fn work_folder(arguments: &mut Arguments, name: &str) -> Result<PathBuf> {
    let chosen: Option<PathBuf> = arguments.opt_value_from_str("--work")?;
    // Each Debian root has a `target/tmp` of its own, but one report covers all toolchains.
    let default = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(name);
    Ok(std::path::absolute(chosen.unwrap_or(default))?)
}

pub fn clang_major(toolchain: &Toolchain) -> Result<u32> {
    Ok(toolchain.clang_version().split('.').next().unwrap_or_default().parse()?)
}

/// A command that inherits nothing which would change one contender's work but not another's.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    const SETTINGS: [&str; 7] = [
        "HIP_BUILD_",
        "CARGO_PROFILE_",
        "CARGO_INCREMENTAL",
        "CARGO_MAKEFLAGS",
        "MAKEFLAGS",
        "RUSTC_WRAPPER",
        "CMAKE_",
    ];
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text != "HIP_BUILD_CLANG" && SETTINGS.iter().any(|prefix| text.starts_with(prefix)) {
            command.env_remove(&name);
        }
    }
    command
}

pub struct Finished {
    pub seconds: f64,
    /// Standard output, then standard error.
    pub output: String,
}

pub fn run(command: &mut Command) -> Result<Finished> {
    let program = command.get_program().to_owned();
    let start = Instant::now();
    let done = command.output().map_err(|error| format!("cannot start {program:?}: {error}"))?;
    let seconds = start.elapsed().as_secs_f64();
    let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    if !done.status.success() {
        let arguments: Vec<_> = command.get_args().collect();
        return Err(format!("{program:?} {arguments:?} failed:\n{output}").into());
    }
    Ok(Finished { seconds, output })
}

/// Leaves a file alone if it already has this text, so that builds stay fresh.
pub fn write(path: &Path, text: &str) -> Result {
    crate_files::write_if_changed(path, text)
        .map_err(|error| format!("cannot write {path:?}: {error}").into())
}

pub fn remove_folder(path: &Path) -> Result {
    if path.exists() {
        fs::remove_dir_all(path)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub struct Spread {
    pub least: f64,
    pub median: f64,
    pub most: f64,
}

impl Spread {
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let (least, most) = (*sorted.first()?, *sorted.last()?);
        let median = (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0;
        Some(Self { least, median, most })
    }
}

/// The median, then the range if there is one, to about three digits.
impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { least, median, most } = self;
        let digits = [100.0, 10.0, 1.0].iter().filter(|&limit| median < limit).count();
        write!(f, "{median:.digits$}")?;
        if least != most {
            write!(f, " ({least:.digits$}–{most:.digits$})")?;
        }
        Ok(())
    }
}

pub fn print_table_head(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "**missed**" }
}
