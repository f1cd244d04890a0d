//! The contenders that Cargo runs, hip-build and `cc`: a crate for each library, and a program without a build script.

use std::fs;
use std::path::{Path, PathBuf};

use hip_build::Toolchain;

use crate::common::cargo::{HIP_BUILD, KernelCrate, PARALLEL_CC, Workspace, reported};
use crate::common::{Finished, Result, remove_folder, run};
use crate::library::Library;
use crate::options::{Contender, Workload};
use crate::project::{BuildSystem, write_missing_sources};
use crate::{Bench, recipes, released};

pub struct WithCargo {
    workspace: Workspace,
    workload: Workload,
    contender: Contender,
    libraries: Vec<String>,
}

/// All share a target folder, so that hip-build is compiled once, and so need own names.
fn package(workload: Workload, contender: Contender, part: &str) -> String {
    format!("{}_{}_{part}", workload.name(), contender.name().replace('-', "_"))
}

impl WithCargo {
    pub fn open(
        bench: &Bench,
        workload: Workload,
        contender: Contender,
        libraries: &[Library],
        root: &Path,
    ) -> Result<Self> {
        let target = bench.folder.join("target");
        let build_dependency = match contender {
            Contender::Cc => PARALLEL_CC.to_owned(),
            Contender::Released | Contender::ReleasedIncremental => {
                released::unpack(&bench.folder.join("released"))?
            }
            _ => HIP_BUILD.to_owned(),
        };
        let jobs = bench.options.jobs;
        let workspace = Workspace { root: root.into(), target, jobs, build_dependency };
        let names = libraries.iter().map(|it| package(workload, contender, it.name)).collect();
        let this = Self { workspace, workload, contender, libraries: names };
        this.workspace.create()?;
        let mut main = String::from("fn main() {\n");
        for (library, name) in libraries.iter().zip(&this.libraries) {
            this.add_library(&bench.toolchain, library, name)?;
            let Some(function) = library.entry_points.first() else { continue };
            main += &match workload.is_run() {
                true => format!("    std::process::exit(unsafe {{ {name}::{function}() }});\n"),
                false => format!("    std::hint::black_box({name}::{function} as *const ());\n"),
            };
        }
        this.workspace.add_program(&this.package("program"), &this.libraries, &(main + "}\n"))?;
        this.workspace.add_empty_user(&this.package("tools"))?;
        this.compile_hip_build()?;
        Ok(this)
    }

    fn package(&self, part: &str) -> String {
        package(self.workload, self.contender, part)
    }

    fn profile(&self) -> &'static str {
        match self.contender {
            Contender::Incremental | Contender::ReleasedIncremental | Contender::Bindings => "dev",
            _ => "release",
        }
    }

    fn add_library(&self, toolchain: &Toolchain, library: &Library, name: &str) -> Result {
        write_missing_sources(library, &self.source_folder(library.name))?;
        let sources: Vec<_> = library.units().map(|unit| format!("hip/{unit}")).collect();
        let declarations =
            library.entry_points.iter().map(|name| format!("    pub fn {name}() -> i32;\n"));
        let rust = format!("unsafe extern \"C\" {{\n{}}}\n", declarations.collect::<String>());
        if self.contender == Contender::Cc {
            let runtime = format!("#[link(name = \"amdhip64\")]\n{rust}");
            return self.workspace.add_cc_crate(
                name,
                &self.cc_calls(toolchain, library, &sources),
                &runtime,
            );
        }
        // A debug build would not optimise host code, and the peers do.
        let mut settings = format!(".opt_level(3).archs({:?})", self.workload.archs());
        let relocatable: &[_] = if self.workload.is_relocatable() {
            settings += ".early_rdc(true)";
            &sources
        } else {
            settings.extend(sources.iter().map(|source| format!(".source({source:?})")));
            &[]
        };
        settings.extend(self.workload.flags().iter().map(|flag| format!(".flag({flag:?})")));
        settings.extend(library.include.iter().map(|folder| format!(".include({folder:?})")));
        if self.contender == Contender::Bindings {
            settings += ".emit(hip_build::Output::Bindings)";
        }
        self.workspace.add_kernel_crate(&KernelCrate {
            name,
            dependencies: library.calls.map(|callee| self.package(callee)).as_slice(),
            sources: relocatable,
            settings: &settings,
            rust: &rust,
        })
    }

    fn cc_calls(&self, toolchain: &Toolchain, library: &Library, sources: &[String]) -> String {
        let mut flags = toolchain.clang_flags().to_vec();
        flags.extend(recipes::flags(self.workload).into_iter().chain(["-xhip"]).map(String::from));
        flags.extend(self.workload.archs().iter().map(|arch| format!("--offload-arch={arch}")));
        flags.extend(library.include.iter().map(|folder| format!("-I{}", folder.display())));
        let clang = toolchain.llvm_bin_dir().join("clang++");
        format!(
            ".cpp(true).warnings(false).compiler({clang:?}).flags({flags:?}).files({sources:?})"
        )
    }

    /// The one part of `cargo build` that is not timed.
    fn compile_hip_build(&self) -> Result {
        run(&mut self.workspace.build_command(self.profile(), &self.package("tools"))).map(drop)
    }

    /// A cache of its own keeps one contender from finding what another compiled.
    fn cache_folder(&self) -> PathBuf {
        self.workspace.root.join("cache")
    }

    fn build_program(&self) -> Result<Finished> {
        let mut cargo = self.workspace.build_command(self.profile(), &self.package("program"));
        run(cargo.env("HIP_BUILD_CACHE_DIR", self.cache_folder()))
    }

    /// Runs `cargo check` from nothing and then `cargo clippy`, with no cache but the default one.
    pub fn clippy_after_check(&self) -> Result<Finished> {
        self.clean()?;
        self.forget()?;
        let arguments = ["--release", "--package", &self.package("program")];
        let check = run(self.workspace.cargo("check").args(arguments))?;
        if count_steps(&check, "compiled") == 0.0 {
            return Err(format!("`cargo check` compiled no source:\n{}", check.output).into());
        }
        run(self.workspace.cargo("clippy").args(arguments))
    }
}

impl BuildSystem for WithCargo {
    fn source_folder(&self, library: &str) -> PathBuf {
        self.workspace.folder(&self.package(library)).join("hip")
    }

    fn program(&self) -> PathBuf {
        self.workspace.output_folder(self.profile()).join(self.package("program"))
    }

    fn clean(&self) -> Result {
        self.compile_hip_build()?;
        let packages = self.libraries.iter().cloned().chain([self.package("program")]);
        let packages = packages.map(|name| format!("--package={name}"));
        run(self.workspace.cargo("clean").args(["--profile", self.profile()]).args(packages))
            .map(drop)
    }

    /// Precompiled headers lie in the target folder, even with `HIP_BUILD_CACHE_DIR`.
    fn forget(&self) -> Result {
        for folder in fs::read_dir(self.workspace.output_folder(self.profile()).join("build"))? {
            let folder = folder?;
            let is_scratch = folder.file_name().to_string_lossy().starts_with("scratch-");
            if is_scratch {
                remove_folder(&folder.path().join("out/hip-build"))?;
            }
        }
        remove_folder(&self.cache_folder())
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
        "the whole `cargo build`, with the build scripts' compile but not their dependencies', \
         and with `HIP_BUILD_VERBOSE` and `HIP_BUILD_CACHE_DIR` set; a cold build starts with \
         empty caches and fills them"
            .into()
    }
}

/// The largest peak of any build script in a cold build, in MB.
pub fn script_memory(
    build: &Finished,
    workload: Workload,
    contender: Contender,
    libraries: &[Library],
) -> Result<f64> {
    libraries.iter().try_fold(0.0, |most: f64, library| {
        let kibibytes =
            reported(build, &package(workload, contender, library.name), "script peak:")?;
        Ok(most.max(kibibytes * 1024.0 / 1e6))
    })
}

/// How many lines of the verbose log begin with `verb`.
pub fn count_steps(build: &Finished, verb: &str) -> f64 {
    build.output.matches(&format!(": hip-build: {verb} ")).count() as f64
}
