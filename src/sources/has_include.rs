//! Finds the files that code asks about with `__has_include`, `__has_include_next` or
//! `__has_embed`. When the answer is no, clang reports the name nowhere.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::formats::cpp;
use crate::sys::os;

const PREFIX: &str = "__has_";
const OPERATORS: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];

/// The files that a text may ask about. Comments and inactive code count too, since watching a file
/// too many is harmless.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Questions {
    pub names: BTreeSet<String>,
    /// Whether a macro computes a name, which could then be any.
    pub has_computed_name: bool,
    /// Whether a name is in quotes.
    has_quoted_name: bool,
}

impl Questions {
    pub fn of(code: &[u8]) -> Self {
        let mut questions = Self::default();
        if !OPERATORS.iter().any(|operator| os::contains(code, operator)) {
            return questions;
        }
        let code = String::from_utf8_lossy(code).replace("\\\r\n", "").replace("\\\n", "");
        // Few lines have an operator, so tokens are made only around each.
        for at in os::occurrences(&code, PREFIX) {
            let (before, rest) = code.split_at(at);
            let word = cpp::words(rest).next().unwrap_or_default();
            if OPERATORS.contains(&word) && !before.ends_with(cpp::is_in_word) {
                let line = before.rsplit('\n').next().unwrap_or_default();
                questions.add_use(line, &rest[word.len()..]);
            }
        }
        questions
    }

    pub fn extend(&mut self, other: Self) {
        self.names.extend(other.names);
        self.has_computed_name |= other.has_computed_name;
        self.has_quoted_name |= other.has_quoted_name;
    }

    /// A name in quotes is looked for beside the file that asks, and a macro can ask from any file.
    pub fn may_look_beside_any_file(&self) -> bool {
        self.has_quoted_name || self.has_computed_name
    }

    /// `before` is the operator's line up to it, and `after` all that follows it.
    fn add_use(&mut self, before: &str, after: &str) {
        let before = Vec::from_iter(cpp::code(before));
        let definition = match &before[..] {
            [sign, word, rest @ ..] if (sign.text, word.text) == ("#", "define") => Some(rest),
            _ => None,
        };
        // `#define __has_include(x) 0` is a stand-in for old compilers, and asks nothing.
        if definition.is_some_and(<[_]>::is_empty) {
            return;
        }
        let mut tokens = cpp::tokens(after).filter(|token| token.kind != cpp::Kind::Comment);
        if tokens.next().is_none_or(|token| token.text != "(") {
            // Either a test whether the operator exists, or a second name for it.
            let is_test =
                before.iter().rfind(|it| it.text != "(").is_some_and(|it| it.text == "defined");
            self.has_computed_name |= definition.is_some() && !is_test;
            return;
        }
        // In `#define HAS(name) __has_include(<name>)`, the name only looks plain.
        let has_parameters = matches!(definition, Some([name, open, ..]) if open.text == "(" && open.start == name.end());
        // A header's name is no token of C++: `//` and backslashes mean nothing in it.
        let argument = tokens.next().map_or("", |token| &after[token.start..]);
        self.has_quoted_name |= argument.starts_with('"');
        let between = |open, close| Some(argument.strip_prefix(open)?.split_once(close)?.0);
        match between('<', '>').or(between('"', '"')).filter(|_| !has_parameters) {
            Some(name) => drop(self.names.insert(name.to_owned())),
            None => self.has_computed_name = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_names_are_found_however_they_are_laid_out() {
        let code = "#if __has_include(<a.h>) || __has_include_next /* c */ ( \"b/c.h\" )\r\n\
                    #elif __has_embed\\\n(\"d.bin\" limit(1))\n\
                    #define HAS_E __has_include(<e.h>)\n\
                    #ifdef __has_include // __has_include\n\
                    #define __has_include(x) 0\n\
                    #define CAN defined(__has_include)\n\
                    #if my__has_include(F) || __has_feature(g)";
        let names = ["a.h", "b/c.h", "d.bin", "e.h"].map(String::from).into();
        let expected = Questions { names, has_computed_name: false, has_quoted_name: true };
        assert_eq!(Questions::of(code.as_bytes()), expected);
    }

    #[test]
    fn a_name_that_goes_through_a_macro_is_unknown() {
        for code in [
            "#if __has_include(NAME)",
            "#define HAS(name) __has_include(<name.h>)",
            "# define HAS \\\n __has_include\n",
        ] {
            assert!(Questions::of(code.as_bytes()).has_computed_name, "{code}");
        }
    }
}
