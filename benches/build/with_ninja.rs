//! The contenders that Ninja runs: CMake's `-fgpu-rdc` build, and BLT's early device link.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hip_build::Toolchain;

use crate::Bench;
use crate::common::{Finished, Result, command, remove_folder, run, write};
use crate::library::Library;
use crate::options::Workload;
use crate::project::{BuildSystem, write_missing_sources};
use crate::recipes::{self, DeviceLink};

/// CMake defines this for HIP sources, and clang refuses a precompiled header that lacks it.
const CMAKE_DEFINE: &str = "-D__HIP_ROCclr__=1";

pub struct WithNinja {
    workload: Workload,
    root: PathBuf,
    jobs: usize,
    toolchain: Toolchain,
    object_targets: Vec<String>,
}

impl WithNinja {
    pub fn cmake(
        bench: &Bench,
        workload: Workload,
        libraries: &[Library],
        root: &Path,
    ) -> Result<Self> {
        let this = Self::lay_out(bench, workload, libraries, root)?;
        this.configure_once(|| match this.run_cmake(libraries) {
            Ok(version) => Ok(format!("{version} with Ninja; the configure step is not timed")),
            Err(error) if error.to_string().contains("CMake Error") => {
                remove_folder(&this.build_folder())?;
                write(&root.join("cmake-error.log"), &error.to_string())?;
                this.write_ninja_file(libraries, DeviceLink::Last)?;
                Ok("CMake's HIP language rejects this toolchain, so a Ninja file runs the same \
                    commands"
                    .into())
            }
            Err(error) => Err(error),
        })?;
        Ok(this)
    }

    pub fn blt(
        bench: &Bench,
        workload: Workload,
        libraries: &[Library],
        root: &Path,
    ) -> Result<Self> {
        let this = Self::lay_out(bench, workload, libraries, root)?;
        this.configure_once(|| {
            let models = miniature(libraries);
            let trial = Self::lay_out(bench, workload, &models, &root.join("trial"))?;
            trial.write_ninja_file(&models, DeviceLink::EachLibrary)?;
            let Err(error) = trial.build() else {
                this.write_ninja_file(libraries, DeviceLink::EachLibrary)?;
                return Ok("a Ninja file with one early device link for each library".into());
            };
            let error = error.to_string();
            let refusal = ["undefined hidden symbol", "undefined symbol", "multiple definition"]
                .into_iter()
                .find(|refusal| error.contains(refusal))
                .ok_or(error)?;
            this.write_ninja_file(libraries, DeviceLink::AllLibraries)?;
            Ok(format!(
                "one early device link for each library fails ({refusal}), so a Ninja file makes \
                 one for both"
            ))
        })?;
        Ok(this)
    }

    fn lay_out(
        bench: &Bench,
        workload: Workload,
        libraries: &[Library],
        root: &Path,
    ) -> Result<Self> {
        for library in libraries {
            write_missing_sources(library, &root.join(library.name))?;
        }
        write(&root.join("main.cpp"), &recipes::main_source(workload, libraries))?;
        Ok(Self {
            workload,
            root: root.into(),
            jobs: bench.options.jobs,
            toolchain: bench.toolchain.clone(),
            object_targets: libraries.iter().map(|it| format!("{}_objects", it.name)).collect(),
        })
    }

    /// `configure` returns the note, whose file then marks the step as done.
    fn configure_once(&self, configure: impl FnOnce() -> Result<String>) -> Result {
        let note = self.root.join("note");
        if note.exists() { Ok(()) } else { write(&note, &configure()?) }
    }

    fn build_folder(&self) -> PathBuf {
        self.root.join("build")
    }

    fn compiler(&self) -> PathBuf {
        self.toolchain.llvm_bin_dir().join("clang++")
    }

    fn write_ninja_file(&self, libraries: &[Library], link: DeviceLink) -> Result {
        let text = recipes::ninja_file(&self.toolchain, self.workload, libraries, link);
        write(&self.build_folder().join("build.ninja"), &text)
    }

    /// Returns CMake's name and version.
    fn run_cmake(&self, libraries: &[Library]) -> Result<String> {
        write(&self.root.join("CMakeLists.txt"), &recipes::cmake_lists(libraries))?;
        let flags =
            [self.toolchain.clang_flags().join(" "), recipes::flags(self.workload).join(" ")]
                .join(" ");
        let mut cmake = command("cmake");
        cmake.current_dir(&self.root).args(["-GNinja", "-S.", "-Bbuild", "-DCMAKE_CXX_FLAGS=-O3"]);
        cmake.args(
            ["CXX", "HIP"].map(|it| format!("-DCMAKE_{it}_COMPILER={}", self.compiler().display())),
        );
        cmake.arg(format!("-DCMAKE_HIP_ARCHITECTURES={}", self.workload.archs().join(";")));
        run(cmake.arg(format!("-DCMAKE_HIP_FLAGS={flags}")))?;
        let version = run(command("cmake").arg("--version"))?.output;
        Ok(version.lines().next().unwrap_or_default().replace("cmake version", "CMake"))
    }

    fn ninja(&self) -> Command {
        let mut ninja = command("ninja");
        ninja.current_dir(self.build_folder()).args(["-v", "-j", &self.jobs.to_string()]);
        ninja
    }

    /// Makes one precompiled `hip_runtime.h` for each pass, and returns the `CCC_OVERRIDE_OPTIONS`
    /// that add them to a command without Ninja's knowledge. Clang picks from the folder the header
    /// that fits a pass, and a macro tells the two architectures apart.
    fn precompile_header(&self) -> Result<String> {
        let folder = self.build_folder();
        write(&folder.join("runtime.hip"), "#include <hip/hip_runtime.h>\n")?;
        fs::create_dir_all(folder.join("headers"))?;
        let precompile = |name: &str, pass: &[&str]| {
            let header = folder.join("headers").join(name);
            let mut clang = command(self.compiler());
            clang.current_dir(&folder).args(self.toolchain.clang_flags());
            clang.args(recipes::flags(self.workload)).args(pass).arg(CMAKE_DEFINE);
            clang.args(["-S", "-emit-llvm", "-Xclang", "-emit-pch", "-xhip", "runtime.hip", "-o"]);
            if header.exists() { Ok(()) } else { run(clang.arg(header)).map(drop) }
        };
        let mut options = format!("# +{CMAKE_DEFINE} +-Xclang +-include-pch +-Xclang +headers");
        let archs = self.workload.archs();
        for arch in archs {
            let (target, tag) = (format!("--offload-arch={arch}"), format!("-DBENCH_PASS={arch}"));
            precompile(arch, &["--cuda-device-only", "--no-gpu-bundle-output", &target, &tag])?;
            options += &format!(" +-Xarch_{arch} +{tag}");
        }
        precompile("host", &["--cuda-host-only", &format!("--offload-arch={}", archs[0])])?;
        Ok(options)
    }
}

impl BuildSystem for WithNinja {
    fn source_folder(&self, library: &str) -> PathBuf {
        self.root.join(library)
    }

    fn program(&self) -> PathBuf {
        self.build_folder().join("program")
    }

    fn clean(&self) -> Result {
        run(self.ninja().args(["-t", "clean"])).map(drop)
    }

    /// Every edit redoes the whole link, so objects are all the base that it needs. Where no cold
    /// build left them, a precompiled header makes them in a third of the time. No timed command
    /// ever uses that header.
    fn settle(&self) -> Result {
        run(self.ninja().arg("main"))?;
        let mut objects = self.ninja();
        if !self.program().exists() && self.workload.is_generated() {
            objects.env("CCC_OVERRIDE_OPTIONS", self.precompile_header()?);
        }
        run(objects.args(&self.object_targets)).map(drop)
    }

    fn build(&self) -> Result<Finished> {
        run(self.ninja().arg("program"))
    }

    fn note(&self) -> String {
        fs::read_to_string(self.root.join("note")).unwrap_or_default()
    }
}

/// Libraries of one kernel each that call one another as the real ones do, to try a link cheaply.
fn miniature(libraries: &[Library]) -> Vec<Library> {
    let shrink = |library: &Library| {
        let (name, callee) = (library.name, library.calls.unwrap_or(library.name));
        let source = format!(
            "#include <hip/hip_runtime.h>
__device__ int {callee}_value();
__device__ int {name}_value() {{ return 1; }}
__global__ void {name}_kernel(int* out) {{ *out = {callee}_value(); }}
extern \"C\" void {name}_launch(int* out) {{ {name}_kernel<<<1, 1>>>(out); }}
"
        );
        let (files, entry_points) =
            (vec![("unit.hip".into(), source)], vec![format!("{name}_launch")]);
        Library { files, entry_points, ..Library::named(name) }
    };
    libraries.iter().map(shrink).collect()
}
