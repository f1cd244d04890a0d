//! The numbered lines at the end of LLVM's textual IR, which hold the debug information:
//!
//! ```text
//! !20 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Line", elements: !21)
//! !21 = !{!22, !23}
//! ```

/// Each node's text, by its number. Most are never looked at, so they are parsed on demand.
pub(super) struct Metadata<'a>(Vec<&'a str>);

/// A missing node, such as `null`, has no kind and no fields.
#[derive(Clone, Default)]
pub(super) struct Node<'a> {
    pub number: usize,
    /// `DICompositeType`.
    pub kind: &'a str,
    fields: Vec<&'a str>,
}

impl<'a> Metadata<'a> {
    pub fn new(lines: &[&'a str]) -> Self {
        let mut nodes = Vec::new();
        for line in lines.iter().filter_map(|line| line.strip_prefix('!')) {
            let Some((number, text)) = line.split_once(' ') else { continue };
            let Ok(number) = number.parse::<usize>() else { continue };
            nodes.resize(nodes.len().max(number + 1), "");
            nodes[number] = text;
        }
        Self(nodes)
    }

    /// The node that `!20` refers to.
    pub fn node(&self, reference: &str) -> Node<'a> {
        let parse = || {
            let number: usize = reference.strip_prefix('!')?.parse().ok()?;
            let (_, text) = self.0.get(number)?.split_once('!')?;
            let (kind, fields) = text.split_once(['(', '{'])?;
            Some(Node { number, kind, fields: split_list(fields) })
        };
        parse().unwrap_or_default()
    }

    pub fn follow(&self, node: &Node, field: &str) -> Node<'a> {
        self.node(node.word(field))
    }

    /// The nodes of the list that a field refers to.
    pub fn list(&self, node: &Node, field: &str) -> Vec<Node<'a>> {
        self.follow(node, field).fields.iter().map(|item| self.node(item)).collect()
    }

    /// Every node of one kind.
    pub fn all(&self, kind: &str) -> Vec<Node<'a>> {
        let start = format!("= distinct !{kind}(");
        let numbers = (0..self.0.len()).filter(|&number| self.0[number].starts_with(&start));
        numbers.map(|number| self.node(&format!("!{number}"))).collect()
    }
}

impl<'a> Node<'a> {
    /// A field as it is written, or nothing.
    pub fn word(&self, field: &str) -> &'a str {
        let value = |text: &&'a str| text.strip_prefix(field)?.strip_prefix(": ");
        self.fields.iter().find_map(value).unwrap_or_default()
    }

    pub fn text(&self, field: &str) -> String {
        unquote(self.word(field))
    }

    /// LLVM leaves out a field that is zero.
    pub fn count(&self, field: &str) -> u64 {
        self.word(field).parse().unwrap_or(0)
    }

    /// Without `DW_TAG_`.
    pub fn tag(&self) -> &'a str {
        self.word("tag").trim_start_matches("DW_TAG_")
    }

    /// `flag` is given without `DIFlag`.
    pub fn has(&self, flag: &str) -> bool {
        self.word("flags").split(" | ").any(|own| own.strip_prefix("DIFlag") == Some(flag))
    }
}

/// The items of a list, given all that follows its opening bracket.
pub(super) fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth, mut quoted) = (Vec::new(), 0, 0, false);
    for (at, &byte) in text.as_bytes().iter().enumerate() {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b',' | b')' | b'}' if depth == 0 => {
                items.extend(Some(text[start..at].trim_start()).filter(|item| !item.is_empty()));
                start = at + 1;
                if byte != b',' {
                    break;
                }
            }
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth -= 1,
            _ => {}
        }
    }
    items
}

/// LLVM writes a backslash as two, and any other unusual byte as one and two hex digits.
pub(super) fn unquote(text: &str) -> String {
    let (mut rest, mut bytes) = (text.trim_matches('"'), Vec::new());
    while let Some((before, after)) = rest.split_once('\\') {
        let escaped = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(before.bytes().chain([escaped.unwrap_or(b'\\')]));
        rest = after.get(if escaped.is_some() { 2 } else { 1 }..).unwrap_or_default();
    }
    String::from_utf8_lossy(&bytes).into_owned() + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_commas_in_names_are_text() {
        let line =
            r#"!7 = distinct !DIX(name: "a<(b)1, size: \22\\\C3\A9>", e: !DIE(1, 2), size: 8)"#;
        let node = Metadata::new(&[line]).node("!7");
        assert_eq!((node.kind, node.count("size")), ("DIX", 8));
        assert_eq!(node.text("name"), "a<(b)1, size: \"\\é>");
    }
}
