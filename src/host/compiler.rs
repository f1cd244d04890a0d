//! The system's C and C++ compilers, as the `cc` crate chooses and sets them up.

use std::path::{Path, PathBuf};

use crate::cache::Task;
use crate::error::{CompileCause, Error, Result, ToolchainCause};
use crate::formats::digest::Digest;
use crate::runner::Runner;
use crate::settings::env::Env;
use crate::sys::command::Command;
use crate::sys::paths;

/// The only Rust target that we build for.
const TARGET: &str = "x86_64-unknown-linux-gnu";

/// The variables that `cc` reads. It would tell Cargo to watch them, but we keep it from printing,
/// so we must do that.
const VARIABLES_BY_TARGET: [&str; 5] = ["CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS"];
const VARIABLES: [&str; 3] =
    ["CRATE_CC_NO_DEFAULTS", "CC_SHELL_ESCAPED_FLAGS", "CC_KNOWN_WRAPPER_CUSTOM"];

pub(crate) struct HostCompiler {
    /// The compiler itself.
    pub program: PathBuf,
    pub flags: Vec<String>,
    /// The compiler and its flags, after any wrapper such as sccache.
    pub command: Command,
}

/// A `cc::Build` that works inside and outside Cargo, and prints nothing. It may write to `folder`.
pub(crate) fn quiet_build(env: &Env, folder: &Path) -> cc::Build {
    VARIABLES_BY_TARGET.iter().for_each(|name| _ = env.for_target(name));
    VARIABLES.iter().for_each(|name| _ = env.get(name));
    let mut build = cc::Build::new();
    build.cargo_metadata(false).cargo_warnings(false).out_dir(folder);
    match (env.unwatched("HOST"), env.unwatched("TARGET")) {
        (Some(host), Some(target)) => build.host(host).target(target),
        _ => build.host(TARGET).target(TARGET),
    };
    build.opt_level(2).debug(false).pic(true);
    build
}

impl HostCompiler {
    pub fn of(build: &cc::Build, env: &Env) -> Result<Self> {
        let tool = build
            .try_get_compiler()
            .map_err(|cause| Error::of(ToolchainCause::HostCompilerUnknown(cause)))?;
        let name = paths::text(tool.path());
        let program =
            if name.contains('/') { Some(tool.path().to_owned()) } else { env.program(&name) };
        let program = program.filter(|path| path.is_file());
        let text = |word: &std::ffi::OsStr| word.to_string_lossy().into_owned();
        let whole = tool.to_command();
        Ok(Self {
            program: paths::absolute(
                &program.ok_or_else(|| Error::of(ToolchainCause::NoHostCompiler(name)))?,
            )?,
            flags: tool.args().iter().map(|word| text(word)).collect(),
            command: Command::new(whole.get_program())
                .variables(env.added())
                .args(whole.get_args().map(text)),
        })
    }
}

/// The object of our own C `source`, which registers images. `compiler` is asked for only if needed.
pub(crate) fn registration_object(
    runner: &Runner,
    source: &str,
    compiler: impl FnOnce(&Path) -> Result<Command>,
) -> Result<Digest> {
    let step = runner.step(Task::BuildRegistration, &[]).input("its source", Digest::of(source));
    runner.store.remember(&step.clone().shared(), || {
        let scratch = runner.store.scratch()?;
        scratch.write("register.c", source)?;
        let command = compiler(&scratch)?.in_folder(&scratch).args([
            "-x",
            "c",
            "-O2",
            "-fPIC",
            "-c",
            "register.c",
        ]);
        runner.run(&step, &command, CompileCause::RegistrationCode)?;
        runner.store.put_file(&scratch.join("register.o"))
    })
}
