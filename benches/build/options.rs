//! The command line.

use std::path::PathBuf;

use pico_args::Arguments;

use crate::common::{self, Result};

pub const HELP: &str = "\
Times hip-build against `cc`, CMake with Ninja, and BLT's early device link.

Usage: scripts/bench [--toolchain NAME] [OPTIONS]

  --workload LIST   ordinary sources: beam (hyperbeam), sort (rocPRIM's), data (a large table)
                    relocatable ones: heavy (with heavy headers), independent, shared, large
                    (independent at ten times the size), real, noinline, table, tiny
  --case LIST       cold, kernel, host, library (three edits), warm (a clean build with a warm
                    cache), startup (of tiny), clippy (after `cargo check`, of beam),
                    quality (of the last cold builds), compile (of hip-build itself)
  --contender LIST  hip-build (a release build), incremental (a debug build), bindings (that too),
                    released and released-incremental (the last release), cc, cmake, blt
  --runs N          samples of each timing [default: 3]
  --units N         units of kernels; a quarter in heavy, noinline and table [default: 32]
  --scale N         how many times larger large and tiny are [default: 10]
  --jobs N          jobs for every contender [default: all processors]
  --work FOLDER     keeps builds, logs and results [default: target/build-bench]
  --simulator FILE  libgpu_sim.so, for startup; scripts/bench gives it
  --add             add to the saved samples of a row instead of replacing them
  --prepare         time nothing; only fetch, configure and make the base that the cases need
  --report          measure nothing; print the saved results
  --chart FILE      also write the results as an SVG chart

A LIST is separated by commas, and is everything by default. Each sample is saved as it is taken.
";

/// An enum whose variants have names on the command line and in the saved results.
macro_rules! choices {
    ($type:ident { $($variant:ident = $name:literal),+ }) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum $type { $($variant),+ }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }
    };
}

choices!(Workload {
    Beam = "beam",
    Sort = "sort",
    Data = "data",
    Heavy = "heavy",
    Independent = "independent",
    Shared = "shared",
    Large = "large",
    Real = "real",
    Noinline = "noinline",
    Table = "table",
    Tiny = "tiny"
});
choices!(Contender {
    HipBuild = "hip-build",
    Incremental = "incremental",
    Bindings = "bindings",
    Released = "released",
    ReleasedIncremental = "released-incremental",
    Cc = "cc",
    Cmake = "cmake",
    Blt = "blt"
});
choices!(Case {
    Cold = "cold",
    Kernel = "kernel",
    Host = "host",
    Library = "library",
    Warm = "warm",
    Startup = "startup",
    Clippy = "clippy",
    Quality = "quality",
    Compile = "compile"
});

pub struct Options {
    pub workloads: Vec<Workload>,
    pub cases: Vec<Case>,
    pub contenders: Vec<Contender>,
    pub runs: usize,
    pub units: usize,
    pub scale: usize,
    pub jobs: usize,
    pub work: PathBuf,
    pub simulator: Option<PathBuf>,
    pub add: bool,
    pub prepare: bool,
    pub report: bool,
    pub chart: Option<PathBuf>,
}

impl Options {
    pub fn parse(mut arguments: Arguments) -> Result<Self> {
        let given = &mut arguments;
        let options = Self {
            workloads: list(given, "--workload", Workload::ALL, Workload::name)?,
            cases: list(given, "--case", Case::ALL, Case::name)?,
            contenders: list(given, "--contender", Contender::ALL, Contender::name)?,
            runs: common::count(given, "--runs", 3)?,
            units: common::count(given, "--units", 32)?,
            scale: common::count(given, "--scale", 10)?,
            jobs: common::jobs(given)?,
            work: common::work_folder(given, "build-bench")?,
            simulator: given.opt_value_from_str("--simulator")?,
            add: given.contains("--add"),
            prepare: given.contains("--prepare"),
            report: given.contains("--report"),
            chart: given.opt_value_from_str("--chart")?,
        };
        common::refuse_unknown(arguments)?;
        Ok(options)
    }

    /// Samples are comparable only within one such folder.
    pub fn series_folder(&self) -> PathBuf {
        self.work.join(format!("units-{}-scale-{}-jobs-{}", self.units, self.scale, self.jobs))
    }
}

fn list<T: Copy>(
    arguments: &mut Arguments,
    option: &'static str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> Result<Vec<T>> {
    let Some(text) = arguments.opt_value_from_str::<_, String>(option)? else {
        return Ok(all.to_vec());
    };
    let known: Vec<_> = all.iter().map(|&choice| name(choice)).collect();
    let wanted: Vec<_> = text.split(',').collect();
    if let Some(unknown) = wanted.iter().find(|word| !known.contains(word)) {
        return Err(format!("{option} takes {}, not `{unknown}`", known.join(", ")).into());
    }
    Ok(all.iter().copied().filter(|&choice| wanted.contains(&name(choice))).collect())
}
