//! What every stage of a build for NVIDIA needs at hand.

use super::flags::user_flags::{Meaning, Meanings};
use super::flags::{arguments, quoting};
use super::toolchain::Toolchain;
use super::toolchain::architectures::Capabilities;
use super::toolchain::syntax::FLAG_VARIABLES;
use crate::cache::Task;
use crate::call::Call;
use crate::context::{self, Tools};
use crate::error::{Cause, Error, NvidiaCause, Result};
use crate::formats::target::Platform;
use crate::settings::flag::Side;
use crate::sources::shipped;
use crate::sys::command::Command;
use crate::sys::paths;

pub(crate) struct Context<'a> {
    shared: context::Context<'a>,
    pub toolchain: Toolchain,
    /// Our defaults, and the user's flags for all sources and targets.
    pub flags: Meanings,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = context::Context<'a>;

    fn deref(&self) -> &Self::Target {
        &self.shared
    }
}

impl<'a> Context<'a> {
    pub fn new(call: Call<'a>) -> Result<Self> {
        let toolchain =
            Toolchain::locate(call.env, call.request.gpus.compiler.as_deref(), Some(call.store))?;
        toolchain.watched_paths().iter().for_each(|path| call.watch(path));
        let targets = call.choose_targets(&Capabilities(Some(&toolchain)))?;
        let tools = Tools {
            platform: Platform::Nvidia,
            name: toolchain.description(),
            identity: toolchain.identity(call.store)?,
            include_dirs: vec![toolchain.include_dir.clone()],
            library_dir: toolchain.library_dir.clone(),
        };
        let mut shared = context::Context::new(call, tools, targets)?;
        let headers = shipped::headers(shared.package)?.join("nvidia");
        let flags = arguments::defaults(&shared, &headers)?;
        shared.tools.include_dirs.push(headers);
        let mut context = Self { shared, toolchain, flags };
        context.flags = context.with_user_flags()?;
        Ok(context)
    }

    /// nvcc with its host compiler, after `wrapper` if that has any words.
    pub fn nvcc(&self, wrapper: &[String]) -> Result<Command> {
        let Toolchain { nvcc, host_compiler, .. } = &self.toolchain;
        let command = self.toolchain.command(nvcc).behind(wrapper);
        let host_compiler = paths::text(host_compiler);
        Ok(command.args(["-ccbin", quoting::path(&host_compiler)?]))
    }

    fn with_user_flags(&self) -> Result<Meanings> {
        let (call, given, mut flags) = (self.call(), &self.request.flags, self.flags.clone());
        flags.read(call, &given.common(|flag| self.supports(flag))?, Side::Both, "`flag`")?;
        flags.read(call, &given.host, Side::Host, "`host_flag`")?;
        flags.read(call, &given.device, Side::Device, "`device_flag`")?;
        FLAG_VARIABLES.iter().try_for_each(|variable| flags.read_customary(call, variable))?;
        flags.read(call, &self.env.words("HIP_BUILD_FLAGS")?, Side::Both, "HIP_BUILD_FLAGS")?;
        Ok(flags)
    }

    /// Whether nvcc compiles an empty source with `flag`, and has nothing to say.
    fn supports(&self, flag: &str) -> Result<bool> {
        let mut read = Meanings::default();
        let is_foreign = |error: &Error| {
            matches!(error.cause(), Cause::Nvidia(NvidiaCause::FlagWithoutMeaning { .. }))
        };
        match read.read(self.call(), &[flag.to_owned()], Side::Both, "`flag_if_supported`") {
            Err(error) if is_foreign(&error) => return Ok(false),
            result => result?,
        }
        let meanings: Vec<Meaning> = [read.both, read.host, read.device].concat();
        self.store.holds(&self.step(Task::TryFlag, &[&flag]).shared(), || {
            let command = self.nvcc(&[])?.args(arguments::worded(&meanings)?);
            let command =
                command.args(["-Wno-deprecated-gpu-targets", "-x", "cu", "-c", "/dev/null", "-o"]);
            let scratch = self.store.scratch()?;
            let outcome = command.path(&scratch.join("empty.o")).try_run()?;
            Ok(outcome.is_ok_and(|it| !it.stderr.contains("warning")))
        })
    }
}
