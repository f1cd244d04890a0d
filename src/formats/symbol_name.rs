//! Turns the name that a linker knows back into the one in the C++ source.

use std::fmt;

use super::ir::name_bytes;

/// A mangled name can expand exponentially. One that would be longer than this stays mangled.
const LONGEST_NAME: usize = 64 << 10;

/// The name in the source, without a suffix that clang added, such as `.static.<hash>`.
pub(crate) fn demangle(symbol: &str) -> String {
    let symbol = &*String::from_utf8_lossy(&name_bytes(symbol)).into_owned();
    split_and_demangle(symbol).map_or_else(|| without_suffix(symbol).to_owned(), |(name, _)| name)
}

/// Like [`demangle`], but keeps the suffix, which tells equal names apart.
#[cfg(feature = "cli")]
pub fn demangle_with_suffix(symbol: &str) -> String {
    split_and_demangle(symbol).map_or_else(|| symbol.to_owned(), |(name, suffix)| name + suffix)
}

fn without_suffix(symbol: &str) -> &str {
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
