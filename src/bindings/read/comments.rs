//! Finds the doc comments of declarations, as Doxygen marks them: `///`, `//!`, `/**` or `/*!`
//! before one, or the same with a `<` after it. Debug information gives the line.

use super::Reader;
use super::metadata::Node;
use crate::bindings::model::{Body, member_key};

const LINE_MARKS: [&str; 2] = ["///", "//!"];
const BLOCK_MARKS: [&str; 2] = ["/**", "/*!"];

/// The comment of what is declared on this line, which counts from 1.
pub(in crate::bindings) fn at(lines: &[String], line: u64) -> String {
    let Some((own, before)) = lines.get(..line as usize).and_then(<[_]>::split_last) else {
        return String::new();
    };
    let mut before: Vec<_> = before.iter().map(|line| line.trim()).collect();
    // A declaration may begin some lines before its name, with `template` or a result type.
    let is_its_start = |line: &&str| {
        let is_other = line.is_empty() || line.starts_with('#') || line.contains("//");
        !is_other && !line.ends_with([';', '{', '}', ',', ':', '/'])
    };
    while before.last().is_some_and(is_its_start) {
        before.pop();
    }
    let text = above(&before).or_else(|| beside(own)).unwrap_or_default();
    text.join("\n").trim().to_owned()
}

fn after_mark<'a>(text: &'a str, marks: [&str; 2]) -> Option<&'a str> {
    marks.iter().find_map(|mark| text.strip_prefix(mark))
}

fn above<'a>(lines: &[&'a str]) -> Option<Vec<&'a str>> {
    let is_doc = |text: &&str| !text.starts_with(['<', '/', '*']);
    let mut text = Vec::new();
    if lines.last()?.ends_with("*/") {
        let start = lines.iter().rposition(|line| line.contains("/*"))?;
        text.push(after_mark(lines[start], BLOCK_MARKS).filter(is_doc)?);
        text.extend(&lines[start + 1..]);
        let bare = |line: &'a str| line.trim_end_matches("*/").trim_start_matches('*').trim();
        return Some(text.into_iter().map(bare).collect());
    }
    let marked = lines.iter().rev().map_while(|it| after_mark(it, LINE_MARKS).filter(is_doc));
    text.extend(marked.map(str::trim));
    text.reverse();
    (!text.is_empty()).then_some(text)
}

fn beside(line: &str) -> Option<Vec<&str>> {
    let mut marks = LINE_MARKS.iter().chain(&BLOCK_MARKS);
    let (_, text) = marks.find_map(|mark| line.split_once(&format!("{mark}<")))?;
    Some(vec![text.split("*/").next()?])
}

impl Reader<'_> {
    /// Adds the comments of a type, and of its members or enumerators.
    pub(super) fn note_comments(&mut self, key: &str, node: &Node, body: &Body) {
        let Some(file) = self.file(node).filter(|_| !node.has("FwdDecl")) else { return };
        let mut line = node.count("line");
        let mut places = vec![(key.to_owned(), line)];
        if let Body::Enum { constants, .. } = body {
            // An enumerator has no line in debug information.
            for name in constants.iter().map(|it| &it.name) {
                let is_letter = |c: char| c.is_alphanumeric() || c == '_';
                let starts =
                    |text: &String| text.trim().split(|c| !is_letter(c)).next() == Some(name);
                let rest = file.lines.iter().skip(line as usize);
                let found = rest.take_while(|text| !text.trim().starts_with('}')).position(starts);
                line += found.map_or(0, |at| at as u64 + 1);
                places.push((member_key(key, name), line));
            }
        } else {
            let members = self.members(node).into_iter();
            let members = members.filter(|it| it.node.word("file") == node.word("file"));
            places.extend(members.map(|it| (member_key(key, &it.name), it.node.count("line"))));
        }
        // A comment belongs to the first of the things that a line declares.
        places.dedup_by_key(|(_, line)| *line);
        let comments = places.into_iter().map(|(key, line)| (key, at(&file.lines, line)));
        self.interface.comments.extend(comments.filter(|(_, text)| !text.is_empty()));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_doc_comments_that_touch_the_declaration_count() {
        for (text, comment) in [
            ("// Plain.\n/// One.\r\n///\n//! Two.\ntemplate <class T>\nvoid f();", "One.\n\nTwo."),
            ("/**\n * One.\n * Two.\n */\nint a;", "One.\nTwo."),
            ("/** One. */\nint a;", "One."),
            ("int a; ///< Of a.\nint b; /**< Of b. */", "Of b."),
            ("int a; ///< Of a.\nint b;", ""),
            ("/// Of a.\nint a;\nint b;", ""),
            ("/// Far.\n\nint a;", ""),
            ("////////\nint a;", ""),
            ("/** Old. */\n/* Plain. */\nint a;", ""),
        ] {
            let lines: Vec<_> = text.split('\n').map(String::from).collect();
            assert_eq!(super::at(&lines, lines.len() as u64), comment, "{text}");
        }
    }
}
