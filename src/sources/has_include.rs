//! Finds the files that code asks about with `__has_include`, `__has_include_next` or
//! `__has_embed`. When the answer is no, clang reports the name nowhere.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::sys::os;

const PREFIX: &str = "__has_";
const OPERATORS: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];

/// What some code may ask. Comments and inactive code count too, since too much is harmless.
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
        let is_in = |operator: &&str| os::find_bytes(code, operator.as_bytes()).is_some();
        if !OPERATORS.iter().any(is_in) {
            return questions;
        }
        let code = String::from_utf8_lossy(code).replace("\\\r\n", "").replace("\\\n", "");
        let mut position = 0;
        while let Some(offset) = os::find_bytes(&code.as_bytes()[position..], PREFIX.as_bytes()) {
            let (before, rest) = code.split_at(position + offset);
            let (word, after) = rest.split_at(rest.find(ends_word).unwrap_or(rest.len()));
            if OPERATORS.contains(&word) && before.chars().next_back().is_none_or(ends_word) {
                questions.add_use(before.rsplit('\n').next().unwrap_or_default(), after);
            }
            position += offset + word.len();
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
        let directive = skip_blanks(before).strip_prefix('#').map(skip_blanks);
        let definition = directive.and_then(|it| it.strip_prefix("define")).map(skip_blanks);
        // `#define __has_include(x) 0` is a stand-in for old compilers, and asks nothing.
        if definition == Some("") {
            return;
        }
        let Some(argument) = skip_blanks(after).strip_prefix('(').map(skip_blanks) else {
            // Either a test whether the operator exists, or a second name for it.
            let is_test = before.trim_end_matches([' ', '\t', '(']).ends_with("defined");
            self.has_computed_name |= definition.is_some() && !is_test;
            return;
        };
        // In `#define HAS(name) __has_include(<name>)`, the name only looks plain.
        let has_parameters =
            definition.is_some_and(|it| it.trim_start_matches(|c| !ends_word(c)).starts_with('('));
        self.has_quoted_name |= argument.starts_with('"');
        let between = |open, close| Some(argument.strip_prefix(open)?.split_once(close)?.0);
        match between('<', '>').or(between('"', '"')).filter(|_| !has_parameters) {
            Some(name) => drop(self.names.insert(name.to_owned())),
            None => self.has_computed_name = true,
        }
    }
}

fn ends_word(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

/// Skips spaces and block comments.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t', '\u{feff}']);
        match text.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            Some((_, after)) => text = after,
            None => return text,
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
