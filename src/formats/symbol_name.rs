//! Turns the name that a linker knows back into the one in the C++ source.

use std::fmt;

use super::ir::name_bytes;

/// A mangled name can expand exponentially. One that would be longer than this stays mangled.
const LONGEST_NAME: usize = 64 << 10;

/// The name in the source, without a suffix that clang added, such as `.static.<hash>`.
pub(crate) fn demangle(symbol: &str) -> String {
    let symbol = &*without_unit_id(&String::from_utf8_lossy(&name_bytes(symbol)));
    split_and_demangle(symbol).map_or_else(|| without_suffix(symbol).to_owned(), |(name, _)| name)
}

/// nvcc makes a static's name unique with an id of its source, either as a prefix or as a namespace.
/// In both, a number gives the length of what follows.
pub(crate) fn without_unit_id(symbol: &str) -> String {
    let after_prefix = || {
        let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
        rest.get(length.parse::<usize>().ok()?.checked_add(1)?..)
    };
    let symbol = after_prefix().unwrap_or(symbol);
    let without_namespace = || {
        let at = symbol.find("_INTERNAL_")?;
        let before = symbol[..at].trim_end_matches(|c: char| c.is_ascii_digit());
        let length: usize = symbol[before.len()..at].parse().ok()?;
        Some([before, symbol.get(at.checked_add(length)?..)?].concat())
    };
    without_namespace().unwrap_or_else(|| symbol.to_owned())
}

/// Like [`demangle`], but keeps the suffix, which tells equal names apart.
#[cfg(feature = "cli")]
pub fn demangle_with_suffix(symbol: &str) -> String {
    let symbol = &*without_unit_id(symbol);
    split_and_demangle(symbol).map_or_else(|| symbol.to_owned(), |(name, suffix)| name + suffix)
}

/// `text` with the start of each C++ name in place of its symbol. Demangling is slow, so the labels
/// of steps keep the symbols until somebody reads them.
pub(crate) fn demangle_within(text: &str) -> String {
    let ends_word = |character: char| !character.is_alphanumeric() && !"_.$".contains(character);
    let readable = |piece: &str| {
        let (word, end) = piece.split_at(piece.trim_end_matches(ends_word).len());
        if word.starts_with("_Z") { format!("{:.80}{end}", demangle(word)) } else { piece.into() }
    };
    text.split_inclusive(ends_word).map(readable).collect()
}

/// A name without the ending by which clang makes a private one unique.
pub fn without_suffix(symbol: &str) -> &str {
    [".static.", ".intern."].iter().find_map(|it| symbol.split_once(it)).map_or(symbol, |it| it.0)
}

fn split_and_demangle(symbol: &str) -> Option<(String, &str)> {
    let (mangled, suffix) = symbol.split_at(symbol.find('.').unwrap_or(symbol.len()));
    // Without this test, a variable named `i` would be the type `int`.
    let mangled = Some(mangled).filter(|name| name.starts_with("_Z"))?;
    let mut name = Bounded(String::new());
    let parsed = cpp_demangle::Symbol::new(mangled).ok()?;
    parsed.structured_demangle(&mut name, &Default::default()).ok()?;
    Some((name.0, suffix))
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { Ok(()) }
    }
}
