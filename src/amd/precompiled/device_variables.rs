//! Keeps headers that define a device variable out of a precompiled header. clang would forget that
//! host code used the variable, and then neither emit nor register it.
//!
//! Text alone cannot tell `int gain(kGain);` from a function. So unless the grammar leaves no doubt
//! about any declaration, clang is asked.

use super::pch::{Compile, Wanted};
use super::preprocessed::pieces;
use crate::amd::clang::run::Job;
use crate::cache::Task;
use crate::error::Result;
use crate::sys::jobs::Priority;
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
/// No expression begins with one of these and goes on with a word, `*`, `&`, `,` or `)`.
const TYPE_WORDS: [&str; 12] = [
    "const", "volatile", "void", "bool", "char", "short", "int", "long", "float", "double",
    "signed", "unsigned",
];
const QUALIFIERS: [&str; 4] = ["const", "noexcept", "override", "final"];

/// What speaks against the header. `preprocessed` is its code, from `-E`.
pub(super) fn obstacle(
    compile: &Compile,
    wanted: &Wanted,
    preprocessed: &str,
    priority: Priority,
) -> Result<Option<&'static str>> {
    // Each stretch of the code, and whether it is the user's.
    let mut stretches = Vec::<(bool, String)>::new();
    for piece in pieces(preprocessed) {
        let is_users = !compile.search.is_toolchain_header(piece.file);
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
    let (context, code) = (compile.clang.context, stretches.iter().map(|(_, code)| code));
    let scratch = context.store.scratch()?;
    let code =
        SYSTEM_HEADER.to_owned() + &String::from_iter(code.map(|it| without_definitions(it)));
    let (input, output) = (&scratch.write("probe.hip", code)?, &scratch.join("unused"));
    let step = &context.step(Task::FindDeviceVariables, &[&wanted.what]);
    let command = compile.command().args(["-fsyntax-only", "-w", "-nogpuinc"]);
    let failed =
        compile.clang.run(Job::unreported(step, priority, command, input, output)).is_err();
    Ok(failed.then_some("it defines a device variable"))
}

/// Its macros have been expanded already.
fn without_definitions(code: &str) -> String {
    code.split_inclusive('\n').filter(|line| !line.starts_with("#define ")).collect()
}

/// The places, in order, of the attributes that might be those of a variable's definition.
fn doubtful_attributes(code: &str) -> Vec<usize> {
    let mut places = Vec::new();
    for start in occurrences(code, "__attribute") {
        let Some(open) = code[start..].find('(').map(|at| start + at + 1) else { continue };
        let after = after_closing(&code[open..], '(', ')');
        let list = &code[open..code.len() - after.len()];
        let mut words = list.split(|c| !is_in_word(c)).map(|word| word.trim_matches('_'));
        let is_for_device = words.any(|word| ATTRIBUTES.contains(&word));
        if is_for_device && !is_function(after) && !is_extern(&code[..start], after) {
            places.extend(list.find('(').map(|at| open + at + 1));
        }
    }
    places
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether the rest of a declaration can only be that of one function.
fn is_function(mut rest: &str) -> bool {
    loop {
        let Some(at) = rest.find(['(', ';', '=', '[', '{', '<', ',']) else { return false };
        let (before, after) = (rest[..at].trim_end(), &rest[at + 1..]);
        if before.split(|c| !is_in_word(c)).any(|word| word == "operator") {
            return true;
        }
        rest = match &rest[at..=at] {
            "<" => after_closing(after, '<', '>'),
            "(" if WORDS_WITH_BRACKETS.iter().any(|word| before.ends_with(word)) => {
                after_closing(after, '(', ')')
            }
            "(" => return are_parameters(after),
            _ => return false,
        };
    }
}

/// Whether what follows a bracket is neither a variable's name nor its value.
fn are_parameters(text: &str) -> bool {
    let after = after_closing(text, '(', ')');
    let list = text[..text.len() - after.len()].trim();
    let (first, rest) = list.split_at(list.find(|c| !is_in_word(c)).unwrap_or(0));
    let is_typed = TYPE_WORDS.contains(&first) && !rest.trim_start().starts_with(['(', '{']);
    let Some(end) = after.find([';', '{', ':']) else { return false };
    let has_body = !after[end..].starts_with(';');
    // A body shows a function, but for a name in brackets: `int (count){1}`, `int (*at){}`.
    let has_two_words = !first.is_empty() && rest.contains(is_in_word) && !rest.contains("::*");
    after[..end].split_whitespace().all(|word| QUALIFIERS.contains(&word))
        && (list == ")" || is_typed || has_body && has_two_words)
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
    (has_keyword(start) || has_keyword(end)) && !end.contains(['=', '{', '('])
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
