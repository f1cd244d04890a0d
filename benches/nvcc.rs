//! Times hip-build under nvcc against `cc` and CMake, on the same sources and job count.

// A benchmark is no build script: it reads its own environment and starts its own processes.
#![allow(clippy::disallowed_methods)]

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod common;
#[path = "build/generated.rs"]
mod generated;
#[allow(dead_code, reason = "the benchmark for AMD uses the rest")]
#[path = "build/library.rs"]
mod library;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use hip_build::HipBuild;
use pico_args::Arguments;

use common::cargo::{HIP_BUILD, KernelCrate, PARALLEL_CC, Workspace, reported};

use common::{Finished, Result, Spread, command, run, write};
use library::Library;

const HELP: &str = "\
Usage: scripts/bench --toolchain nvcc [OPTIONS]

  --case NAME   times (the default), or memory, which builds ten times as many sources once
  --runs N      samples of each edit and each cold build (3)
  --units N     sources of kernels, beside an eighth as many of device functions (32)
  --jobs N      the default is one for each core
  --work DIR    the default is target/nvcc-bench
";

const EDITED_FILE: &str = "steps_0.cu";
const EDITED_TEXT: &str = "const double t = ";
const RUST_MAIN: &str = r#"unsafe extern "C" { fn launch_0_0(); }
fn main() { std::hint::black_box(launch_0_0 as *const ()); }"#;

/// One way to build the program.
struct Contender {
    /// Holds the file that is edited.
    sources: PathBuf,
    program: PathBuf,
    build: Command,
    /// Forgets all that was built from the sources.
    clean: Vec<Command>,
}

fn main() -> ExitCode {
    common::start(HELP, benchmark)
}

fn benchmark(mut arguments: Arguments) -> Result {
    let case: Option<String> = arguments.opt_value_from_str("--case")?;
    let runs = common::count(&mut arguments, "--runs", 3)?;
    let units = common::count(&mut arguments, "--units", 32)?;
    let jobs = common::jobs(&mut arguments)?;
    let work = common::work_folder(&mut arguments, "nvcc-bench")?;
    common::refuse_unknown(arguments)?;
    let bench =
        |units| Bench { libraries: generated::libraries(units, false), work: work.clone(), jobs };
    match case.as_deref() {
        None | Some("times") => bench(units).times(runs),
        Some("memory") => bench(10 * units).memory(),
        Some(other) => Err(format!("unknown case {other:?}; --help lists them").into()),
    }
}

struct Bench {
    libraries: Vec<Library>,
    work: PathBuf,
    jobs: usize,
}

impl Bench {
    fn times(&self, runs: usize) -> Result {
        let headers = self.headers()?;
        let mut release = [self.hip_build("ours", "release")?, self.cmake(&headers)?];
        let mut debug = [self.hip_build("ours", "dev")?, self.cc(&headers)?];
        // This compiles the build dependencies, which no sample includes.
        for contender in release[..1].iter_mut().chain(&mut debug) {
            run(&mut contender.build)?;
        }
        println!("| Case | hip-build | Peer | Times faster | Target |\n|---|---|---|---|---|");
        race("Cold, release", "CMake", "1", runs, &mut release, Contender::cold)?;
        race(
            "A kernel edited, release",
            "CMake",
            "more than 1",
            runs,
            &mut release,
            Contender::edit,
        )?;
        run(&mut debug[0].build)?;
        race("A kernel edited, debug", "cc", "10", runs, &mut debug, Contender::edit)
    }

    fn memory(&self) -> Result {
        let build = self.hip_build("large", "dev")?.cold()?;
        let sources: usize = self.libraries.iter().map(|library| library.units().count()).sum();
        let megabytes = reported(&build, "steps", "script peak:")? / 1e3;
        println!(
            "The script's own memory, {sources} sources: {megabytes:.0} MB (target: at most 100)"
        );
        Ok(())
    }

    /// The sources are HIP, so the peers need the headers that a build of ours writes for nvcc.
    fn headers(&self) -> Result<PathBuf> {
        let (folder, mut build) = (self.work.join("headers"), HipBuild::new());
        write(&folder.join("empty.hip"), "")?;
        build
            .source(folder.join("empty.hip"))
            .arch("sm_90")
            .out_dir(&folder)
            .cargo_metadata(false)
            .try_compile("empty")?;
        Ok(folder.join(concat!("hip-build/include-", env!("CARGO_PKG_VERSION"), "/nvidia")))
    }

    /// Gives the names of the sources. They end in `.cu`, which is how the peers know them.
    fn write_sources(library: &Library, folder: &Path) -> Result<Vec<String>> {
        let rename = |name: &str| name.replace(".hip", ".cu");
        library
            .files
            .iter()
            .try_for_each(|(name, text)| write(&folder.join(rename(name)), text))?;
        Ok(library.units().map(rename).collect())
    }

    fn write_all_sources(&self, folder: &Path) -> Result<Vec<String>> {
        let lists = self.libraries.iter().map(|library| Self::write_sources(library, folder));
        Ok(lists.collect::<Result<Vec<_>>>()?.concat())
    }

    fn workspace(&self, name: &str, build_dependency: &str) -> Result<Workspace> {
        let (root, build_dependency) = (self.work.join(name), build_dependency.to_owned());
        let workspace =
            Workspace { target: self.work.join("target"), root, jobs: self.jobs, build_dependency };
        workspace.create().map(|()| workspace)
    }

    fn with_cargo(
        &self,
        workspace: &Workspace,
        packages: &[&str],
        profile: &str,
    ) -> Result<Contender> {
        let (top, app) = (packages[packages.len() - 1], format!("{}-app", packages[0]));
        workspace.add_program(&app, &[top.to_owned()], RUST_MAIN)?;
        let folder = workspace.output_folder(profile);
        let (build, mut clean) = (workspace.build_command(profile, &app), workspace.cargo("clean"));
        clean.args(["--profile", profile]).args(packages.iter().flat_map(|it| ["--package", it]));
        // The cache that all scripts of a target folder share lies in the `scratch` crate's folder.
        let mut forget = command("find");
        forget.arg(&self.work).args([
            "-path",
            &format!("{}/build/scratch-*/out/*", folder.display()),
            "-delete",
        ]);
        let sources = workspace.folder(top).join("hip");
        Ok(Contender { sources, program: folder.join(app), build, clean: vec![clean, forget] })
    }

    /// A crate for each library.
    fn hip_build(&self, name: &str, profile: &str) -> Result<Contender> {
        let workspace = self.workspace(name, HIP_BUILD)?;
        for library in &self.libraries {
            let names = Self::write_sources(library, &workspace.folder(library.name).join("hip"))?;
            workspace.add_kernel_crate(&KernelCrate {
                name: library.name,
                dependencies: &Vec::from_iter(library.calls.map(String::from)),
                sources: &Vec::from_iter(names.iter().map(|name| format!("hip/{name}"))),
                settings: r#".arch("sm_90")"#,
                rust: "",
            })?;
        }
        self.with_cargo(
            &workspace,
            &Vec::from_iter(self.libraries.iter().map(|it| it.name)),
            profile,
        )
    }

    /// One crate for all, since `cc` cannot link device code across crates.
    fn cc(&self, headers: &Path) -> Result<Contender> {
        let workspace = self.workspace("cc", PARALLEL_CC)?;
        let sources = self.write_all_sources(&workspace.folder("all").join("hip"))?;
        let files = Vec::from_iter(sources.iter().map(|name| format!("hip/{name}")));
        let calls = format!(
            r#".cuda(true).cudart("static").flag("-arch=sm_90").flags(["-isystem", {headers:?}])
        .define("__HIP_PLATFORM_NVIDIA__", None).files({files:?})"#
        );
        workspace.add_cc_crate("all", &calls, "")?;
        self.with_cargo(&workspace, &["all"], "dev")
    }

    fn cmake(&self, headers: &Path) -> Result<Contender> {
        let (sources, folder) = (self.work.join("cmake"), self.work.join("cmake/build"));
        let names = self.write_all_sources(&sources)?.join(" ");
        let main =
            "extern \"C\" void launch_0_0();\nint main() { auto* volatile kept = launch_0_0; }";
        write(&sources.join("main.cpp"), main)?;
        let project = format!(
            "cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX CUDA)
add_executable(app main.cpp {names})
target_include_directories(app SYSTEM PRIVATE {headers:?})
target_compile_definitions(app PRIVATE __HIP_PLATFORM_NVIDIA__)
set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON INTERPROCEDURAL_OPTIMIZATION ON)
"
        );
        write(&sources.join("CMakeLists.txt"), &project)?;
        let mut configure = command("cmake");
        configure.args(["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_ARCHITECTURES=90"]);
        configure.envs(env::var_os("NVCC").map(|nvcc| ("CUDACXX", nvcc)));
        run(configure.arg("-S").arg(&sources).arg("-B").arg(&folder))?;
        let [mut build, mut clean] = ["ninja"; 2].map(command);
        build.current_dir(&folder).args(["-j", &self.jobs.to_string()]);
        clean.current_dir(&folder).arg("clean");
        Ok(Contender { sources, program: folder.join("app"), build, clean: vec![clean] })
    }
}

impl Contender {
    fn cold(&mut self) -> Result<Finished> {
        self.clean.iter_mut().try_for_each(|command| run(command).map(drop))?;
        run(&mut self.build)
    }

    /// Gives one kernel's constant a value that no cache has seen.
    fn edit(&mut self) -> Result<Finished> {
        let (file, before) = (self.sources.join(EDITED_FILE), fs::read(&self.program)?);
        let new = format!("{EDITED_TEXT}{}.0 + ", fastrand::u32(..));
        write(&file, &fs::read_to_string(&file)?.replacen(EDITED_TEXT, &new, 1))?;
        let build = run(&mut self.build)?;
        match fs::read(&self.program)? == before {
            true => Err(format!("an edit to {file:?} did not change the program").into()),
            false => Ok(build),
        }
    }
}

/// Prints one row. The two take turns, so that a drift in the machine's speed touches them alike.
fn race(
    case: &str,
    peer: &str,
    target: &str,
    runs: usize,
    contenders: &mut [Contender; 2],
    sample: fn(&mut Contender) -> Result<Finished>,
) -> Result {
    let mut seconds = [Vec::new(), Vec::new()];
    for turn in (0..runs).flat_map(|_| 0..2) {
        let build = sample(&mut contenders[turn])?;
        write(&contenders[turn].sources.with_extension("log"), &build.output)?;
        seconds[turn].push(build.seconds);
    }
    let [ours, theirs] = seconds.map(|samples| Spread::of(samples).map_or(0.0, |it| it.median));
    println!("| {case} | {ours:.2} s | {peer}: {theirs:.2} s | {:.2} | {target} |", theirs / ours);
    Ok(())
}
