//! The only starter of processes. No shell ever reads an argument, and no tool outlives the build.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::OnceLock;

use crate::error::{Cause, Error, IoContext, Result, ToolFailure};
use crate::sys::os;
use crate::sys::paths;

/// Variables that tools do not inherit. We have read them already and pass what they say as flags,
/// and a compiler would take a blank one, which we treat as unset, for a path.
const RESOLVED_VARIABLES: [&str; 6] = [
    "ROCM_PATH",
    "HIP_PATH",
    "HIP_DEVICE_LIB_PATH",
    "NVCC_CCBIN",
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
];

#[derive(Clone)]
pub(crate) struct Command {
    program: PathBuf,
    args: Vec<String>,
    folder: Option<PathBuf>,
    /// Set on top of this process's own.
    variables: Vec<(String, String)>,
}

pub(crate) struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Command {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), args: Vec::new(), folder: None, variables: Vec::new() }
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn arg(self, arg: impl AsRef<str>) -> Self {
        self.args([arg])
    }

    pub fn path(self, path: &Path) -> Self {
        self.arg(paths::text(path))
    }

    /// The same call, made through the command `wrapper` unless that is empty.
    pub fn behind(mut self, wrapper: &[String]) -> Self {
        if let [program, args @ ..] = wrapper {
            let wrapped = paths::text(&std::mem::replace(&mut self.program, program.into()));
            self.args.splice(0..0, args.iter().cloned().chain([wrapped]));
        }
        self
    }

    pub fn in_folder(mut self, folder: &Path) -> Self {
        self.folder = Some(folder.to_owned());
        self
    }

    pub fn variables(mut self, variables: &[(String, String)]) -> Self {
        self.variables.extend_from_slice(variables);
        self
    }

    /// Passes `names`, which need no quoting, through a file so that any number of them fits.
    pub fn response_file(self, file: &Path, names: &[String]) -> Result<Self> {
        std::fs::write(file, names.join("\n")).cannot("write", file)?;
        Ok(self.arg(format!("@{}", file.display())))
    }

    /// Runs to the end. If the program fails, `blame` says what that means.
    pub fn run<C: Into<Cause>>(&self, blame: impl FnOnce(ToolFailure) -> C) -> Result<Printed> {
        self.try_run()?.map_err(|failure| Error::of_tool(failure, blame))
    }

    /// Like [`Command::run`], for a caller that can go on after a failure. The outer error is that
    /// the program could not be started.
    pub fn try_run(&self) -> Result<std::result::Result<Printed, ToolFailure>> {
        let output = self.process()?.output().cannot("run", &self.program)?;
        let printed = Printed {
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        };
        if output.status.success() {
            return Ok(Ok(printed));
        }
        Ok(Err(ToolFailure {
            command: self.to_string(),
            printed: printed.stdout + &printed.stderr,
            status: output.status,
            signal: os::signal(output.status),
        }))
    }

    #[expect(clippy::disallowed_methods, reason = "this is the one starter")]
    fn process(&self) -> Result<std::process::Command> {
        let mut process = std::process::Command::new(&self.program);
        process.args(&self.args).envs(self.variables.iter().cloned()).stdin(Stdio::null());
        if let Some(folder) = &self.folder {
            process.current_dir(folder);
        }
        for name in RESOLVED_VARIABLES {
            process.env_remove(name);
        }
        os::set_group(&mut process, doomed_group()?).cannot("run", &self.program)?;
        Ok(process)
    }
}

/// The id of a process group that is killed when this process ends, however it ends.
///
/// A build script that is killed cannot stop its compilers itself, and compilers have children of
/// their own. So every tool joins one group, whose leader is a shell that reads from a pipe. The
/// system closes our end of the pipe when we die, and the shell then kills the whole group.
#[expect(clippy::disallowed_methods, reason = "this is the one starter")]
fn doomed_group() -> Result<u32> {
    static LEADER: OnceLock<Result<Child>> = OnceLock::new();
    let leader = LEADER.get_or_init(|| {
        let shell = Path::new("/bin/sh");
        let mut leader = std::process::Command::new(shell);
        leader.args(["-c", "read end; kill -s KILL 0"]).env_clear();
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        os::set_group(&mut leader, 0).and_then(|leader| leader.spawn()).cannot("run", shell)
    });
    leader.as_ref().map(Child::id).map_err(Clone::clone)
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.program.display())?;
        self.args.iter().try_for_each(|arg| write!(f, " {}", for_a_shell(arg)))
    }
}

/// `word` as a shell must be given it, to pass it on unchanged.
pub(crate) fn for_a_shell(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=+/.:,@".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
