//! Reads the list of files that clang writes for `make`.

/// The prerequisites in a depfile whose one target has no colon in its name.
pub(crate) fn parse(text: &str) -> Vec<String> {
    let list = text.split_once(':').map_or("", |(_, list)| list).replace("\\\n", " ");
    let (mut files, mut file) = (Vec::new(), String::new());
    for piece in list.trim_end_matches('\n').split(' ') {
        // Backslashes before a space are doubled, and one more makes the space part of the name.
        let name = piece.trim_end_matches('\\');
        let backslashes = piece.len() - name.len();
        file.push_str(&name.replace("\\#", "#").replace("$$", "$"));
        if backslashes % 2 == 1 {
            file.push_str(&"\\".repeat(backslashes / 2));
            file.push(' ');
        } else if !file.is_empty() {
            files.push(std::mem::take(&mut file) + &"\\".repeat(backslashes));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_undone() {
        let text = "out: /a\\ \\ b/c\\#$$:é.h \\\n  /d\\\\\\ e.h /it's,\"f\".h\n";
        assert_eq!(parse(text), ["/a  b/c#$:é.h", "/d\\ e.h", "/it's,\"f\".h"]);
        assert!(parse("").is_empty());
    }

    /// Quotes a name as clang does.
    fn escaped(name: &str) -> String {
        let (mut text, mut backslashes) = (String::new(), 0);
        for c in name.chars() {
            match c {
                ' ' => text.push_str(&"\\".repeat(backslashes + 1)),
                '#' => text.push('\\'),
                '$' => text.push('$'),
                _ => {}
            }
            text.push(c);
            backslashes = if c == '\\' { backslashes + 1 } else { 0 };
        }
        text
    }

    #[test]
    fn any_names_are_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<_> = " \\#$:'\"é/a".chars().collect();
        for _ in 0..2000 {
            let (mut text, mut names) = (String::from("out:"), Vec::new());
            for _ in 0..random.usize(..5) {
                let middle =
                    (0..random.usize(..8)).map(|_| alphabet[random.usize(..alphabet.len())]);
                let name = format!("/{}.h", String::from_iter(middle));
                text += if random.bool() { " " } else { " \\\n  " };
                text += &escaped(&name);
                names.push(name);
            }
            assert_eq!(parse(&format!("{text}\n")), names, "{text}");
        }
    }
}
