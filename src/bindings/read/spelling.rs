//! Rust names are made of C++ names, so they must not depend on which compiler spelt a type.

use crate::formats::cpp::is_in_word;

/// Other spellings, and ours. The longer come first, since they contain the others.
const RESPELT: [(&str, &str); 10] = [
    ("long long unsigned int", "unsigned long long"),
    ("long unsigned int", "unsigned long"),
    ("short unsigned int", "unsigned short"),
    ("long long int", "long long"),
    ("long int", "long"),
    ("short int", "short"),
    ("__int128 unsigned", "unsigned __int128"),
    (" *", "*"),
    (" &", "&"),
    (" >", ">"),
];

const VECTOR: &str = "HIP_vector_type<";

/// GCC's `sum<long int const*, 4>` and clang's `sum<const long *, 4U>` are `sum<const long*, 4>`.
pub(super) fn canonical(name: &str) -> String {
    if !name.contains([' ', '<']) {
        return name.to_owned();
    }
    let name = RESPELT.iter().fold(name.to_owned(), |name, (other, own)| name.replace(other, own));
    let words = name.split_inclusive(|c| !is_in_word(c)).map(|word| {
        let is_number = word.starts_with(|c: char| c.is_ascii_digit());
        if word.starts_with("_GLOBAL__N_") {
            "(anonymous namespace):".into()
        } else if is_number {
            word.replace(['U', 'L'], "")
        } else {
            word.to_owned()
        }
    });
    let name = with_const_first(words.collect()).replace("* const", "*const");
    let mut parts = name.split(VECTOR);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |name, part| {
        match part.split_once(", ").and_then(|(of, rest)| Some((of, rest.split_once('>')?))) {
            Some((element, (len, rest))) => name + &vector_start(element) + len + rest,
            None => name + VECTOR + part,
        }
    })
}

/// The start of a vector's name: `uint` for `uint4`.
pub(super) fn vector_start(element: &str) -> String {
    element.replace("unsigned ", "u").replace("signed ", "").replace(' ', "")
}

fn with_const_first(mut name: String) -> String {
    let mut from = 0;
    while let Some(at) = name[from..].find(" const").map(|at| at + from) {
        from = at + " const".len();
        if let Some(start) =
            start_of_type(&name[..at]).filter(|_| !name[from..].starts_with(is_in_word))
        {
            name.replace_range(start..from, &format!("const {}", &name[start..at]));
        }
    }
    name
}

/// Where the type begins that ends the text, unless it is a pointer or nothing.
fn start_of_type(text: &str) -> Option<usize> {
    let mut depth = 0;
    let start = text.rfind(|c| {
        depth += i32::from(c == '>') - i32::from(c == '<');
        depth < 0 || depth == 0 && ",(*&)".contains(c)
    })?;
    let name = text[start + 1..].trim_start();
    (!name.is_empty() && !text[start..].starts_with(['*', '&', ')']))
        .then(|| text.len() - name.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn gcc_and_clang_come_to_one_spelling() {
        for (gcc, clang) in [
            ("f<4, long unsigned int const*>", "f<4UL, const unsigned long *>"),
            ("f<Grid<short int, 2> const*, int* const>", "f<const Grid<short, 2> *, int *const>"),
            ("f<uint4, Box<U2> >", "f<HIP_vector_type<unsigned int, 4U>, Box<U2>>"),
        ] {
            assert_eq!(super::canonical(gcc), super::canonical(clang));
        }
        assert_eq!(super::canonical("f<int, const U2, constant>"), "f<int, const U2, constant>");
    }
}
