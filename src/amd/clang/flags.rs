//! The compiler's arguments: our defaults, then the user's flags.

use super::arguments::Arguments;
use super::configuration;
use super::flag_reader;
use super::source_paths::{CORRECTABLE_DEBUG, Naming};
use crate::amd::context::Context;
use crate::amd::cuda;
use crate::error::{CompileCause, Error, Result};
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::settings::bindings::ForArch;
use crate::settings::flag::Flag;
use crate::sources::options::{self, definitions, host_debug, host_opt_level, include_dirs};

/// The arguments of the host pass and of the device passes, without target or files.
pub(crate) struct Flags {
    pub host: Arguments,
    pub device: Arguments,
}

impl Flags {
    pub fn new(context: &Context) -> Result<Self> {
        let (request, user) = (context.request, context.user_flags()?);
        let mut common = cuda::clang_flags(context.call())?;
        common.extend_from_slice(context.toolchain.clang_flags());
        common.push(format!("-std={}", context.request.options.standard()));
        // The host and device passes share these flags, and each would warn of those that only the
        // other uses.
        common.extend(["-fPIC", "-Wno-unused-command-line-argument"].map(String::from));
        common.extend(include_dirs(context.call())?.iter().map(|it| format!("-I{}", it.display())));
        common.extend(definitions(context)?.iter().map(|definition| format!("-D{definition}")));
        common.extend(request.warnings.flags().map(String::from));

        let mut host = common.clone();
        host.extend([format!("-O{}", host_opt_level(context)), "-ffunction-sections".into()]);
        match (host_debug(context), context.settings.is_debug_build) {
            (true, true) => host.extend(CORRECTABLE_DEBUG.map(String::from)),
            (true, false) => host.push("-g".into()),
            (false, _) => {}
        }
        host.extend(with_configuration(context, user.for_host())?);

        let mut device = common;
        device.push(format!("-O{}", context.request.options.level()));
        device.extend((request.options.debug == Some(true)).then(|| "-g".to_owned()));
        device.extend(request.options.no_default_device_libs.then(|| "-nogpulib".to_owned()));
        device.extend(request.options.code_object_version.map(code_object_flag).transpose()?);
        device.extend(with_configuration(context, user.for_device())?);
        Ok(Self { host: Arguments::of(host), device: Arguments::of(device) })
    }
}

/// The words of `flags`, and one more that changes with the configuration files that clang reads.
fn with_configuration<'f>(
    context: &Context,
    flags: impl Iterator<Item = &'f Flag> + Clone,
) -> Result<Vec<String>> {
    let mut words: Vec<_> = flags.clone().flat_map(|flag| flag.words.iter().cloned()).collect();
    words.extend(configuration_mark(context, flags)?);
    Ok(words)
}

/// The flags of all device passes, and then those that `arch_flag` gives to `target`.
pub(crate) fn for_target(
    context: &Context,
    device: &Arguments,
    target: &Target,
) -> Result<Arguments> {
    let given = ForArch::matching(&context.request.flags.by_arch, target)?.into_iter().cloned();
    Ok(device.with(own_to_source(context, &Vec::from_iter(given), "`arch_flag`")?))
}

/// The arguments for flags that one source alone has. `origin` names the method that gave them.
pub(crate) fn own_to_source(
    context: &Context,
    given: &[String],
    origin: &str,
) -> Result<Vec<String>> {
    for_source(context, &flag_reader::read(context.call(), given, origin)?)
}

fn for_source(context: &Context, own: &[Flag]) -> Result<Vec<String>> {
    let mut words: Vec<_> = own.iter().flat_map(|flag| flag.words.iter().cloned()).collect();
    if own.iter().any(configuration::is_chosen_by) {
        let user = context.user_flags()?;
        words.extend(configuration_mark(context, user.for_host().chain(own))?);
        words.extend(configuration_mark(context, user.for_device().chain(own))?);
    }
    Ok(words)
}

fn configuration_mark<'f>(
    context: &Context,
    flags: impl Iterator<Item = &'f Flag>,
) -> Result<Option<String>> {
    let configured = configuration::words(context, flags)?;
    (!configured.is_empty())
        .then(|| digest(context, &Arguments::of(configured)).map(mark))
        .transpose()
}

/// A flag that clang ignores, but that makes `hidden_input` part of every cache's key: ours, and
/// that of a wrapper such as ccache.
pub(crate) fn mark(hidden_input: Digest) -> String {
    format!("-frandom-seed={hidden_input}")
}

fn code_object_flag(version: u32) -> Result<String> {
    if version >= 4 {
        return Ok(format!("-mcode-object-version={version}"));
    }
    Err(Error::of(CompileCause::OldCodeObjectVersion(version)))
}

/// A hash of `arguments` and all that lies behind them, the same in every checkout unless clang's
/// output names this one.
pub(crate) fn digest(context: &Context, arguments: &Arguments) -> Result<Digest> {
    let naming = arguments.naming(context.settings.is_debug_build);
    options::digest(context, &arguments.words(), naming == Naming::Real)
}
