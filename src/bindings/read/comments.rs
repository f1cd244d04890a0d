//! Finds the doc comments of declarations, as Doxygen marks them: `///`, `//!`, `/**` or `/*!`
//! before one, or the same with a `<` after it. Debug information gives the line.

use super::Reader;
use crate::bindings::model::{Body, member_key};
use crate::formats::cpp::{self, Kind};
use crate::formats::ir::metadata::Node;

const MARKS: [&str; 4] = ["///", "//!", "/**", "/*!"];

/// A file's lines, with as much of each as it takes to match comments with declarations.
#[derive(Default)]
pub(in crate::bindings) struct Comments(Vec<Line>);

#[derive(Clone, Default)]
struct Line {
    /// Its first and last tokens. A comment counts on the line where it ends.
    first: String,
    last: String,
    /// The text of a comment with a `<` that begins here.
    beside: Option<String>,
}

impl Comments {
    pub fn of(text: &str) -> Self {
        let mut lines = vec![Line::default(); text.lines().count() + 1];
        let mut ends = text.match_indices('\n').map(|(at, _)| at).peekable();
        let mut number = 0;
        let mut line_of = |position: usize| {
            number += std::iter::from_fn(|| ends.next_if(|&end| end < position)).count();
            number
        };
        for token in cpp::tokens(text).filter(|token| token.kind != Kind::LineBreak) {
            let line = &mut lines[line_of(token.start)];
            if token.kind == Kind::Comment && line.beside.is_none() {
                let beside = after_mark(token.text).and_then(|it| it.strip_prefix('<'));
                line.beside = beside.map(bare);
            }
            let line = &mut lines[line_of(token.end())];
            if line.first.is_empty() {
                line.first = token.text.to_owned();
            }
            token.text.clone_into(&mut line.last);
        }
        Self(lines)
    }

    /// The comment of what is declared on this line, which counts from 1.
    pub fn at(&self, line: u64) -> String {
        let Some((own, before)) = self.0.get(..line as usize).and_then(<[_]>::split_last) else {
            return String::new();
        };
        // A declaration may begin some lines before its name, with `template` or a result type.
        let is_its_start = |line: &&Line| {
            !matches!(&*line.first, "" | "#")
                && !matches!(&*line.last, ";" | "{" | "}" | "," | ":")
                && !line.last.starts_with('/')
        };
        let mut above = Vec::new();
        for Line { first, last, .. } in before.iter().rev().skip_while(is_its_start) {
            let text =
                after_mark(first).filter(|it| first == last && !it.starts_with(['<', '/', '*']));
            // Comments of one line each go together, but one between `/*` and `*/` stands alone.
            let is_block = first.starts_with("/*");
            let Some(text) = text.filter(|_| !is_block || above.is_empty()) else { break };
            above.insert(0, bare(text));
            if is_block {
                break;
            }
        }
        let text = if above.is_empty() { own.beside.clone() } else { Some(above.join("\n")) };
        text.unwrap_or_default().trim().to_owned()
    }

    /// The first line after `line` that begins with `name`, unless a closing brace comes sooner.
    fn line_of_enumerator(&self, name: &str, line: u64) -> Option<u64> {
        let mut body = self.0.iter().skip(line as usize).take_while(|it| it.first != "}");
        body.position(|it| it.first == name).map(|at| line + at as u64 + 1)
    }
}

fn after_mark(comment: &str) -> Option<&str> {
    MARKS.iter().find_map(|mark| comment.strip_prefix(mark))
}

/// A comment's text without its closing `*/`, and without the stars that begin its further lines.
fn bare(text: &str) -> String {
    let Some(text) = text.strip_suffix("*/") else { return text.trim().to_owned() };
    Vec::from_iter(text.lines().map(|it| it.trim().trim_start_matches('*').trim())).join("\n")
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
                line = file.comments.line_of_enumerator(name, line).unwrap_or(line);
                places.push((member_key(key, name), line));
            }
        } else {
            let members = self.members(node).into_iter();
            let members = members.filter(|it| it.node.word("file") == node.word("file"));
            places.extend(members.map(|it| (member_key(key, &it.name), it.node.count("line"))));
        }
        // A comment belongs to the first of the things that a line declares.
        places.dedup_by_key(|(_, line)| *line);
        let comments = places.into_iter().map(|(key, line)| (key, file.comments.at(line)));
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
            let last_line = text.lines().count() as u64;
            assert_eq!(super::Comments::of(text).at(last_line), comment, "{text}");
        }
    }
}
