//! The contender hip-build: a crate for each library, and a program without a build script.

use std::path::{Path, PathBuf};

use crate::Bench;
use crate::common::cargo::{HIP_BUILD, KernelCrate, Workspace, reported};
use crate::common::{Finished, Result, run};
use crate::options::Workload;
use crate::project::{ARCHS, BuildSystem, Library, cache_folder, write_missing_sources};

pub struct WithCargo {
    workspace: Workspace,
    workload: Workload,
    libraries: Vec<String>,
}

/// Workloads share a target folder, so that hip-build is compiled once, and so need own names.
fn package(workload: Workload, part: &str) -> String {
    format!("{}_{part}", workload.name())
}

impl WithCargo {
    pub fn open(
        bench: &Bench,
        workload: Workload,
        libraries: &[Library],
        root: &Path,
    ) -> Result<Self> {
        let target = bench.folder.join("target");
        let workspace = Workspace { root: root.into(), target, jobs: bench.options.jobs };
        let names = libraries.iter().map(|library| package(workload, library.name)).collect();
        let this = Self { workspace, workload, libraries: names };
        this.workspace.create()?;
        let mut main = String::from("fn main() {\n");
        for (library, name) in libraries.iter().zip(&this.libraries) {
            this.add_library(library, name)?;
            if let Some(function) = library.entry_points.first() {
                main += &format!("    std::hint::black_box({name}::{function} as *const ());\n");
            }
        }
        this.workspace.add_program(&this.package("program"), &this.libraries, &(main + "}\n"))?;
        this.workspace.add_empty_user(&this.package("tools"), HIP_BUILD)?;
        this.compile_hip_build()?;
        Ok(this)
    }

    fn package(&self, part: &str) -> String {
        package(self.workload, part)
    }

    fn add_library(&self, library: &Library, name: &str) -> Result {
        write_missing_sources(library, &self.source_folder(library.name))?;
        let mut settings = format!(".early_rdc(true).archs({ARCHS:?})");
        if let Some(folder) = &library.include {
            settings += &format!(".include({folder:?})");
        }
        let declarations =
            library.entry_points.iter().map(|name| format!("    pub fn {name}();\n"));
        self.workspace.add_kernel_crate(&KernelCrate {
            name,
            dependencies: library.calls.map(|callee| self.package(callee)).as_slice(),
            sources: &library.units().map(|unit| format!("hip/{unit}")).collect::<Vec<_>>(),
            settings: &settings,
            rust: &format!("unsafe extern \"C\" {{\n{}}}\n", declarations.collect::<String>()),
        })
    }

    /// The one part of `cargo build` that is not timed.
    fn compile_hip_build(&self) -> Result {
        self.workspace.build(&self.package("tools")).map(drop)
    }

    fn build_program(&self) -> Result<Finished> {
        let mut cargo = self.workspace.build_command(&self.package("program"));
        run(cargo.env("HIP_BUILD_CACHE_DIR", cache_folder(&self.workspace.root)))
    }
}

impl BuildSystem for WithCargo {
    fn source_folder(&self, library: &str) -> PathBuf {
        self.workspace.folder(&self.package(library)).join("hip")
    }

    fn program(&self) -> PathBuf {
        self.workspace.target.join("release").join(self.package("program"))
    }

    fn clean(&self) -> Result {
        self.compile_hip_build()?;
        let packages = self.libraries.iter().cloned().chain([self.package("program")]);
        let packages = packages.map(|name| format!("--package={name}"));
        run(self.workspace.cargo("clean").arg("--release").args(packages)).map(drop)
    }

    fn settle(&self) -> Result {
        self.build_program().map(drop)
    }

    fn build(&self) -> Result<Finished> {
        let build = self.build_program()?;
        if build.output.contains("Compiling hip-build ") {
            return Err("hip-build's own source changed during the benchmark; run it again".into());
        }
        Ok(build)
    }

    fn note(&self) -> String {
        "the whole `cargo build --release`, with the build scripts' compile but not hip-build's own, \
         and with `HIP_BUILD_VERBOSE` and `HIP_BUILD_CACHE_DIR` set; a cold build starts with an \
         empty cache and fills it"
            .into()
    }
}

/// The largest peak of any build script in a cold build, in MB.
pub fn script_memory(build: &Finished, workload: Workload, libraries: &[Library]) -> Result<f64> {
    libraries.iter().try_fold(0.0, |most: f64, library| {
        let kibibytes = reported(build, &package(workload, library.name), "script peak:")?;
        Ok(most.max(kibibytes * 1024.0 / 1e6))
    })
}
