//! Builds a [`Program`] in two ways: with hip-build, and with clang alone.
//!
//! Cargo and rustc would cost several seconds for each program. So one small program, `script.rs`,
//! plays every crate's build script with the variables that Cargo would set, and a C++ linker gets
//! the archives in Cargo's order.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::program::{CrateId, Flags, Linking, Program, SourceKind, crate_name};
use crate::running::Runnable;
use crate::support::{
    ARCH, Outcome, Scratch, TEST_INCLUDE, clang, program_using_hip_build, toolchain,
};

const RUST_TARGET: &str = "x86_64-unknown-linux-gnu";

/// The error is the command that failed.
pub type Result<T> = std::result::Result<T, Box<Outcome>>;

pub struct Built {
    pub runnable: Runnable,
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
        let dependents_first = scripts.iter().rev().flat_map(|script| printed(script, "archive="));
        let mut link = Command::new("c++");
        link.arg("-Wl,--whole-archive").args(dependents_first).arg("-Wl,--no-whole-archive");
        let runnable = self.link(link, scratch.path("by-hip-build.so"))?;

        let lines = scripts.iter().flat_map(|it| printed(it, "cargo:warning=hip-build: uncut "));
        let fall_back = |line: &str| {
            let (source, reason) = line.split_once(": ").expect("a fall-back gives its reason");
            FallBack { source: source.to_owned(), reason: reason.to_owned() }
        };
        Ok(Built { runnable, fall_backs: lines.map(fall_back).collect() })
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
                SourceKind::Prebuilt(_) => command.arg("rdc_object").arg(compile(
                    source.kind,
                    &path,
                    package.flags,
                    scratch,
                )?),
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
            for pair in printed(&earlier[dependency], "cargo:") {
                let (key, value) = pair.split_once('=').unwrap();
                command.env(format!("DEP_{}_{key}", crate_name(dependency)).to_uppercase(), value);
            }
        }
        command.envs([("GPU_TARGETS", ARCH), ("HIP_BUILD_VERBOSE", "1")]);
        command.envs(self.variables.iter().cloned());
        Ok(command)
    }

    /// The reference: one `clang -fgpu-rdc` link. Dependents come first, so their weak symbols win.
    pub fn build_with_clang(&self, scratch: &Scratch) -> Result<Runnable> {
        let flags = self.crates.iter().map(|package| package.flags);
        let flags = flags.max_by_key(|flags| flags.opt_level).unwrap();
        let mut link = plain_clang(flags, scratch);
        // Left to itself, clang 23 looks for the runtime in a folder where Debian does not put it.
        link.args(["-fgpu-rdc", "--hip-link", "-no-hip-rt"]);
        let mut sources = Vec::new();
        for (id, package) in self.crates.iter().enumerate().rev() {
            let written = self.write_sources(id, scratch).into_iter();
            sources.extend(written.map(|(source, path)| (source.kind, path, package.flags)));
        }
        // One command for all starts half as many processes.
        let is_one_command = sources.iter().all(|(kind, _, own_flags)| {
            *kind == SourceKind::Ordinary || (*kind, *own_flags) == (SourceKind::Relocatable, flags)
        });
        for (kind, path, flags) in sources {
            match kind {
                // As an input, clang would search it for relocatable device code.
                SourceKind::Ordinary => {
                    link.arg("-Xlinker").arg(compile(kind, &path, flags, scratch)?)
                }
                _ if is_one_command => link.arg(path),
                _ => link.arg(compile(kind, &path, flags, scratch)?),
            };
        }
        self.link(link, scratch.path("by-clang.so"))
    }

    fn link(&self, mut linker: Command, library: PathBuf) -> Result<Runnable> {
        linker.args(["-shared", "-Wl,--no-undefined,-Bsymbolic", "-o"]).arg(&library);
        run(linker.arg("-L").arg(toolchain().library_dir()).arg("-lamdhip64"))?;
        Ok(Runnable { library, calls: self.calls.clone() })
    }
}

fn plain_clang(flags: Flags, scratch: &Scratch) -> Command {
    let mut command = clang();
    command.args(["-fPIC", "-nogpuinc", &format!("--offload-arch={ARCH}")]);
    command.args([format!("-O{}", flags.opt_level), format!("-std={}", flags.standard)]);
    // clang leaves folders behind.
    command.args(flags.debug.then_some("-g")).env("TMPDIR", scratch.path(""));
    command
}

/// Compiles a source with plain clang, and gives the object.
fn compile(kind: SourceKind, path: &Path, flags: Flags, scratch: &Scratch) -> Result<PathBuf> {
    let (mut command, object) = (plain_clang(flags, scratch), path.with_extension("o"));
    match kind {
        SourceKind::Ordinary => &mut command,
        SourceKind::Relocatable => command.arg("-fgpu-rdc"),
        SourceKind::Prebuilt(more) => command.arg("-fgpu-rdc").args(more),
    };
    run(command.arg("-c").arg(path).arg("-o").arg(&object))?;
    Ok(object)
}

pub fn run(command: &mut Command) -> Result<Outcome> {
    let outcome = Outcome::of(command);
    if outcome.success { Ok(outcome) } else { Err(Box::new(outcome)) }
}

/// The rest of each line of standard output that starts with `prefix`.
fn printed<'a>(outcome: &'a Outcome, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    outcome.stdout.lines().filter_map(move |line| line.strip_prefix(prefix))
}
