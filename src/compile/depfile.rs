//! Reads the list of files that clang writes for `make`.

/// The prerequisites in a depfile whose one target has no colon in its name.
pub(super) fn parse(text: &str) -> Vec<String> {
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
}
