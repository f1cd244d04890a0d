//! Reads clang's `-E` output as pieces, each from one file.

use crate::sys::os;

/// The lines between two markers such as `# 12 "/usr/include/math.h" 2 3`.
pub(crate) struct Piece<'a> {
    pub file: &'a str,
    /// Whether clang takes the file for a system header, which the marker says with a 3.
    pub is_system: bool,
    pub lines: &'a str,
}

pub(crate) fn pieces(mut output: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let length = os::find_bytes(output.as_bytes(), b"\n# ").map_or(output.len(), |at| at + 1);
        let (marker, lines) = output[..length].split_once('\n')?;
        output = &output[length..];
        let quoted = marker.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
        let (file, numbers) = quoted.unwrap_or_default();
        Some(Piece { file, is_system: numbers.contains('3'), lines })
    })
}

/// The code from the start of the statement in which `before` ends.
pub(crate) fn last_statement(before: &str) -> &str {
    before.rsplit([';', '{', '}']).next().unwrap_or_default()
}

/// A macro's definition does nothing here, since its uses have been expanded.
pub(crate) fn without_definitions(code: &str) -> String {
    code.split_inclusive('\n').filter(|line| !line.starts_with("#define ")).collect()
}
