//! Rust names are made of C++ names, so they must not depend on which compiler spelt a type.

/// GCC's words and clang's. The longer come first, since they contain the others.
const INTEGERS: [(&str, &str); 7] = [
    ("long long unsigned int", "unsigned long long"),
    ("long unsigned int", "unsigned long"),
    ("short unsigned int", "unsigned short"),
    ("long long int", "long long"),
    ("long int", "long"),
    ("short int", "short"),
    ("__int128 unsigned", "unsigned __int128"),
];

/// `sum<long int const*, 4>` is `sum<const long*, 4>`.
pub(super) fn like_clang(name: &str) -> String {
    if !name.contains(' ') {
        return name.to_owned();
    }
    let mut name =
        INTEGERS.iter().fold(name.to_owned(), |name, (gcc, clang)| name.replace(gcc, clang));
    let mut from = 0;
    while let Some(at) = name[from..].find(" const").map(|at| at + from) {
        from = at + " const".len();
        let is_a_word = !name[from..].starts_with(|c: char| c.is_alphanumeric() || c == '_');
        if let Some(start) = start_of_type(&name[..at]).filter(|_| is_a_word) {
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
    fn const_goes_first_unless_it_is_of_a_pointer() {
        for (gcc, clang) in [
            ("f<4, long unsigned int const*>", "f<4, const unsigned long*>"),
            ("f<Grid<short int, 2> const*, int* const>", "f<const Grid<short, 2>*, int* const>"),
            ("f<int, const Line, constant>", "f<int, const Line, constant>"),
        ] {
            assert_eq!(super::like_clang(gcc), clang);
        }
    }
}
