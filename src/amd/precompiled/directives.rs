//! Reads the preprocessor directives with which a file begins. It stops at the first line of code,
//! and at anything unusual.

#[derive(Debug, PartialEq)]
pub(crate) struct Directive {
    pub kind: Kind,
    pub line_start: usize,
    /// Just after its line break.
    pub end: usize,
    /// How many `#if`s are open after it.
    pub depth_after: usize,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Kind {
    /// `quoted` is `None` for a name in angle brackets.
    Include {
        quoted: Option<Name>,
    },
    /// `#define` or `#undef`.
    Macro,
    /// `#if`, its relatives, and the `#error` that they may guard.
    Condition,
    PragmaOnce,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Name {
    pub text: String,
    pub start: usize,
}

/// The leading directives, and whether anything but comments follows them.
pub(crate) fn leading(code: &[u8]) -> (Vec<Directive>, bool) {
    let mut directives = Vec::new();
    let mut line_start = if code.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let mut depth = 0;
    while line_start < code.len() {
        let Some((line, end)) = logical_line(code, line_start) else { break };
        if !line.trim().is_empty() {
            let written = &code[line_start..end];
            let Some(kind) = classify(line.trim(), written, line_start, &mut depth) else { break };
            directives.push(Directive { kind, line_start, end, depth_after: depth });
        }
        line_start = end;
    }
    (directives, line_start < code.len())
}

/// `line` is `written` as the preprocessor sees it. `written` lies at `offset` in the file.
fn classify(line: &str, written: &[u8], offset: usize, depth: &mut usize) -> Option<Kind> {
    let directive = line.strip_prefix('#')?.trim_start();
    let word_end = directive.find(|c: char| !c.is_alphanumeric() && c != '_');
    let (word, rest) = directive.split_at(word_end.unwrap_or(directive.len()));
    // The answer to these depends on the folder of the file that asks.
    if rest.contains("__has_include") || rest.contains("__has_embed") {
        return None;
    }
    match (word, rest.trim_start()) {
        ("define" | "undef", _) => return Some(Kind::Macro),
        ("pragma", "once") => return Some(Kind::PragmaOnce),
        ("include", name) if name.starts_with('<') => return Some(Kind::Include { quoted: None }),
        ("include", name) => {
            let text = name.strip_prefix('"')?.strip_suffix('"')?;
            // A comment before the name could hold quotes too, so only the plain form is taken.
            let (before, after) = std::str::from_utf8(written).ok()?.split_once('"')?;
            let is_plain = !before.contains('/') && after.strip_prefix(text)?.starts_with('"');
            let quoted = Some(Name { text: text.to_owned(), start: offset + before.len() + 1 });
            return is_plain.then_some(Kind::Include { quoted });
        }
        ("if" | "ifdef" | "ifndef", _) => *depth += 1,
        ("endif", _) => *depth = depth.checked_sub(1)?,
        ("elif" | "else" | "error", _) => {}
        _ => return None,
    }
    Some(Kind::Condition)
}

/// The line that begins at `start`, without comments and with its continuations, and where it ends.
fn logical_line(code: &[u8], start: usize) -> Option<(String, usize)> {
    #[derive(Clone, Copy, PartialEq)]
    enum Inside {
        Code,
        Quotes(u8),
        LineComment,
        BlockComment,
    }
    let (mut line, mut inside, mut at) = (Vec::new(), Inside::Code, start);
    loop {
        let mut length = 1;
        match (inside, &code[at..]) {
            // Trigraphs, raw strings and a line break of `\r` alone are not worth following.
            (_, [b'?', b'?', b'/', ..]) | (Inside::Code, [b'R', b'"', ..]) => return None,
            (_, [b'\r', next, ..]) if *next != b'\n' => return None,
            // Nor is a backslash that splits a comment's marker or has spaces after it.
            (_, [b'*' | b'/', b'\\', b'\r' | b'\n', ..] | [b'\\', b' ' | b'\t', ..]) => {
                return None;
            }
            (_, [b'\\', b'\n', ..]) => length = 2,
            (_, [b'\\', b'\r', b'\n', ..]) => length = 3,
            (Inside::BlockComment | Inside::Quotes(_), []) => return None,
            (Inside::BlockComment, [b'*', b'/', ..]) => (inside, length) = (Inside::Code, 2),
            (Inside::BlockComment, _) => {}
            (Inside::Quotes(_), [b'\n', ..]) => return None,
            (_, [] | [b'\n', ..]) => break,
            (Inside::LineComment, _) => {}
            (Inside::Code, [b'/', b'/', ..]) => inside = Inside::LineComment,
            (Inside::Code, [b'/', b'*', ..]) => {
                line.push(b' ');
                (inside, length) = (Inside::BlockComment, 2);
            }
            (Inside::Quotes(_), [b'\\', escaped, ..]) => {
                line.extend([b'\\', *escaped]);
                length = 2;
            }
            (_, &[byte, ..]) => {
                line.push(byte);
                if inside == Inside::Quotes(byte) {
                    inside = Inside::Code;
                } else if inside == Inside::Code && matches!(byte, b'"' | b'\'') {
                    inside = Inside::Quotes(byte);
                }
            }
        }
        at += length;
    }
    Some((String::from_utf8_lossy(&line).into_owned(), code.len().min(at + 1)))
}
