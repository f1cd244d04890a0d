//! The compiler's arguments: our defaults, then the user's flags.

use super::configuration;
use super::flag_reader;
use super::source_paths::{self, CORRECTABLE_DEBUG, Naming};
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
    pub host: Vec<String>,
    pub device: Vec<String>,
}

impl Flags {
    pub fn new(context: &Context) -> Result<Self> {
        let (request, user) = (context.request, context.user_flags()?);
        let mut common = cuda::clang_flags(context)?;
        common.extend_from_slice(context.toolchain.clang_flags());
        common.push(format!("-std={}", options::standard(context.request)));
        // Each pass gets flags that only the other has a use for.
        common.extend(["-fPIC", "-Wno-unused-command-line-argument"].map(String::from));
        common.extend(include_dirs(context.call)?.iter().map(|it| format!("-I{}", it.display())));
        common.extend(definitions(context)?.iter().map(|definition| format!("-D{definition}")));
        common.extend(options::warning_flags(request).map(String::from));

        let mut host = common.clone();
        host.extend([format!("-O{}", host_opt_level(context)), "-ffunction-sections".into()]);
        match (host_debug(context), source_paths::is_debug_build(context)) {
            (true, true) => host.extend(CORRECTABLE_DEBUG.map(String::from)),
            (true, false) => host.push("-g".into()),
            (false, _) => {}
        }
        host.extend(with_configuration(context, user.for_host())?);

        let mut device = common;
        device.push(format!("-O{}", options::device_opt_level(context.request)));
        device.extend((request.debug == Some(true)).then(|| "-g".to_owned()));
        device.extend(request.no_default_device_libs.then(|| "-nogpulib".to_owned()));
        device.extend(request.code_object_version.map(code_object_flag).transpose()?);
        device.extend(with_configuration(context, user.for_device())?);
        Ok(Self { host, device })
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
    device: &[String],
    target: &Target,
) -> Result<Vec<String>> {
    let given = ForArch::matching(&context.request.arch_flags, target)?.into_iter().cloned();
    Ok([device, &own_to_source(context, &Vec::from_iter(given), "`arch_flag`")?].concat())
}

/// The arguments for flags that one source alone has. `origin` names the method that gave them.
pub(crate) fn own_to_source(
    context: &Context,
    given: &[String],
    origin: &str,
) -> Result<Vec<String>> {
    for_source(context, &flag_reader::read(context, given, origin)?)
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
    (!configured.is_empty()).then(|| digest(context, &configured).map(mark)).transpose()
}

/// A flag that clang ignores, but that makes `hidden_input` part of every cache's key: ours, and
/// that of a wrapper such as ccache.
pub(crate) fn mark(hidden_input: Digest) -> String {
    format!("-frandom-seed={hidden_input}")
}

/// `-save-temps` changes how clang splits its work, so only the runs that are made for it get it.
pub(crate) fn without_save_temps(flags: &[String]) -> Vec<&String> {
    without(flags, is_save_temps)
}

/// `flags` less the unwanted ones, each with any `-Xarch_` that stands before it.
pub(crate) fn without(flags: &[String], is_unwanted: impl Fn(&str) -> bool) -> Vec<&String> {
    let mut kept = Vec::<&String>::new();
    for flag in flags {
        if !is_unwanted(flag) {
            kept.push(flag);
        } else if kept.last().is_some_and(|before| before.starts_with("-Xarch_")) {
            kept.pop();
        }
    }
    kept
}

pub(crate) fn is_save_temps(flag: &str) -> bool {
    flag.starts_with("-save-temps")
}

fn code_object_flag(version: u32) -> Result<String> {
    if version >= 4 {
        return Ok(format!("-mcode-object-version={version}"));
    }
    Err(Error::of(CompileCause::OldCodeObjectVersion(version)))
}

/// A hash of `flags` and all that lies behind them, the same in every checkout unless clang's
/// output names this one.
pub(crate) fn digest(context: &Context, flags: &[String]) -> Result<Digest> {
    options::digest(context, flags, Naming::of(context, flags) == Naming::Real)
}
