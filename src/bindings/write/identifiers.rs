//! Rust names for C++ names.

use std::collections::HashMap;

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// These cannot be raw identifiers.
const UNUSABLE: &str = "_ crate self Self super";

/// A type or module of such a name would hide the one that generated code means.
const NEEDED: &str =
    "bool f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize hip_launch";

/// The static through which the bindings reach their tables.
pub(super) const LIBRARY: &str = "__LIBRARY";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Any text as the letters of one name: `Grid<const float *, -2>` is `Grid_const_float_ptr_neg2`.
fn readable(text: &str) -> String {
    let is_letter = |c: char| c.is_alphabetic() || c.is_ascii_digit() || c == '_';
    let text = text
        .replace('*', " ptr ")
        .replace('&', " ref ")
        .replace("<-", " neg")
        .replace(" -", " neg");
    let words = text.split(|c| !is_letter(c)).filter(|word| !word.is_empty());
    // Compilers differ on whether they write `2U` or `2`.
    let without_suffix = |word: &'_ str| match word.trim_end_matches(['U', 'L']) {
        number if number.parse::<u128>().is_ok() => number.to_owned(),
        _ => word.to_owned(),
    };
    let name = words.map(without_suffix).collect::<Vec<_>>().join("_");
    if name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        name
    } else {
        format!("_{name}")
    }
}

/// The name of a function, variable, field or parameter.
pub(super) fn value(text: &str) -> String {
    match readable(text) {
        name if is_in(KEYWORDS, &name) => format!("r#{name}"),
        name if is_in(UNUSABLE, &name) => name + "_",
        name => name,
    }
}

/// The name of a type or module.
pub(super) fn of_type(text: &str) -> String {
    if is_in(NEEDED, text) { format!("{text}_") } else { value(text) }
}

/// Names for fields, constants or parameters: a name that is taken gets underscores.
pub(super) fn in_order<'a>(
    names: impl Iterator<Item = &'a str>,
    taken: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let mut chosen = Vec::new();
    for name in names {
        let mut name = value(name);
        while taken(&name) || chosen.contains(&name) {
            name = name.trim_start_matches("r#").to_owned() + "_";
        }
        chosen.push(name);
    }
    chosen
}

/// Rust looks for types and modules apart from functions and statics.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Types,
    Values,
}

/// Something that needs a name in a Rust module.
pub(super) struct Claim {
    pub scope: Vec<String>,
    pub spaces: &'static [Space],
    /// The names that it could have, from the plainest to one that nothing else can want. A claim
    /// with only one choice always gets it.
    pub choices: Vec<String>,
}

/// A name for each claim. All who want the same one go on to their next choice, so the result does
/// not depend on their order.
pub(super) fn settle(claims: &[Claim]) -> Vec<String> {
    let mut chosen = vec![0; claims.len()];
    loop {
        let mut wanted = HashMap::<_, Vec<usize>>::new();
        for (index, claim) in claims.iter().enumerate() {
            for space in claim.spaces {
                let name = &claim.choices[chosen[index]];
                wanted.entry((&claim.scope, space, name)).or_default().push(index);
            }
        }
        let mut rivals: Vec<_> =
            wanted.into_values().filter(|all| all.len() > 1).flatten().collect();
        rivals.retain(|&index| chosen[index] + 1 < claims[index].choices.len());
        rivals.sort_unstable();
        rivals.dedup();
        if rivals.is_empty() {
            return claims
                .iter()
                .zip(chosen)
                .map(|(claim, at)| claim.choices[at].clone())
                .collect();
        }
        rivals.into_iter().for_each(|index| chosen[index] += 1);
    }
}

/// The path from the module `scope` to `name` in the module `home`.
pub(super) fn path(scope: &[String], home: &[String], name: &str) -> String {
    let shared = scope.iter().zip(home).take_while(|(one, other)| one == other).count();
    let down: String = home[shared..].iter().map(|module| format!("{module}::")).collect();
    "super::".repeat(scope.len() - shared) + &down + name
}

/// Text for a one-line comment, which nothing in it can end or disguise.
pub(super) fn comment(text: &str) -> String {
    let is_safe = |c: char| c != '`' && (c.is_alphanumeric() || c == ' ' || c.is_ascii_graphic());
    text.replace(|c| !is_safe(c), "?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier() {
        let names =
            ["Grid<const float *, -2, 3UL>::Cell", "type", "self", "3d-blur", "a$b", "größe", "$"];
        let expected = [
            "Grid_const_float_ptr_neg2_3_Cell",
            "r#type",
            "self_",
            "_3d_blur",
            "a_b",
            "größe",
            "__",
        ];
        assert_eq!(names.map(value), expected);
        assert_eq!(comment("a`\n*/\u{202e}"), "a??*/?");
    }
}
