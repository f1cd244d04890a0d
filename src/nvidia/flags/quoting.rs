//! Keeps users' text away from the shell that nvcc starts for each of its own steps.
//!
//! nvcc first splits an option's value at commas, where a backslash protects the next character.
//! It then pastes the value into a command line: that of `-Xcompiler` as it is, and most others
//! between double quotes, within which a shell still obeys `$` and backquotes.

use crate::error::{Error, NvidiaCause, Result};
use crate::sys::command::for_a_shell;

fn escaped(text: &str, special: &[char]) -> String {
    let escape = |c| special.contains(&c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

fn as_one_value(text: &str) -> String {
    escaped(text, &['\\', ',', '"'])
}

/// The argument that hands `word` to the host compiler, in every step that nvcc runs it for.
pub(crate) fn for_host_compiler(word: &str) -> String {
    format!("-Xcompiler={}", as_one_value(&for_a_shell(word)))
}

/// `-D` with `NAME` or `NAME=value`. nvcc protects a double quote from the shell by itself.
pub(crate) fn definition(text: &str) -> String {
    format!("-D{}", as_one_value(&escaped(text, &['\\', '$', '`'])))
}

/// A path that nvcc opens and also pastes between double quotes, so that no escape can serve.
pub(crate) fn path(text: &str) -> Result<&str> {
    without(text, &['$', '`', '"', '\\', '\n'])
}

/// Any other argument, which nvcc may paste without quotes.
pub(crate) fn own_option(text: &str) -> Result<&str> {
    without(path(text)?, &[';', '&', '|', '<', '>', '(', ')', '\'', '*', '?', '#'])
}

fn without<'t>(text: &'t str, signs: &[char]) -> Result<&'t str> {
    match text.contains(signs) {
        true => Err(Error::of(NvidiaCause::UnsafeForShell(text.to_owned()))),
        false => Ok(text),
    }
}
