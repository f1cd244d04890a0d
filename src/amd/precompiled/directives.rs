//! Reads the preprocessor directives with which a file begins. It stops at the first line of code,
//! and at anything unusual.

use crate::formats::cpp::{self, Token};

pub(crate) struct Directive<'a> {
    pub kind: Kind<'a>,
    /// Its tokens after the `#`.
    pub words: Vec<&'a str>,
    pub line_start: usize,
    /// The position just after the directive's line break.
    pub end: usize,
    /// How many `#if`s are open after it.
    pub depth_after: usize,
}

#[derive(PartialEq)]
pub(crate) enum Kind<'a> {
    Include(Name<'a>),
    /// `#define` or `#undef`.
    Macro,
    /// `#if`, its relatives, and the `#error` that they may guard.
    Condition,
    PragmaOnce,
}

/// What stands between the quotes or angle brackets of an include.
#[derive(PartialEq)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    pub start: usize,
    pub is_quoted: bool,
}

pub(crate) fn leading(code: &str) -> impl Iterator<Item = Directive<'_>> {
    let mut tokens = cpp::tokens(code).filter(|token| token.kind != cpp::Kind::Comment);
    let (mut end, mut depth) = (code.len() - code.trim_start_matches('\u{feff}').len(), 0);
    let next = move || {
        let (mut line_start, mut line) = (end, Vec::new());
        end = loop {
            let Some(token) = tokens.next() else { break code.len() };
            match token.kind {
                cpp::Kind::LineBreak if line.is_empty() => line_start = token.end(),
                cpp::Kind::LineBreak => break token.end(),
                cpp::Kind::Unusual => return None,
                _ if line.is_empty() && token.text != "#" => return None,
                _ => line.push(token),
            }
        };
        let line = line.get(1..)?;
        let words = Vec::from_iter(line.iter().map(|token| token.text));
        // What `__has_include` finds depends on the folder of the file that asks, and we compile
        // these lines in another folder.
        if words.iter().any(|word| word.contains("__has_include") || word.contains("__has_embed")) {
            return None;
        }
        let kind = match words[..] {
            ["define" | "undef", ..] => Kind::Macro,
            ["pragma", "once"] => Kind::PragmaOnce,
            ["include", ..] => Kind::Include(name(code, &line[1..])?),
            ["if" | "ifdef" | "ifndef", ..] => {
                depth += 1;
                Kind::Condition
            }
            ["endif", ..] => {
                depth = usize::checked_sub(depth, 1)?;
                Kind::Condition
            }
            ["elif" | "else" | "error", ..] => Kind::Condition,
            _ => return None,
        };
        Some(Directive { kind, words, line_start, end, depth_after: depth })
    };
    std::iter::from_fn(next).fuse()
}

/// `tokens` are those of `code` that follow the word `include`.
fn name<'a>(code: &'a str, tokens: &[Token<'a>]) -> Option<Name<'a>> {
    let (text, is_quoted) = match tokens {
        [quoted] => (quoted.string()?, true),
        [open, .., close] if (open.text, close.text) == ("<", ">") => {
            (&code[open.end()..close.start], false)
        }
        _ => return None,
    };
    (!text.contains('\n')).then_some(Name { text, start: tokens[0].start + 1, is_quoted })
}
