//! The compiler's arguments: our defaults, then the user's flags.

use std::path::{Path, PathBuf};

use super::source_paths::{self, CORRECTABLE_DEBUG, Naming};
use super::user_flags::UserFlags;
use super::{configuration, flag_reader};
use crate::context::{Call, Context};
use crate::error::{CompileCause, Error, Result};
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::settings::bindings::ForArch;
use crate::settings::define::Define;
use crate::settings::flag::Flag;
use crate::settings::request::Request;
use crate::sys::paths;

const HIGHEST_LEVEL: u32 = 3;

/// Variables through which clang's behaviour changes behind its command line.
pub(super) const COMPILER_VARIABLES: [&str; 5] =
    ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS", "SOURCE_DATE_EPOCH"];

/// The arguments of the host pass and of the device passes, without target or files.
pub(super) struct Flags {
    pub host: Vec<String>,
    pub device: Vec<String>,
}

impl Flags {
    pub fn new(context: &Context) -> Result<Self> {
        let (request, user) = (context.request, UserFlags::read(context)?);
        let mut common = context.toolchain.clang_flags().to_vec();
        common.push(format!("-std={}", standard(context)));
        // Each pass gets flags that only the other has a use for.
        common.extend(["-fPIC", "-Wno-unused-command-line-argument"].map(String::from));
        common.extend(include_dirs(**context)?.iter().map(|it| format!("-I{}", it.display())));
        common.extend(definitions(context)?.iter().map(|definition| format!("-D{definition}")));
        common.extend(warning_flags(request).map(String::from));

        let mut host = common.clone();
        host.extend([format!("-O{}", host_opt_level(context)), "-ffunction-sections".into()]);
        match (host_debug(context), source_paths::is_debug_build(context)) {
            (true, true) => host.extend(CORRECTABLE_DEBUG.map(String::from)),
            (true, false) => host.push("-g".into()),
            (false, _) => {}
        }
        host.extend(with_configuration(context, user.for_host())?);

        let mut device = common;
        device.push(format!("-O{}", request.opt_level.unwrap_or(HIGHEST_LEVEL).min(HIGHEST_LEVEL)));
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
pub(super) fn for_target(
    context: &Context,
    device: &[String],
    target: &Target,
) -> Result<Vec<String>> {
    let given = ForArch::matching(&context.request.arch_flags, target)?.into_iter().cloned();
    let own = flag_reader::read(context, &Vec::from_iter(given), "`arch_flag`")?;
    Ok([device, &for_source(context, &own)?].concat())
}

/// The words of one source's own flags.
pub(super) fn for_source(context: &Context, own: &[Flag]) -> Result<Vec<String>> {
    let mut words: Vec<_> = own.iter().flat_map(|flag| flag.words.iter().cloned()).collect();
    if own.iter().any(configuration::is_chosen_by) {
        let user = UserFlags::read(context)?;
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
pub(super) fn mark(hidden_input: Digest) -> String {
    format!("-frandom-seed={hidden_input}")
}

/// `-save-temps` changes how clang splits its work, so only the runs that are made for it get it.
pub(super) fn without_save_temps(flags: &[String]) -> Vec<&String> {
    without(flags, is_save_temps)
}

/// `flags` less the unwanted ones, each with any `-Xarch_` that stands before it.
pub(super) fn without(flags: &[String], is_unwanted: impl Fn(&str) -> bool) -> Vec<&String> {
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

pub(super) fn is_save_temps(flag: &str) -> bool {
    flag.starts_with("-save-temps")
}

/// What Cargo's profile says, in a build script.
fn profile<'a>(context: &Context<'a>, name: &str) -> Option<&'a str> {
    context.env.unwatched(name).filter(|_| context.package.in_build_script())
}

pub(super) fn host_opt_level(context: &Context) -> String {
    match (context.request.opt_level, profile(context, "OPT_LEVEL")) {
        (None, Some(level)) => level.to_owned(),
        (level, _) => level.unwrap_or(HIGHEST_LEVEL).min(HIGHEST_LEVEL).to_string(),
    }
}

pub(super) fn host_debug(context: &Context) -> bool {
    context.request.debug.unwrap_or(profile(context, "DEBUG").is_some_and(|debug| debug != "false"))
}

pub(super) fn standard(context: &Context) -> String {
    let given =
        context.request.standard.as_deref().unwrap_or("gnu++17").trim().to_ascii_lowercase();
    given.trim_start_matches("--std=").trim_start_matches("-std=").to_owned()
}

/// The exported macros from the lowest dependency up, then the library's own.
pub(super) fn definitions(context: &Context) -> Result<Vec<String>> {
    let received = context.received.iter().rev().map(|library| &library.identity);
    let exported = received.chain([context.library]).flat_map(|library| &library.defines);
    exported.cloned().map(Ok).chain(context.request.defines.iter().map(definition)).collect()
}

fn warning_flags(request: &Request) -> impl Iterator<Item = &'static str> {
    let all = request.warnings.map(|enabled| if enabled { "-Wall" } else { "-w" });
    let extra = (request.extra_warnings == Some(true)).then_some("-Wextra");
    [all, extra, request.warnings_into_errors.then_some("-Werror")].into_iter().flatten()
}

fn code_object_flag(version: u32) -> Result<String> {
    if version >= 4 {
        return Ok(format!("-mcode-object-version={version}"));
    }
    Err(Error::of(CompileCause::OldCodeObjectVersion(version)))
}

/// A hash of `flags` and all that lies behind them, the same in every checkout.
pub(super) fn digest(context: &Context, flags: &[String]) -> Result<Digest> {
    // A folder that is only searched may move. One in a macro's value ends up in the program.
    let portable = |flag: &String| match flag.starts_with("-I")
        || flag.starts_with("-i")
        || flag.starts_with('/')
    {
        true => context.roots.portable(flag),
        false => flag.clone(),
    };
    let mut parts: Vec<_> = flags.iter().map(portable).collect();
    parts.extend(context.roots.names().into_iter().map(str::to_owned));
    parts.extend(
        COMPILER_VARIABLES.map(|name| context.env.get(name).unwrap_or_default().to_owned()),
    );
    if Naming::of(context, flags) == Naming::Real {
        parts.extend(context.roots.iter().map(|root| root.folder.clone()));
    }
    with_named_files(context, flags, parts)
}

/// Like [`digest`], but the same for every crate of this checkout, and for no other checkout.
pub(super) fn digest_in_place(context: &Context, flags: &[String]) -> Result<Digest> {
    let variables = COMPILER_VARIABLES.map(|name| context.env.get(name).unwrap_or_default().into());
    with_named_files(context, flags, [flags, &variables].concat())
}

/// A hash of `parts` and of the files that `flags` name.
fn with_named_files(context: &Context, flags: &[String], mut parts: Vec<String>) -> Result<Digest> {
    // No depfile lists a bitcode library, a profile or a sanitiser's list of exceptions.
    let named = flags
        .iter()
        .filter_map(|flag| flag.rsplit(['=', '@']).next())
        .chain(flags.iter().map(String::as_str));
    for file in named.map(Path::new).filter(|file| file.is_file()) {
        parts.push(context.input(&paths::absolute(file)?)?.to_string());
    }
    Ok(Digest::of_all(parts))
}

/// The folders searched for headers, nearest first and each once.
pub(crate) fn include_dirs(call: Call) -> Result<Vec<PathBuf>> {
    let own = call.request.includes.iter().map(|folder| paths::absolute(folder));
    let received = call.received.iter().map(|library| &library.identity);
    let exported = [call.library].into_iter().chain(received).flat_map(|library| &library.includes);
    let mut folders = Vec::new();
    for folder in own.chain(exported.map(|folder| Ok(folder.into()))) {
        let folder = folder?;
        folders.extend((!folders.contains(&folder)).then_some(folder));
    }
    Ok(folders)
}

/// `NAME` or `NAME=value`. clang would cut the value at a line break, so one becomes an
/// escape inside a string literal and a space elsewhere.
pub(crate) fn definition(Define { name, value }: &Define) -> Result<String> {
    let name = name.trim();
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        || name.contains(['\n', '\r', '\0'])
    {
        return Err(Error::of(CompileCause::BadMacroName(name.to_owned())));
    }
    let Some(value) = value else { return Ok(name.to_owned()) };
    let (mut text, mut quote, mut escaped) = (format!("{name}="), None, false);
    for c in value.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\r' | '\0' if quote.is_none() => text.push(' '),
            '\n' | '\r' | '\0' => text.push_str(&format!("\\{:03o}", c as u8)),
            _ => text.push(c),
        }
        if !escaped && matches!(c, '"' | '\'') {
            quote = if quote == Some(c) { None } else { quote.or(Some(c)) };
        }
        escaped = !escaped && c == '\\';
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_break_in_a_value_keeps_its_meaning() {
        let define = |value: &str| definition(&Define::new("A", Some(value))).unwrap();
        assert_eq!(define("1 +\r\n2"), "A=1 + 2");
        assert_eq!(define("\"it's\\\"\n\"\n'\"'"), "A=\"it's\\\"\\012\" '\"'");
    }
}
