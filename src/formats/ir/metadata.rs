//! The numbered lines at the end of LLVM's textual IR, which hold the debug information:
//!
//! ```text
//! !20 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Line", elements: !21)
//! !21 = !{!22, !23}
//! ```
//!
//! DWARF is put into the same notation, so that one reader serves both.

use std::cell::Cell;

use super::names::unquote;
use super::scan::list;

/// No program nests its types or scopes this deeply, so a longer chain of references is a cycle.
const LONGEST_CHAIN: u32 = 120;
/// Bounds the work on damaged input, in which nodes that each refer twice to the next would take
/// for ever to walk. A real program needs far fewer.
const LOOKUPS_PER_NODE: usize = 2000;

pub(crate) struct Metadata<'a> {
    /// Each node's text, by its number. Most are never looked at, so they are parsed on demand.
    nodes: Vec<&'a str>,
    /// Once this reaches zero, every lookup gives a missing node, which ends any walk.
    lookups_left: Cell<usize>,
}

/// A missing node, such as `null`, has no kind and no fields.
#[derive(Clone, Default)]
pub(crate) struct Node<'a> {
    pub number: usize,
    /// The word before the fields, such as `DICompositeType`.
    pub kind: &'a str,
    fields: Vec<&'a str>,
    /// How many references were followed to reach it.
    distance: u32,
}

impl<'a> Metadata<'a> {
    pub fn new(lines: &[&'a str]) -> Self {
        let mut nodes = vec![""; lines.len()];
        for line in lines.iter().filter_map(|line| line.strip_prefix('!')) {
            let Some((number, text)) = line.split_once(' ') else { continue };
            if let Some(node) = number.parse().ok().and_then(|it: usize| nodes.get_mut(it)) {
                *node = text;
            }
        }
        Self { lookups_left: Cell::new(1 + LOOKUPS_PER_NODE * nodes.len()), nodes }
    }

    /// Whether a walk was cut short, so that what it found is of no use.
    pub fn is_tangled(&self) -> bool {
        self.lookups_left.get() == 0
    }

    /// The node that `!20` refers to.
    pub fn node(&self, reference: &str) -> Node<'a> {
        self.step(&Node::default(), reference)
    }

    pub fn numbered(&self, number: usize) -> Node<'a> {
        self.node(&format!("!{number}"))
    }

    fn step(&self, from: &Node, reference: &str) -> Node<'a> {
        let parse = || {
            let number: usize = reference.strip_prefix('!')?.parse().ok()?;
            let left = self.lookups_left.get().checked_sub(1)?;
            self.lookups_left.set(if from.distance < LONGEST_CHAIN { left } else { 0 });
            let (_, text) = self.nodes.get(number)?.split_once('!')?;
            let (kind, fields) = text.split_once(['(', '{'])?;
            Some(Node { number, kind, fields: list(fields), distance: from.distance + 1 })
        };
        parse().unwrap_or_default()
    }

    pub fn follow(&self, node: &Node, field: &str) -> Node<'a> {
        self.step(node, node.word(field))
    }

    /// The nodes of the list that a field refers to.
    pub fn list(&self, node: &Node, field: &str) -> Vec<Node<'a>> {
        self.follow(node, field).fields.iter().map(|item| self.step(node, item)).collect()
    }

    /// Every node of one kind whose text has `sign` in it.
    pub fn all(&self, kind: &str, sign: &str) -> Vec<Node<'a>> {
        let is_wanted = |&number: &usize| {
            let text = self.nodes[number].split_once('!').map_or("", |(_, text)| text);
            text.strip_prefix(kind).is_some_and(|it| it.starts_with('(') && it.contains(sign))
        };
        (0..self.nodes.len()).filter(is_wanted).map(|number| self.numbered(number)).collect()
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
        self.word(field).parse().map_or(0, |count: u64| count.min(1 << 56))
    }

    /// The node's tag, without its `DW_TAG_`.
    pub fn tag(&self) -> &'a str {
        self.word("tag").trim_start_matches("DW_TAG_")
    }

    /// `flag` is given without `DIFlag`.
    pub fn has(&self, flag: &str) -> bool {
        self.word("flags").split(" | ").any(|own| own.strip_prefix("DIFlag") == Some(flag))
    }
}

pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\5C").replace('"', "\\22"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_commas_in_names_are_text() {
        let line =
            r#"!7 = distinct !DIX(name: "a<(b)1, size: \22\\\C3\A9>", e: !DIE(1, 2), size: 8)"#;
        let node = Metadata::new(&[line; 8]).node("!7");
        assert_eq!((node.kind, node.count("size")), ("DIX", 8));
        assert_eq!(node.text("name"), "a<(b)1, size: \"\\é>");
    }
}
