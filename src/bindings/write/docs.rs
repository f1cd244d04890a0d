//! C++ doc comments as Rust ones.

use super::catalog::Defined;
use crate::bindings::model::member_key;

/// rustdoc would compile a block of code without a language as a Rust test.
const FENCE: &str = "```text";

/// The lines of a doc comment, each after `indent`.
pub(super) fn lines(comment: &str, indent: &str) -> String {
    let (mut lines, mut is_in_code) = (Vec::new(), false);
    for line in comment.lines() {
        // rustc refuses a carriage return, and the marks that change the direction of text.
        let is_hidden = |it: char| {
            it.is_control() || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let line = line.replace(is_hidden, " ");
        let fences = ["```", "~~~", "@code", "@endcode", "\\code", "\\endcode"];
        lines.push(if fences.iter().any(|fence| line.trim_start().starts_with(fence)) {
            is_in_code = !is_in_code;
            if is_in_code { FENCE } else { "```" }.to_owned()
        } else if is_in_code {
            line
        } else {
            prose(&line)
        });
    }
    lines.extend(is_in_code.then(|| "```".to_owned()));
    lines
        .iter()
        .fold(String::new(), |text, it| text + format!("{indent}/// {it}").trim_end() + "\n")
}

/// Indentation and fences would start a block of code, and `vector<T>` would be taken for HTML.
fn prose(line: &str) -> String {
    let line = Vec::from_iter(line.split_whitespace()).join(" ");
    let line = line.replace("```", "'''").replace("~~~", "---");
    let parts = line.split('`').enumerate();
    let escape =
        |(at, part): (usize, &str)| part.replace('<', if at % 2 == 0 { "\\<" } else { "<" });
    Vec::from_iter(parts.map(escape)).join("`")
}

/// The lines of a doc comment, and an empty one to part it from what we add.
pub(super) fn paragraph(comment: &str) -> String {
    if comment.trim().is_empty() { String::new() } else { lines(comment, "") + "///\n" }
}

impl<'a> Defined<'a> {
    /// The comment of the type, or of one of its members or enumerators.
    pub(super) fn comment(&self, member: Option<&str>) -> &'a str {
        let interface = &self.unit.interface;
        let own = interface.types.iter().find(|(_, it)| std::ptr::eq(*it, self.definition));
        let key = own.map(|(key, _)| member.map_or(key.clone(), |it| member_key(key, it)));
        key.and_then(|key| interface.comments.get(&key)).map_or("", String::as_str)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_in_a_comment_becomes_a_rust_test_or_html() {
        let comment = "A box<T>, `box<T>`.\r\n\n    k();\n- ```\n@code\n  k<<<1, 1>>>();\u{202e}";
        let expected = "/// A box\\<T>, `box<T>`.\n///\n/// k();\n/// - '''\n\
                        /// ```text\n///   k<<<1, 1>>>();\n/// ```\n";
        assert_eq!(super::lines(comment, ""), expected);
    }
}
