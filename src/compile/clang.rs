//! One run of clang, and what it read and said.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use super::flags;
use super::headers::{Read, Tracker};
use crate::cache::Step;
use crate::context::Context;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::formats::depfile;
use crate::formats::digest::Digest;
use crate::sys::command::Command;
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// Words in a compiler's message that does not lead to its fix, and that fix.
const ADVICE: [(&[&str], &str); 3] = [
    (
        &["'cmath' file not found", "'cstdlib' file not found", "standard C++ header"],
        "clang uses the newest GCC in /usr/lib/gcc, whose C++ headers are missing: install \
         libstdc++-<that version>-dev (Debian, Ubuntu) or gcc-c++ (Fedora)",
    ),
    (
        &["Producer: 'LLVM", ".bc': "],
        "the device libraries do not suit this clang: install the rocm-device-libs of the same \
         ROCm, or correct HIP_DEVICE_LIB_PATH",
    ),
    (
        &["lld: error: undefined "],
        "an ordinary source cannot use device code of another file: list both in `rdc_sources`",
    ),
];

/// The arguments that all sources share for one side and one kind of device code.
pub(super) struct Recipe {
    /// `host` or a target id.
    pub side: String,
    pub flags: Vec<String>,
    pub digest: Digest,
}

impl Recipe {
    /// For ordinary sources, then for relocatable ones.
    pub fn pair(context: &Context, side: &str, flags: &[String]) -> Result<[Self; 2]> {
        let recipe = |flags: Vec<String>| -> Result<Self> {
            Ok(Self { side: side.to_owned(), digest: flags::digest(context, &flags)?, flags })
        };
        Ok([recipe(flags.to_vec())?, recipe([flags, &["-fgpu-rdc".into()]].concat())?])
    }
}

pub(super) struct Clang<'a> {
    pub context: &'a Context<'a>,
    pub tracker: Tracker,
    /// The command that goes before clang, if any.
    wrapper: Vec<String>,
}

/// A compile that has to run.
pub(super) struct Job<'a> {
    pub step: &'a Step,
    pub priority: Priority,
    pub command: Command,
    pub input: &'a Path,
    pub output: &'a Path,
    /// The first line of an error.
    pub failure: String,
}

impl<'a> Clang<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        let env = context.env;
        let is_sccache = |wrapper: &&str| paths::file_name(Path::new(wrapper)) == "sccache";
        let wrapper = match env.path("HIP_BUILD_WRAPPER") {
            Some(path) if path.is_file() => vec![paths::text(&path)],
            Some(_) => env.words("HIP_BUILD_WRAPPER")?,
            None => {
                Vec::from_iter(env.unwatched("RUSTC_WRAPPER").filter(is_sccache).map(String::from))
            }
        };
        let is_missing = |name: &&String| !Path::new(name).is_file() && env.program(name).is_none();
        if let Some(name) = wrapper.first().filter(is_missing) {
            return Err(Error::input(format!("the compiler's wrapper `{name}` was not found"))
                .help("install it, or correct HIP_BUILD_WRAPPER"));
        }
        Ok(Self { context, tracker: Tracker::default(), wrapper })
    }

    pub fn is_wrapped(&self) -> bool {
        !self.wrapper.is_empty()
    }

    pub fn command(&self, recipe: &Recipe) -> Command {
        let clang = self.context.toolchain.clang();
        let command = match self.wrapper.split_first() {
            Some((wrapper, args)) => Command::new(wrapper).args(args).path(clang),
            None => Command::new(clang),
        };
        command.args(self.context.roots.prefix_maps()).args(&recipe.flags)
    }

    /// Gives the headers that were read, and any warnings.
    pub fn run(&self, job: Job) -> Result<(Read, String)> {
        let (context, depfile) = (self.context, job.output.with_extension("d"));
        let command = job.command.args(["-MD", "-MT", "output", "-MF"]).path(&depfile);
        // Newer drivers drop `-MF` from a device pass.
        let command = command.args(["-Xclang", "-dependency-file", "-Xclang"]).path(&depfile);
        let command = command.arg("-o").path(job.output).args(["-x", "hip"]).path(job.input);
        let (start, printed) = context.perform(job.step, job.priority, || {
            Ok((
                SystemTime::now(),
                command.run_text(ErrorKind::Compile, &job.failure).map_err(advise)?,
            ))
        })?;

        let files = depfile::parse(&fs::read_to_string(&depfile).cannot("read", &depfile)?);
        let store = paths::text(context.store.folder());
        let headers = (files.iter())
            .filter(|file| !file.starts_with(&store) && file.as_str() != job.input.as_os_str())
            .map(|file| context.package.root.join(file));
        // Without its count, a warning reads the same from every pass and is shown once.
        let is_count = |line: &str| line.contains(" generated when compiling for ");
        let warnings: Vec<_> = printed.stderr.lines().filter(|line| !is_count(line)).collect();
        Ok((Read { start, source: None, headers: headers.collect() }, warnings.join("\n")))
    }
}

fn advise(error: Error) -> Error {
    let fitting =
        ADVICE.iter().find(|(signs, _)| signs.iter().any(|sign| error.message().contains(sign)));
    fitting.into_iter().fold(error, |error, (_, advice)| error.help(*advice))
}
