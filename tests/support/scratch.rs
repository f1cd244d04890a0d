//! A test's own folder.

use std::fs;
use std::path::{Path, PathBuf};

use hip_build::{Artifacts, HipBuild};

use super::crate_files::write_if_changed;
use super::{ARCH, Outcome, TEST_INCLUDE, clang, simulated, toolchain};

/// A folder that is removed unless the test fails. Paths given to its methods are relative to it.
///
/// ```ignore
/// let scratch = Scratch::new();
/// let source = scratch.hip("answer.hip", "ON_GPU(answer, 42)");
/// let artifacts = scratch.builder().rdc_source(source).try_compile("answer").unwrap();
/// assert_eq!(scratch.run(&artifacts, ["answer"]).values(), [42]);
/// ```
pub struct Scratch {
    root: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        let parent = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tests");
        fs::create_dir_all(&parent).unwrap();
        Self { root: tempfile::Builder::new().prefix("t").tempdir_in(parent).unwrap().keep() }
    }

    /// Leaves the folder in place, and gives its path.
    pub fn keep(self) -> PathBuf {
        std::mem::ManuallyDrop::new(self).root.clone()
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// Writes a file, with its folders, and returns its whole path.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        write_if_changed(&path, content).unwrap();
        path
    }

    /// Writes a source whose first line includes `test.h`.
    pub fn hip(&self, path: impl AsRef<Path>, code: &str) -> PathBuf {
        self.write(path, hip_source(code, false))
    }

    /// A builder that works outside Cargo, into `out`, for [`ARCH`], without HIP's headers.
    pub fn builder(&self) -> HipBuild {
        let mut build = self.bare_builder();
        build.arch(ARCH).flag("-nogpuinc");
        build
    }

    /// Like [`Self::builder`], but with HIP's headers and no architecture.
    pub fn bare_builder(&self) -> HipBuild {
        let mut build = HipBuild::new();
        build.out_dir(self.path("out")).cargo_metadata(false).include(TEST_INCLUDE);
        build
    }

    /// Links the archives into a C++ program that prints what each `int function()` returns.
    pub fn link<'a>(
        &self,
        artifacts: &Artifacts,
        functions: impl IntoIterator<Item = &'a str>,
    ) -> PathBuf {
        let main = self.write("main.cpp", cpp_main(functions));
        let program = self.path("program");
        let mut link = std::process::Command::new("c++");
        link.arg(main).arg("-o").arg(&program);
        link.arg("-Wl,--whole-archive").args(artifacts.archives()).arg("-Wl,--no-whole-archive");
        Outcome::of(link.arg("-L").arg(toolchain().library_dir()).arg("-lamdhip64")).succeeds();
        program
    }

    /// Runs the program of [`Self::link`] on the simulator.
    pub fn run<'a>(
        &self,
        artifacts: &Artifacts,
        functions: impl IntoIterator<Item = &'a str>,
    ) -> Outcome {
        Outcome::of(&mut simulated(self.link(artifacts, functions))).succeeds()
    }

    /// The reference: the same program from one plain `clang -fgpu-rdc` command.
    pub fn link_with_clang<'a>(
        &self,
        flags_and_sources: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
        functions: impl IntoIterator<Item = &'a str>,
    ) -> PathBuf {
        let main = self.write("reference.cpp", cpp_main(functions));
        let (object, program) = (self.path("reference.o"), self.path("reference"));
        let mut compile = std::process::Command::new("c++");
        Outcome::of(compile.arg("-c").arg(main).arg("-o").arg(&object)).succeeds();
        let mut link = clang();
        // Left to itself, clang 23 looks for the runtime in a folder where Debian does not put it.
        link.args(["-fgpu-rdc", "--hip-link", "-no-hip-rt", "-O3", "-fPIC"])
            .arg(format!("--offload-arch={ARCH}"));
        link.arg(object).args(["-x", "hip"]).args(flags_and_sources).arg("-o").arg(&program);
        Outcome::of(link.arg("-L").arg(toolchain().library_dir()).arg("-lamdhip64")).succeeds();
        program
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("kept {}", self.root.display());
        } else {
            fs::remove_dir_all(&self.root).unwrap();
        }
    }
}

/// `code` starts on line 2, or on line 3 after the real headers.
pub fn hip_source(code: &str, real_headers: bool) -> String {
    let first = if real_headers { "#include <hip/hip_runtime.h>\n" } else { "" };
    format!("{first}#include <test.h>\n{code}\n")
}

pub fn cpp_main<'a>(functions: impl IntoIterator<Item = &'a str>) -> String {
    let mut declarations = String::from("extern \"C\" int printf(const char*, ...);\n");
    let mut calls = String::new();
    for function in functions {
        declarations += &format!("extern \"C\" int {function}();\n");
        calls += &format!("  printf(\"{function} = %d\\n\", {function}());\n");
    }
    format!("{declarations}int main() {{\n{calls}}}\n")
}
