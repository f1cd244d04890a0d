//! Keeps headers that define a device variable out of a precompiled header. clang would forget that
//! host code used the variable, and then neither emit nor register it.
//!
//! Text alone cannot tell `int gain(kGain);` from a function. So unless the grammar leaves no doubt
//! about any declaration, clang is asked.

use super::pch::Wanted;
use super::preprocessed::{last_statement, pieces, without_definitions};
use crate::cache::Task;
use crate::error::Result;
use crate::formats::cpp;
use crate::sys::os::occurrences;

/// The attributes for which `__device__`, `__constant__` and `__managed__` stand.
const ATTRIBUTES: [&str; 3] = ["device", "constant", "managed"];
/// An attribute that is an error on anything but a function.
const FUNCTIONS_ONLY: &str = "flatten, ";
/// Has clang treat what follows as a system header. Some of the toolchain's code is valid only there.
const SYSTEM_HEADER: &str = "# 1 \"probe\" 3\n";
/// Words whose brackets are not a function's parameters.
const WORDS_WITH_BRACKETS: [&str; 5] =
    ["__attribute__", "alignas", "decltype", "__typeof__", "typeof"];
/// Words that show a bracket to hold parameters and not a value: no expression begins with one of
/// these and goes on with a word, `*`, `&`, `,` or `)`.
const TYPE_WORDS: [&str; 12] = [
    "const", "volatile", "void", "bool", "char", "short", "int", "long", "float", "double",
    "signed", "unsigned",
];
const QUALIFIERS: [&str; 4] = ["const", "noexcept", "override", "final"];

/// Why the header must not be precompiled, if it defines a device variable. `preprocessed` is its
/// code, from `-E`.
pub(super) fn obstacle(wanted: &Wanted, preprocessed: &str) -> Result<Option<&'static str>> {
    // Each stretch of the code, and whether it is the user's.
    let mut stretches = Vec::<(bool, String)>::new();
    for piece in pieces(preprocessed) {
        let is_users = !wanted.compile.search.is_toolchain_header(piece.file);
        if stretches.last().is_none_or(|(was_users, _)| *was_users != is_users) {
            stretches.push((is_users, String::new()));
        }
        stretches.last_mut().into_iter().for_each(|(_, code)| code.push_str(piece.lines));
    }
    let mut has_doubt = false;
    for (_, code) in stretches.iter_mut().filter(|(is_users, _)| *is_users) {
        *code = without_definitions(code);
        for at in doubtful_attributes(code).into_iter().rev() {
            code.insert_str(at, FUNCTIONS_ONLY);
            has_doubt = true;
        }
    }
    if !has_doubt {
        return Ok(None);
    }
    let code = String::from_iter(stretches.iter().map(|(_, code)| without_definitions(code)));
    let command = wanted.compile.command().args(["-fsyntax-only", "-w", "-nogpuinc"]);
    let code = SYSTEM_HEADER.to_owned() + &code;
    let failed = wanted.probe(Task::FindDeviceVariables, command, &code)?.is_none();
    Ok(failed.then_some("it defines a device variable"))
}

/// The places, in order, of the attributes that might be those of a variable's definition.
fn doubtful_attributes(code: &str) -> Vec<usize> {
    let mut places = Vec::new();
    for start in occurrences(code, "__attribute") {
        // The list stands in two pairs of parentheses: `__attribute__((used, device))`.
        let mut tokens = cpp::code(&code[start..]).skip_while(|token| token.text != "(").skip(1);
        let Some(inner) = tokens.clone().next() else { continue };
        let mut words = tokens.by_ref().map(|token| token.text);
        let list = up_to_closing(&mut words, "(", ")");
        let is_for_device = list.iter().any(|word| ATTRIBUTES.contains(&word.trim_matches('_')));
        let after = tokens.map(|token| token.text);
        if is_for_device && !is_function(after.clone()) && !is_extern(&code[..start], after) {
            places.push(start + inner.end());
        }
    }
    places
}

/// Whether the rest of a declaration can only be that of one function.
fn is_function<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    let mut previous = "";
    while let Some(word) = words.next() {
        match word {
            "operator" => return true,
            "<" => drop(up_to_closing(&mut words, "<", ">")),
            "(" if WORDS_WITH_BRACKETS.contains(&previous) => {
                up_to_closing(&mut words, "(", ")");
            }
            "(" => return are_parameters(words),
            ";" | "=" | "[" | "{" | "," => break,
            _ => {}
        }
        previous = word;
    }
    false
}

/// Whether what follows a parenthesis is neither a variable's name nor its value.
fn are_parameters<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    let list = up_to_closing(&mut words, "(", ")");
    let has_body = match words.find(|word| !QUALIFIERS.contains(word)) {
        Some(";") => false,
        Some("{" | ":") => true,
        _ => return false,
    };
    let Some((first, rest)) = list.split_first() else { return true };
    let is_typed = TYPE_WORDS.contains(first) && !matches!(rest, ["(" | "{", ..]);
    // A body shows a function, unless the parentheses hold just a variable's name, as they do in
    // `int (count){1}`, `int (*at){}` and `int (Line::*member){}`.
    let is_word = |word: &&str| word.starts_with(cpp::is_in_word);
    let is_member = rest.windows(2).any(|pair| pair == [":", "*"]);
    is_typed || has_body && is_word(first) && rest.iter().any(is_word) && !is_member
}

/// Takes the words up to the bracket that closes one which is open already, and drops that bracket.
fn up_to_closing<'a>(
    words: impl Iterator<Item = &'a str>,
    open: &str,
    close: &str,
) -> Vec<&'a str> {
    let mut depth = 1;
    let is_inside = |word: &&str| {
        depth += i32::from(*word == open) - i32::from(*word == close);
        depth > 0
    };
    words.take_while(is_inside).collect()
}

/// Whether a variable is only declared here, so that another source registers it.
fn is_extern<'a>(before: &str, after: impl Iterator<Item = &'a str>) -> bool {
    let mut is_extern = cpp::words(last_statement(before)).any(|word| word == "extern");
    for word in after.take_while(|word| *word != ";") {
        if matches!(word, "=" | "{" | "(") {
            return false;
        }
        is_extern |= word == "extern";
    }
    is_extern
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_doubt(code: &str) -> bool {
        !doubtful_attributes(&code.replace("DEVICE", "__attribute__((device))")).is_empty()
    }

    #[test]
    fn clang_is_not_asked_about_plain_functions_and_declarations() {
        for code in [
            "DEVICE __attribute__((host)) inline int f(int a) { return a; }",
            "template <class T> DEVICE std::array<T, 1 + sizeof(T)> f();",
            "struct A { DEVICE A& operator=(const A&); DEVICE A(B* b) : b(b) {} };",
            "int a; extern DEVICE const int table[4];",
        ] {
            assert!(!has_doubt(code), "{code}");
        }
    }

    #[test]
    fn clang_is_asked_about_every_variable() {
        for code in [
            "extern int a; static DEVICE int count;",
            "inline DEVICE __attribute__((aligned(16))) int table[] = {f(1)};",
            "static DEVICE int (*pointer)(int);",
            "static DEVICE Pair<int(int)> pair(1, 2);",
            "static DEVICE int gain(kGain);",
            "static DEVICE int gain(a * b);",
            "static DEVICE int gain(int(2.5));",
            "static DEVICE int (gain){1};",
            "static DEVICE int f(int), gain;",
            "static DEVICE _Atomic(unsigned int) gain;",
            "static __attribute__((used, __constant__)) int gain;",
        ] {
            assert!(has_doubt(code), "{code}");
        }
    }
}
