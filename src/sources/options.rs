//! The options that rest on Cargo's profile or on dependencies, and hashes of a compiler's flags.

use std::path::{Path, PathBuf};

use crate::call::Call;
use crate::context::Context;
use crate::error::{CompileCause, Error, Result};
use crate::formats::digest::Digest;
use crate::settings::define::Define;
use crate::sys::paths;

/// Variables through which a compiler's behaviour changes behind its command line.
pub(crate) const COMPILER_VARIABLES: [&str; 5] =
    ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS", "SOURCE_DATE_EPOCH"];

/// Refuses a wrapper, such as sccache, that is not installed.
pub(crate) fn check_wrapper(context: &Context) -> Result<()> {
    let (env, wrapper) = (context.env, &context.settings.wrapper);
    let is_missing = |name: &&String| !Path::new(name).is_file() && env.program(name).is_none();
    if let Some(name) = wrapper.first().filter(is_missing) {
        return Err(Error::of(CompileCause::NoWrapper(name.clone())));
    }
    Ok(())
}

/// What Cargo's profile says, in a build script.
fn profile<'a>(context: &Context<'a>, name: &str) -> Option<&'a str> {
    context.env.unwatched(name).filter(|_| context.package.in_build_script())
}

pub(crate) fn host_opt_level(context: &Context) -> String {
    match (context.request.options.opt_level, profile(context, "OPT_LEVEL")) {
        (None, Some(level)) => level.to_owned(),
        _ => context.request.options.level().to_string(),
    }
}

pub(crate) fn host_debug(context: &Context) -> bool {
    context
        .request
        .options
        .debug
        .unwrap_or(profile(context, "DEBUG").is_some_and(|debug| debug != "false"))
}

/// The exported macros from the lowest dependency up, then the library's own.
pub(crate) fn definitions(context: &Context) -> Result<Vec<String>> {
    let received = context.received.iter().rev().map(|library| &library.identity);
    let exported = received.chain([context.library]).flat_map(|library| &library.defines);
    exported
        .cloned()
        .map(Ok)
        .chain(context.request.options.defines.iter().map(definition))
        .collect()
}

/// A hash of `flags` and all that lies behind them. It is the same in every checkout, unless the
/// compiler's output `names_checkout`.
pub(crate) fn digest(context: &Context, flags: &[String], names_checkout: bool) -> Result<Digest> {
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
    if names_checkout {
        parts.extend(context.roots.iter().map(|root| root.folder.clone()));
    }
    with_named_files(context, flags, parts)
}

/// Like [`digest`], but the same for every crate of this checkout, and for no other checkout.
pub(crate) fn digest_in_place(context: &Context, flags: &[String]) -> Result<Digest> {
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
    let own = call.request.options.includes.iter().map(|folder| paths::absolute(folder));
    let received = call.received.iter().map(|library| &library.identity);
    let exported = [call.library].into_iter().chain(received).flat_map(|library| &library.includes);
    let mut folders = Vec::new();
    for folder in own.chain(exported.map(|folder| Ok(folder.into()))) {
        let folder = folder?;
        folders.extend((!folders.contains(&folder)).then_some(folder));
    }
    Ok(folders)
}

/// `NAME` or `NAME=value`. A compiler would cut the value at a line break, so one becomes an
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
