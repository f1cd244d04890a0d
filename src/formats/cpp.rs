//! The tokens of C++ text, before preprocessing.
//!
//! They are made on demand, and by plain loops over bytes, because build scripts are not optimised.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A name, a keyword or a number.
    Word,
    /// A string or a character, with its quotes.
    Literal,
    /// One character of punctuation.
    Sign,
    Comment,
    /// A line break that would end a directive: no backslash stands before it, and it is in no
    /// comment.
    LineBreak,
    /// Something that we may misread, or that spans lines in a way of its own: a raw string, a
    /// trigraph, an unclosed quote, or a word that a backslash continues on the next line.
    Unusual,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// What stands between the quotes of a string, with its escapes as they are written.
    pub fn string(&self) -> Option<&'a str> {
        self.text.strip_prefix('"')?.strip_suffix('"').filter(|_| self.kind == Kind::Literal)
    }
}

pub(crate) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub(crate) fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_numeric()) && word.chars().all(is_in_word)
}

/// The tokens without comments and line breaks.
pub(crate) fn code(text: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    tokens(text).filter(|token| !matches!(token.kind, Kind::Comment | Kind::LineBreak))
}

/// The text of each token of [`code`].
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    code(text).map(|token| token.text)
}

pub(crate) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    let bytes = text.as_bytes();
    let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
    std::iter::from_fn(move || {
        loop {
            match &bytes[at..] {
                [] => return None,
                [b' ' | b'\t' | b'\x0b' | b'\x0c', ..] | [b'\r', b'\n', ..] => at += 1,
                [b'\\', ..] if after_continuations(bytes, at) > at => {
                    at = after_continuations(bytes, at);
                }
                _ => break,
            }
        }
        let (start, (kind, length)) = (at, first_token(&text[at..]));
        at += length;
        Some(Token { kind, text: &text[start..at], start })
    })
}

/// The kind and length of the token with which `text` begins.
fn first_token(text: &str) -> (Kind, usize) {
    let bytes = text.as_bytes();
    match bytes {
        [b'\n', ..] => (Kind::LineBreak, 1),
        [b'/', b'/', ..] => until(bytes, b'\n'),
        [b'/', b'*', ..] => block_comment(text),
        &[quote @ (b'"' | b'\''), ..] => until(bytes, quote),
        [b'\r', ..] | [b'/', b'\\', ..] | [b'?', b'?', b'/', ..] => (Kind::Unusual, 1),
        _ => word_or_sign(text),
    }
}

/// A backslash at the end of a line joins that to the next. Compilers allow spaces after it.
fn after_continuations(bytes: &[u8], mut at: usize) -> usize {
    while let [b'\\', rest @ ..] = &bytes[at..] {
        let spaces = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        at += match rest[spaces..] {
            [b'\n', ..] => spaces + 2,
            [b'\r', b'\n', ..] => spaces + 3,
            _ => break,
        };
    }
    at
}

/// A literal up to and with the quote `end`, or a comment up to the line break `end`.
fn until(bytes: &[u8], end: u8) -> (Kind, usize) {
    let is_comment = end == b'\n';
    let (mut kind, mut at) = (if is_comment { Kind::Comment } else { Kind::Literal }, 1);
    loop {
        match bytes[at..] {
            [] | [b'\n', ..] | [b'\r', b'\n', ..] => {
                return (if is_comment { kind } else { Kind::Unusual }, at);
            }
            [byte, ..] if byte == end => return (kind, at + 1),
            [b'\\', ..] if after_continuations(bytes, at) > at => {
                at = after_continuations(bytes, at) - 1;
            }
            [b'\\', b'\\', b'\r' | b'\n', ..] if !is_comment => kind = Kind::Unusual,
            [b'\\', _, ..] if !is_comment => at += 1,
            [b'\r', ..] | [b'?', b'?', b'/', ..] => kind = Kind::Unusual,
            _ => {}
        }
        at += 1;
    }
}

fn block_comment(text: &str) -> (Kind, usize) {
    let (bytes, mut at) = (text.as_bytes(), "/*".len());
    while let Some(star) = text[at..].find('*') {
        at = after_continuations(bytes, at + star + 1);
        match bytes[at..] {
            [b'/', ..] => return (Kind::Comment, at + 1),
            [b'?', b'?', b'/', ..] | [b'\\', b'\r', ..] => break,
            _ => {}
        }
    }
    (Kind::Unusual, text.len())
}

fn word_or_sign(text: &str) -> (Kind, usize) {
    let (bytes, mut length) = (text.as_bytes(), 0);
    loop {
        match bytes[length..] {
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80.., ..] => length += 1,
            // A number may hold apostrophes, as in `1'000`.
            [b'\'', ..] if bytes[0].is_ascii_digit() => length += 1,
            _ if length == 0 => return (Kind::Sign, 1),
            [b'"', ..] if matches!(&text[..length], "R" | "LR" | "uR" | "UR" | "u8R") => {
                return (Kind::Unusual, raw_string_length(text, length + 1).unwrap_or(text.len()));
            }
            [b'\\', ..] => {
                let next = bytes.get(after_continuations(bytes, length));
                let goes_on = next.is_some_and(|byte| !byte.is_ascii_whitespace());
                return (if goes_on { Kind::Unusual } else { Kind::Word }, length);
            }
            _ => return (Kind::Word, length),
        }
    }
}

/// In `R"end(…)end"`, the delimiter `end` begins at `start`.
fn raw_string_length(text: &str, start: usize) -> Option<usize> {
    let (delimiter, _) = text[start..].split_once('(')?;
    let closing = format!("){delimiter}\"");
    Some(start + text[start..].find(&closing)? + closing.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_literals_hide_what_is_in_them() {
        let text = "\u{feff}é_1 = 1'0 /* \" *\\\n/ + '\"' \\ \r\n\"/*\\\"\" // a \\\n b\r\n;";
        assert_eq!(
            Vec::from_iter(words(text)),
            ["é_1", "=", "1'0", "+", "'\"'", "\"/*\\\"\"", ";"]
        );
        assert_eq!(tokens(text).filter(|token| token.kind == Kind::LineBreak).count(), 1);
    }

    #[test]
    fn what_we_might_misread_is_marked() {
        for text in ["R\"a()\")a\"", "'a\n", "/* a", "de\\\nfine", "/\\\n/", "// ??/\n", "// a\rb"]
        {
            assert_eq!(tokens(text).next().unwrap().kind, Kind::Unusual, "{text}");
        }
        assert_eq!(Vec::from_iter(words("R\"a()\")a\";")), ["R\"a()\")a\"", ";"]);
    }
}
