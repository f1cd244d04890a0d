//! The tokens of LLVM IR. These are plain loops over bytes, because build scripts are not optimised.

use std::ops::Range;

use crate::sys::os;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TokenKind {
    /// `@name`
    Global,
    /// `%name`, which may also be a local value.
    Type,
    /// `#1`
    Attributes,
    /// `!1`
    Metadata,
    /// Text in quotes.
    String,
    /// The `(` after a callee that is no function's name.
    IndirectCall,
}

pub(super) struct Token {
    pub kind: TokenKind,
    pub span: Range<usize>,
}

/// The position after the next `end`. LLVM escapes a quote inside a string as `\22`.
fn after(text: &str, from: usize, end: char) -> usize {
    text[from..].find(end).map_or(text.len(), |at| from + at + 1)
}

/// Where a long list of plain numbers ends, if one begins at `from`, and otherwise `from`. A table
/// can have millions, and the C library finds their end far sooner than our loops would.
fn after_numbers(bytes: &[u8], from: usize) -> usize {
    const LONG: usize = 1024;
    let length = os::find_bytes(&bytes[from..], b"]").filter(|&length| length >= LONG);
    let has = |length, sign| os::contains(&bytes[from..from + length], sign);
    let signs = ["[", "(", ")", "{", "}", "<", ">", "\"", "@", "%", "!", "#", ";"];
    from + length.filter(|&length| !signs.iter().any(|sign| has(length, sign))).unwrap_or(0)
}

/// The tokens within `span`, outside comments.
pub(super) fn tokens(text: &str, span: Range<usize>) -> Vec<Token> {
    let text = &text[..span.end];
    let (bytes, mut at, mut found) = (text.as_bytes(), span.start, Vec::new());
    while at + 1 < span.end {
        let (start, byte) = (at, bytes[at]);
        at += 1;
        // Most bytes are letters and spaces.
        if byte > b'@' && byte != b'[' || byte == b' ' {
            continue;
        }
        let next = bytes[at];
        let is_numbered = next.is_ascii_digit();
        let kind = match byte {
            b'@' => TokenKind::Global,
            b'%' => TokenKind::Type,
            b'#' if is_numbered => TokenKind::Attributes,
            b'!' if is_numbered => TokenKind::Metadata,
            b'"' => TokenKind::String,
            b')' if next == b'(' => TokenKind::IndirectCall,
            b'[' => {
                at = after_numbers(bytes, at);
                continue;
            }
            b';' => {
                at = after(text, at, '\n');
                continue;
            }
            _ => continue,
        };
        if byte == b'"' {
            at = after(text, at, '"');
        } else if next == b'"' {
            at = after(text, at + 1, '"');
        } else {
            while at < span.end
                && matches!(bytes[at], b'a'..=b'z' | b'0'..=b'9' | b'A'..=b'Z' | b'_' | b'.' | b'$' | b'-')
            {
                at += 1;
            }
        }
        if byte == b'%' && at < span.end && bytes[at] == b'(' {
            found.push(Token { kind: TokenKind::IndirectCall, span: at..at + 1 });
        } else if byte != b'%' || !is_numbered {
            found.push(Token { kind, span: start..at });
        }
    }
    found
}

/// The pieces between `separator`s that lie outside all brackets and strings.
pub(super) fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let (bytes, length) = (text.as_bytes(), text.len());
    let mut start = 0;
    std::iter::from_fn(move || {
        let (mut at, mut depth) = (start, 0_usize);
        while at < length && (depth > 0 || bytes[at] != separator) {
            match bytes[at] {
                b'[' => (depth, at) = (depth + 1, after_numbers(bytes, at + 1) - 1),
                b'(' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
                b'"' => at = after(text, at + 1, '"') - 1,
                _ => {}
            }
            at += 1;
        }
        let piece = (start < length).then(|| &text[start..at]);
        start = at + 1;
        piece
    })
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    split(text, b' ')
}

/// The items of a list. `text` follows its opening bracket, and ends with the closing one.
pub(super) fn list(text: &str) -> Vec<&str> {
    let items = split(text.strip_suffix([')', '}']).unwrap_or(text), b',');
    items.map(str::trim_start).filter(|item| !item.is_empty()).collect()
}

/// Where `part`, which must be a slice of `text`, lies in it.
pub(super) fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
