//! Finds code that does not survive in a precompiled header.
//!
//! clang saves its syntax tree and macros there, but not everything that it noted while parsing. The
//! user's headers are searched for what would be lost. This reads clang's `-E` output, in which no
//! macro or condition can hide anything.

use super::preprocessed::{last_statement, pieces, without_definitions};
use crate::formats::cpp;
use crate::sources::search::Search;
use crate::sys::os::occurrences;

/// Pragmas that hold until a second one ends them, each as the words that begin and end it.
const PAIRED_PRAGMAS: [(&str, &str); 2] =
    [("visibility push", "visibility pop"), ("declare target", "end declare target")];
/// Pragmas that hold to the end of the source.
const LASTING_PRAGMAS: [&str; 4] = ["clang section", "redefine_extname", "comment", "weak "];

/// Attributes for which the order of the definitions matters, which clang does not keep.
const ORDERED_ATTRIBUTES: [&str; 3] = ["constructor", "destructor", "section"];

/// The lines of `preprocessed` that come from outside the toolchain.
pub(crate) fn user_code(preprocessed: &str, search: &Search) -> String {
    let pieces = pieces(preprocessed).filter(|piece| !search.is_toolchain_header(piece.file));
    pieces.map(|piece| without_definitions(piece.lines)).collect()
}

/// Why `code`, from [`user_code`], cannot be precompiled.
pub(crate) fn obstacle(code: &str) -> Option<&'static str> {
    let pragmas = occurrences(code, "#pragma ").filter_map(|at| code[at..].lines().next());
    let pragmas: Vec<_> = pragmas.collect();
    let count = |words: &str| pragmas.iter().filter(|pragma| pragma.contains(words)).count();
    let is_open = |&(begin, end): &(&str, &str)| {
        let ends_among_them = if end.contains(begin) { count(end) } else { 0 };
        count(begin) - ends_among_them != count(end)
    };
    if PAIRED_PRAGMAS.iter().any(is_open) || LASTING_PRAGMAS.iter().any(|words| count(words) > 0) {
        return Some("a pragma in it affects the code that follows");
    }
    if ORDERED_ATTRIBUTES.iter().any(|name| has_attribute(code, name)) {
        return Some("it has a constructor function, a destructor function or a section");
    }
    if plain_asm_statements(code) > 1 {
        return Some("its `asm` statements could change places");
    }
    None
}

/// Whether `name` stands as in `__attribute__((used, name))` or `[[gnu::__name__]]`.
fn has_attribute(code: &str, name: &str) -> bool {
    occurrences(code, name).any(|at| {
        let statement = last_statement(&code[..at]);
        let is_in_attributes = statement.contains("__attribute") || statement.contains("[[");
        let before = statement.trim_end_matches('_').trim_end();
        is_in_attributes && before.ends_with(['(', ',', ':'])
    })
}

/// Counts the `asm` statements that could stand outside a function: those without `volatile` and
/// without operands.
fn plain_asm_statements(code: &str) -> usize {
    let is_plain = |at: &usize| {
        let before = code[..*at].trim_end_matches('_');
        let mut words = cpp::words(&code[before.len()..]);
        let is_asm = words.next().is_some_and(|word| word.trim_matches('_') == "asm");
        is_asm
            && words.next() == Some("(")
            && last_statement(before).trim().is_empty()
            && words.find(|word| matches!(*word, ":" | ")")) != Some(":")
    };
    occurrences(code, "asm").filter(is_plain).count()
}

/// The macros that a header's text saves with `#pragma push_macro`, which `-E` does not show.
/// `None` stands for a name that is not spelt out.
pub(crate) fn pushed_macros(header: &str) -> impl Iterator<Item = Option<&str>> {
    occurrences(header, "push_macro").map(|at| {
        let mut after = cpp::code(&header[at + "push_macro".len()..]);
        after.next().filter(|token| token.text == "(")?;
        after.next()?.string().filter(|name| name.chars().all(cpp::is_in_word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn harmless_code_and_closed_pragmas_survive() {
        for code in [
            r#"int f(int a) { asm("x" : "=v"(a)); asm("y" : "=v"(a)); asm volatile("z"); }"#,
            "int size_of(int section) { return next(section); }",
            "#pragma GCC visibility push(hidden)\n#pragma unroll\n#pragma GCC visibility pop\n",
            "#pragma omp declare target\n#pragma omp end declare target\n",
        ] {
            assert_eq!(obstacle(code), None, "{code}");
        }
    }

    #[test]
    fn open_pragmas_do_not() {
        for code in
            ["#pragma GCC visibility push(hidden)\n", "#pragma clang section text=\"own\"\n"]
        {
            assert!(obstacle(code).is_some(), "{code}");
        }
    }
}
