//! A symbol's name is bytes. We keep it as text, in one spelling that is also valid between IR's
//! quotes: printable ASCII stands for itself, and any other byte, `"` and `\` become `\` and two
//! hex digits. So two names are the same exactly if their texts are.

use std::borrow::Cow;
use std::fmt::Write;

/// The one spelling of the name that an object file holds as `bytes`.
pub(crate) fn name_of(bytes: &[u8]) -> String {
    let mut name = String::with_capacity(bytes.len());
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => name.push(char::from(byte)),
            _ => _ = write!(name, "\\{byte:02X}"),
        }
    }
    name
}

/// The bytes that a name, or any other string of IR, stands for.
pub(crate) fn name_bytes(spelling: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), spelling);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        let digits =
            escaped.get(..2).filter(|it| it.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'\\'));
        rest = if byte.is_some() {
            &escaped[2..]
        } else {
            escaped.strip_prefix('\\').unwrap_or(escaped)
        };
    }
    bytes.extend_from_slice(rest.as_bytes());
    bytes
}

/// The text that a string of IR stands for, with or without its quotes.
pub(super) fn unquote(string: &str) -> String {
    String::from_utf8_lossy(&name_bytes(string.trim_matches('"'))).into_owned()
}

/// Begins the name of a global that has only a number, as in `@0`. No real name holds a bare quote,
/// so this keeps it apart from `@"0"`.
pub(super) const NUMBERED: char = '"';

/// The name of the global that IR writes as `@` and `spelling`.
pub(super) fn global_name(spelling: &str) -> Cow<'_, str> {
    match spelling.as_bytes().first() {
        Some(b'"') => name_of(&name_bytes(spelling.trim_matches('"'))).into(),
        Some(b'0'..=b'9') => format!("{NUMBERED}{spelling}").into(),
        _ => spelling.into(),
    }
}

/// Whether the linker defines `__start_<section>` and `__stop_<section>` for a section of this name.
pub(super) fn is_c_identifier(section: &str) -> bool {
    section.starts_with(|first: char| !first.is_ascii_digit())
        && section.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
