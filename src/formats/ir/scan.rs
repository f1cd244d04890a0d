//! The tokens of LLVM IR. Plain byte loops, because build scripts are not optimised.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sigil {
    /// `@name`
    Global,
    /// `%name`, which may also be a local value.
    Type,
    /// `#1`
    Attributes,
    /// `!1`
    Metadata,
}

pub(super) struct Reference<'a> {
    pub sigil: Sigil,
    /// Without the sigil or quotes.
    pub name: &'a str,
    pub span: Range<usize>,
}

impl Reference<'_> {
    pub fn number(&self) -> usize {
        self.name.parse().unwrap_or(usize::MAX)
    }
}

/// The position after the next `end`. LLVM escapes a quote inside a string as `\22`.
fn after(text: &str, from: usize, end: char) -> usize {
    text[from..].find(end).map_or(text.len(), |at| from + at + 1)
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-')
}

/// Every mention of a top-level entity, outside strings and comments.
pub(super) fn references(text: &str) -> impl Iterator<Item = Reference<'_>> {
    let (bytes, length) = (text.as_bytes(), text.len());
    let mut at = 0;
    std::iter::from_fn(move || {
        while at + 1 < length {
            let start = at;
            at += 1;
            let sigil = match (bytes[start], bytes[at]) {
                (b'A'.., _) | (b' ', _) | (b'%', b'0'..=b'9') => continue,
                (b'@', _) => Sigil::Global,
                (b'%', _) => Sigil::Type,
                (b'#', b'0'..=b'9') => Sigil::Attributes,
                (b'!', b'0'..=b'9') => Sigil::Metadata,
                (opener @ (b'"' | b';'), _) => {
                    at = after(text, at, if opener == b'"' { '"' } else { '\n' });
                    continue;
                }
                _ => continue,
            };
            if bytes[at] == b'"' {
                at = after(text, at + 1, '"');
            } else {
                while at < length && is_name_byte(bytes[at]) {
                    at += 1;
                }
            }
            return Some(Reference {
                sigil,
                name: text[start + 1..at].trim_matches('"'),
                span: start..at,
            });
        }
        None
    })
}

/// The pieces between `separator`s that lie outside all brackets and strings.
fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let mut start = 0;
    std::iter::from_fn(move || {
        let (mut at, mut depth) = (start, 0_usize);
        while at < bytes.len() && (depth > 0 || bytes[at] != separator) {
            match bytes[at] {
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
                b'"' => at = after(text, at + 1, '"') - 1,
                _ => {}
            }
            at += 1;
        }
        let piece = (start < bytes.len()).then(|| &text[start..at]);
        start = at + 1;
        piece
    })
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    split(text, b' ')
}

/// The arguments of `word`, if it is a name with the given sigil and a parameter list.
fn arguments(word: &str, sigil: char) -> Option<&str> {
    let name = word.strip_prefix(sigil)?;
    let name_end = if name.starts_with('"') { after(name, 1, '"') } else { 0 };
    name[after(name, name_end, '(')..].strip_suffix(')')
}

/// The type of the function that a line declares (`@`) or calls through a pointer (`%`).
///
/// Only scalar types are told apart: a struct can have another name in each module.
pub(super) fn signature(line: &str, sigil: char) -> Option<String> {
    let class = |word: &str| match word.as_bytes() {
        [b'i', b'0'..=b'9', ..] | b"void" | b"half" | b"float" | b"double" => word.to_owned(),
        _ => "*".to_owned(),
    };
    let mut result = "";
    for word in words(line.trim_start()) {
        let Some(arguments) = arguments(word, sigil) else {
            result = word;
            continue;
        };
        if arguments.ends_with("...") || result.ends_with("...)") {
            return Some("...".to_owned());
        }
        let types =
            split(arguments, b',').filter_map(|argument| words(argument.trim_start()).next());
        return Some(format!(
            "{}({})",
            class(result),
            types.map(class).collect::<Vec<_>>().join(",")
        ));
    }
    None
}

/// The signatures of the calls in `body` that go through a pointer.
pub(super) fn indirect_calls(body: &str) -> impl Iterator<Item = String> {
    let bytes = body.as_bytes();
    body.match_indices('(').filter_map(move |(paren, _)| {
        let mut start = paren;
        while start > 0 && is_name_byte(bytes[start - 1]) {
            start -= 1;
        }
        // A quoted name may be a local value too; the whole line decides.
        if start == 0 || !matches!(bytes[start - 1], b'%' | b'"') {
            return None;
        }
        let line_start = body[..start].rfind('\n').map_or(0, |at| at + 1);
        signature(body[line_start..after(body, paren, '\n')].trim_end(), '%')
    })
}
