//! Gathers the flags that the build script and the environment add to ours.

use super::arguments::Arguments;
use super::flag_reader;
use crate::amd::context::Context;
use crate::amd::toolchain::syntax::HIPCC_VARIABLES;
use crate::cache::Task;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::settings::flag::UserFlags;

impl Context<'_> {
    pub fn user_flags(&self) -> Result<&UserFlags> {
        self.user_flags.get_or_init(|| read(self)).as_ref().map_err(Clone::clone)
    }
}

fn read(context: &Context) -> Result<UserFlags> {
    let request = context.request;
    let common = request.flags.common(|flag| is_supported(context, flag))?;
    let mut environment = Vec::new();
    for variable in HIPCC_VARIABLES {
        let words = context.env.words(variable)?;
        environment.extend(flag_reader::read_but_architectures(context.call(), &words, variable)?);
    }
    let own_variable = context.env.words("HIP_BUILD_FLAGS")?;
    environment.extend(flag_reader::read(context.call(), &own_variable, "HIP_BUILD_FLAGS")?);
    Ok(UserFlags {
        common: flag_reader::read(context.call(), &common, "`flag`")?,
        host: flag_reader::read(context.call(), &request.flags.host, "`host_flag`")?,
        device: flag_reader::read(context.call(), &request.flags.device, "`device_flag`")?,
        environment,
    })
}

/// Whether clang compiles an empty source with `flag`, for every target, and has nothing to say.
fn is_supported(context: &Context, flag: &str) -> Result<bool> {
    let flags = flag_reader::read(context.call(), &[flag.to_owned()], "`flag_if_supported`")?;
    let mut arguments = Arguments::of(flags.iter().flat_map(|flag| &flag.words)).to_run();
    arguments.extend(context.targets.iter().map(|target| format!("--offload-arch={target}")));
    arguments.extend(context.targets.is_empty().then(|| "--cuda-host-only".to_owned()));
    let step = context.step(Task::TryFlag, &[&flag]).input("a flag", Digest::of_all(&arguments));
    context.store.holds(&step, || {
        let outcome = (context.toolchain.command(context.toolchain.clang()))
            .args(context.toolchain.clang_flags())
            .args(["-Wno-unused-command-line-argument", "-nogpuinc", "-nogpulib"])
            .args(&arguments)
            .args(["-fsyntax-only", "-x", "hip", "/dev/null"])
            .try_run()?;
        Ok(outcome.is_ok_and(|it| !it.stderr.contains("warning: ")))
    })
}
