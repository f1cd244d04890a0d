//! Builds a [`Program`] in two ways: with hip-build, and with clang alone.
//!
//! Cargo and rustc would cost several seconds for each program. So one small program, `script.rs`,
//! plays every crate's build script with the variables that Cargo would set, and a C++ linker gets
//! the archives in Cargo's order.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::program::{CrateId, Flags, Linking, Program, Source, SourceKind, crate_name};
use crate::support::{
    ARCH, Outcome, PROJECT, Scratch, TEST_INCLUDE, clang, program_using_hip_build, simulated,
    toolchain,
};

const RUST_TARGET: &str = "x86_64-unknown-linux-gnu";

/// The error is the command that failed.
pub type Result<T> = std::result::Result<T, Box<Outcome>>;

pub struct Built {
    pub executable: PathBuf,
    pub fall_backs: Vec<FallBack>,
}

/// A unit that hip-build linked uncut, because it did not understand all of its IR.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FallBack {
    pub source: String,
    pub reason: String,
}

impl Program {
    pub fn build_with_hip_build(&self, scratch: &Scratch) -> Result<Built> {
        let mut scripts = Vec::new();
        for id in 0..self.crates.len() {
            let script = run(&mut self.script(id, scratch, &scripts)?)?;
            scripts.push(script);
        }
        let executable = scratch.path("by-hip-build");
        let dependents_first = scripts.iter().rev().flat_map(|script| printed(script, "archive="));
        let mut link = Command::new("c++");
        link.arg("-Wl,--whole-archive").args(dependents_first).arg("-Wl,--no-whole-archive");
        run(finish_link(&mut link, &executable))?;

        let lines = scripts.iter().flat_map(|it| printed(it, "cargo::warning=hip-build: uncut "));
        let fall_back = |line: &str| {
            let (source, reason) = line.split_once(": ").expect("a fall-back gives its reason");
            FallBack { source: source.to_owned(), reason: reason.to_owned() }
        };
        Ok(Built { executable, fall_backs: lines.map(fall_back).collect() })
    }

    /// The command of a crate's build script. `earlier` has the output of all crates before it.
    fn script(&self, id: CrateId, scratch: &Scratch, earlier: &[Outcome]) -> Result<Command> {
        static SCRIPT: LazyLock<PathBuf> =
            LazyLock::new(|| program_using_hip_build("any-script", include_str!("script.rs")));
        let (name, package) = (crate_name(id), &self.crates[id]);
        let Flags { opt_level, debug, standard } = package.flags;

        let mut command = Command::new(&*SCRIPT);
        command.args(["include", TEST_INCLUDE, "flag", "-nogpuinc", "std", standard]);
        command.args(["opt_level", &opt_level.to_string(), "debug", &debug.to_string()]);
        match package.linking {
            Linking::Early => &mut command,
            Linking::Deferred => command.args(["early_rdc", "false"]),
            Linking::WholeProgram => command.args(["whole_program", "true"]),
        };
        for (source, path) in self.write_sources(id, scratch) {
            match source.kind {
                SourceKind::Relocatable => command.arg("rdc_source").arg(path),
                SourceKind::Ordinary => command.arg("source").arg(path),
                SourceKind::Prebuilt(_) => {
                    command.arg("rdc_object").arg(compile(source, &path, package.flags)?)
                }
            };
        }

        let (folder, out_dir) = (scratch.path(&name), scratch.path(&name).join("out"));
        std::fs::create_dir_all(&out_dir).unwrap();
        command.current_dir(&folder).env("CARGO_MANIFEST_DIR", &folder).env("OUT_DIR", out_dir);
        command.envs([("HOST", RUST_TARGET), ("TARGET", RUST_TARGET), ("NUM_JOBS", "1")]);
        command.envs([("CARGO_PKG_NAME", &*name), ("CARGO_PKG_VERSION", "0.1.0")]);
        if id + 1 < self.crates.len() {
            command.env("CARGO_MANIFEST_LINKS", &name);
        }
        for &dependency in &package.dependencies {
            for pair in printed(&earlier[dependency], "cargo::metadata=") {
                let (key, value) = pair.split_once('=').unwrap();
                command.env(format!("DEP_{}_{key}", crate_name(dependency)).to_uppercase(), value);
            }
        }
        command.envs([("GPU_TARGETS", ARCH), ("HIP_BUILD_VERBOSE", "1")]);
        command.envs(self.variables.iter().cloned());
        Ok(command)
    }

    /// The reference: one `clang -fgpu-rdc` link. Dependents come first, so their weak symbols win.
    pub fn build_with_clang(&self, scratch: &Scratch) -> Result<PathBuf> {
        let mut link = clang();
        // Left to itself, clang 23 looks for the runtime in a folder where Debian does not put it.
        link.args(["-fgpu-rdc", "--hip-link", "-no-hip-rt", &format!("--offload-arch={ARCH}")]);
        let levels = self.crates.iter().map(|package| package.flags.opt_level);
        link.arg(format!("-O{}", levels.max().unwrap()));
        for (id, package) in self.crates.iter().enumerate().rev() {
            for (source, path) in self.write_sources(id, scratch) {
                let object = compile(source, &path, package.flags)?;
                match source.kind {
                    // As an input, clang would search it for relocatable device code.
                    SourceKind::Ordinary => link.arg("-Xlinker").arg(object),
                    _ => link.arg(object),
                };
            }
        }
        let executable = scratch.path("by-clang");
        run(finish_link(&mut link, &executable))?;
        Ok(executable)
    }

    /// What each of the calls returns on the simulator.
    pub fn values(&self, executable: &Path) -> Result<Vec<i32>> {
        let values = run(simulated(executable).args(&self.calls))?.values();
        assert_eq!(values.len(), self.calls.len());
        Ok(values)
    }
}

/// Compiles a source with plain clang, and gives the object.
fn compile(source: &Source, path: &Path, flags: Flags) -> Result<PathBuf> {
    let object = path.with_extension("o");
    let mut command = clang();
    command.args(["-c", "-fPIC", "-nogpuinc", &format!("--offload-arch={ARCH}")]);
    command.args([format!("-O{}", flags.opt_level), format!("-std={}", flags.standard)]);
    command.args(flags.debug.then_some("-g"));
    match source.kind {
        SourceKind::Ordinary => &mut command,
        SourceKind::Relocatable => command.arg("-fgpu-rdc"),
        SourceKind::Prebuilt(more) => command.arg("-fgpu-rdc").args(more),
    };
    run(command.arg(path).arg("-o").arg(&object))?;
    Ok(object)
}

/// Adds the HIP runtime, and a `main` that calls the functions which its arguments name.
fn finish_link<'a>(link: &'a mut Command, executable: &Path) -> &'a mut Command {
    static MAIN: LazyLock<PathBuf> = LazyLock::new(|| {
        let scratch = Scratch::new();
        let mut compile = Command::new("c++");
        compile.arg("-c").arg(Path::new(PROJECT).join("tests/standalone/call.cpp"));
        Outcome::of(compile.arg("-o").arg(scratch.path("call.o"))).succeeds();
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("call.o");
        std::fs::rename(scratch.path("call.o"), &kept).unwrap();
        kept
    });
    link.arg("-Xlinker").arg(&*MAIN).args(["-rdynamic", "-o"]).arg(executable);
    link.arg("-L").arg(toolchain().library_dir()).args(["-lamdhip64", "-ldl"])
}

fn run(command: &mut Command) -> Result<Outcome> {
    let outcome = Outcome::of(command);
    if outcome.success { Ok(outcome) } else { Err(Box::new(outcome)) }
}

/// The rest of each line of standard output that starts with `prefix`.
fn printed<'a>(outcome: &'a Outcome, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    outcome.stdout.lines().filter_map(move |line| line.strip_prefix(prefix))
}
