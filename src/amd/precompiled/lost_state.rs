//! Finds code that does not survive in a precompiled header.
//!
//! clang saves its syntax tree and macros there, but not everything that it noted while parsing. The
//! user's headers are searched for what would be lost. This reads clang's `-E` output, in which no
//! macro or condition can hide anything.

use super::preprocessed::pieces;
use crate::sources::search::Search;
use crate::sys::os::occurrences;

/// Pragmas that hold until a second one ends them, each as the words that begin and end it.
const PAIRED_PRAGMAS: [(&str, &str); 2] =
    [("visibility push", "visibility pop"), ("declare target", "end declare target")];
/// Pragmas that hold to the end of the source.
const LASTING_PRAGMAS: [&str; 4] = ["clang section", "redefine_extname", "comment", "weak "];

/// Attributes for which the order of the definitions matters, which clang does not keep.
const ORDERED_ATTRIBUTES: [&str; 3] = ["constructor", "destructor", "section"];

/// What `__device__`, `__constant__` and `__managed__` stand for.
const DEVICE_ATTRIBUTES: [&str; 3] = ["((device))", "((constant))", "((managed))"];
/// Words whose brackets are not a function's parameters.
const WORDS_WITH_BRACKETS: [&str; 5] =
    ["__attribute__", "alignas", "decltype", "__typeof__", "typeof"];

/// The lines of `preprocessed` that come from outside the toolchain.
pub(crate) fn user_code(preprocessed: &str, search: &Search) -> String {
    let pieces = pieces(preprocessed).filter(|piece| !search.is_toolchain_header(piece.file));
    let lines = pieces.flat_map(|piece| piece.lines.split_inclusive('\n'));
    // A macro's definition does nothing, and its uses are there to see.
    lines.filter(|line| !line.starts_with("#define ")).collect()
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
    // clang forgets that host code used such a variable, and would then not register it.
    let mut attributes = DEVICE_ATTRIBUTES.iter().flat_map(|attribute| {
        occurrences(code, attribute).map(|at| (&code[..at], &code[at + attribute.len()..]))
    });
    let defines_variable = |(before, after)| !is_function(after) && !is_extern(before, after);
    attributes.any(defines_variable).then_some("it defines a device variable")
}

/// Whether `name` stands as in `__attribute__((used, name))` or `[[gnu::__name__]]`.
fn has_attribute(code: &str, name: &str) -> bool {
    occurrences(code, name).any(|at| {
        let statement = code[..at].rsplit([';', '{', '}']).next().unwrap_or_default();
        let is_in_attributes = statement.contains("__attribute") || statement.contains("[[");
        let before = statement.trim_end_matches('_').trim_end();
        is_in_attributes && before.ends_with(['(', ',', ':'])
    })
}

/// Counts the `asm` statements that could stand outside a function: those without `volatile` and
/// without operands.
fn plain_asm_statements(code: &str) -> usize {
    let is_plain = |at: &usize| {
        let (before, after) = (&code[..*at], &code[at + "asm".len()..]);
        let before = before.trim_end_matches('_').trim_end();
        let Some(inside) = after.trim_start_matches('_').trim_start().strip_prefix('(') else {
            return false;
        };
        let mut outside_strings = inside.split('"').step_by(2);
        let end = outside_strings.find(|text| text.contains([':', ')'])).unwrap_or_default();
        let is_statement = before.is_empty() || before.ends_with([';', '{', '}']);
        is_statement && !end.trim_start().starts_with(':')
    };
    occurrences(code, "asm").filter(is_plain).count()
}

/// Whether `#pragma push_macro` is left open in a header's text. `-E` does not show that one.
pub(crate) fn leaves_macro_pushed(header: &str) -> bool {
    occurrences(header, "push_macro").count() != occurrences(header, "pop_macro").count()
}

/// Whether the rest of a declaration has parameters. In doubt, it has not.
fn is_function(mut rest: &str) -> bool {
    loop {
        let Some(at) = rest.find(['(', ';', '=', '[', '{', '<']) else { return false };
        let (before, after) = (rest[..at].trim_end(), &rest[at + 1..]);
        if before.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "operator") {
            return true;
        }
        rest = match &rest[at..=at] {
            "<" => after_closing(after, '<', '>'),
            "(" if WORDS_WITH_BRACKETS.iter().any(|word| before.ends_with(word)) => {
                after_closing(after, '(', ')')
            }
            // Not `int (*pointer)(int)` or `Pair pair(1, 2)`.
            "(" => {
                let starts_parameters = |c: char| c.is_alphabetic() || "_):[".contains(c);
                return after.trim_start().starts_with(starts_parameters);
            }
            _ => return false,
        };
    }
}

fn after_closing(text: &str, open: char, close: char) -> &str {
    let mut depth = 1;
    let closes_all = |c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    };
    text.split_once(closes_all).map_or("", |(_, after)| after)
}

/// Whether a variable is only declared here, so that another source registers it.
fn is_extern(before: &str, after: &str) -> bool {
    let start = before.rsplit([';', '{', '}']).next().unwrap_or_default();
    let end = after.split(';').next().unwrap_or_default();
    let has_keyword = |text: &str| text.split_whitespace().any(|word| word == "extern");
    (has_keyword(start) || has_keyword(end)) && !end.contains(['=', '{'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn obstacle_in(code: &str) -> Option<&'static str> {
        obstacle(&code.replace("DEVICE", "__attribute__((device))"))
    }

    #[test]
    fn functions_declarations_and_closed_pragmas_survive() {
        for code in [
            "DEVICE __attribute__((host)) inline int f(int a) { return a; }",
            "template <class T> DEVICE std::array<T, 1 + sizeof(T)> f();",
            "struct A { DEVICE A& operator=(const A&); DEVICE bool operator<(A); };",
            "int a; extern DEVICE const int table[4];",
            r#"DEVICE int f(int a) { asm("x" : "=v"(a)); asm("y" : "=v"(a)); asm volatile("z"); }"#,
            "DEVICE int size_of(int section) { return next(section); }",
            "#pragma GCC visibility push(hidden)\n#pragma unroll\n#pragma GCC visibility pop\n",
            "#pragma omp declare target\n#pragma omp end declare target\n",
        ] {
            assert_eq!(obstacle_in(code), None, "{code}");
        }
    }

    #[test]
    fn variables_and_open_pragmas_do_not() {
        for code in [
            "extern int a; static DEVICE int count;",
            "inline DEVICE __attribute__((aligned(16))) int table[] = {f(1)};",
            "static DEVICE int (*pointer)(int);",
            "static DEVICE Pair<int(int)> pair(1, 2);",
            "#pragma GCC visibility push(hidden)\n",
            "#pragma clang section text=\"own\"\n",
        ] {
            assert!(obstacle_in(code).is_some(), "{code}");
        }
    }
}
