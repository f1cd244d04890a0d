//! Structs, unions and enums.

use super::{Reader, builtin};
use crate::bindings::model::{Body, Constant, Definition, Field, Form, Record, Type};
use crate::formats::ir::metadata::Node;
use crate::formats::symbol_name::demangle;

/// A data member or a base class.
pub(super) struct Member<'a> {
    pub name: String,
    pub node: Node<'a>,
}

impl<'a> Reader<'a> {
    /// Empty bases take no room, and are left out.
    pub(super) fn members(&self, record: &Node) -> Vec<Member<'a>> {
        let (mut members, mut unnamed) = (Vec::new(), 0);
        let mut bases = 0;
        for node in self.parts(record) {
            let name = match node.tag() {
                "member" if node.word("name").is_empty() => {
                    unnamed += 1;
                    format!("anon{unnamed}")
                }
                "member" => node.text("name"),
                "inheritance"
                    if node.has("Virtual") || !self.members(&self.type_node(&node)).is_empty() =>
                {
                    bases += 1;
                    if bases == 1 { "base".into() } else { format!("base{bases}") }
                }
                _ => continue,
            };
            members.push(Member { name, node });
        }
        members
    }

    /// Its data members and all its bases.
    fn parts(&self, record: &Node) -> Vec<Node<'a>> {
        let mut parts = self.metadata.list(record, "elements");
        parts.retain(|it| matches!(it.tag(), "member" | "inheritance") && !it.has("StaticMember"));
        parts
    }

    fn type_node(&self, member: &Node) -> Node<'a> {
        self.bare(&self.metadata.follow(member, "baseType")).node
    }

    /// Debug information has only the alignments that were written out, and does not say what is
    /// packed. So this gives the largest alignment that a record's size and offsets allow, which
    /// may be too large but is never too small.
    pub(super) fn record_align(&mut self, record: &Node) -> u64 {
        let stated = self.stated_aligns.get(&record.number);
        if let Some(&align) = stated.or(self.deduced_aligns.get(&record.number)) {
            return align;
        }
        let largest_power_in = |bits: u64| 1 << (bits / 8).trailing_zeros().min(32);
        let mut strictest = 1;
        for node in self.parts(record) {
            let natural = self.align(&self.metadata.follow(&node, "baseType"));
            let align = natural.max(node.count("align") / 8);
            strictest = strictest.max(if node.has("Virtual") {
                align.max(8)
            } else if node.has("BitField") {
                align
            } else {
                align.min(largest_power_in(node.count("offset")))
            });
        }
        let align =
            strictest.min(largest_power_in(record.count("size"))).max(record.count("align") / 8);
        self.deduced_aligns.insert(record.number, align);
        align
    }

    /// Adds the type to the interface, and gives its key. Its members may point back to it, so
    /// they are left to [`Self::read_bodies`].
    pub(super) fn define(&mut self, node: &Node<'a>) -> String {
        let key = match node.text("identifier") {
            key if key.is_empty() => {
                format!("{}:{}", self.name(node).qualified(), node.count("line"))
            }
            key => key,
        };
        if self.interface.types.contains_key(&key) {
            return key;
        }
        let (size, align) = (node.count("size") / 8, self.align(node));
        let (name, path) = (self.name(node), self.path(node));
        let mut definition = Definition { name, path, size, align, body: Body::Incomplete };
        if !self.imitate(node, &mut definition) {
            self.unread.push((key.clone(), node.number));
            if self.stated_aligns.contains_key(&node.number) {
                self.interface.exact_aligns.insert(key.clone());
            }
        }
        self.interface.types.insert(key.clone(), definition);
        key
    }

    pub(super) fn read_bodies(&mut self) {
        while let Some((key, number)) = self.unread.pop() {
            let node = &self.metadata.numbered(number);
            let body = match node.tag() {
                "enumeration_type" => self.enumeration(node),
                _ if node.has("FwdDecl") => Body::Incomplete,
                _ => Body::Record(self.record(node)),
            };
            self.note_comments(&key, node, &body);
            self.interface.types.entry(key).and_modify(|definition| definition.body = body);
        }
    }

    fn enumeration(&mut self, node: &Node) -> Body {
        let stated = self.underlying.get(&node.number).cloned();
        let base = stated.unwrap_or_else(|| self.metadata.follow(node, "baseType"));
        let integer = match self.type_of(&base).form {
            Form::Number(integer) => integer,
            Form::Bool => "u8".into(),
            _ => String::new(),
        };
        let constant = |it: &Node| {
            // In device code nvcc mangles the name of an enumerator that has a scope.
            let name = demangle(&it.text("name"));
            let name = name.rsplit("::").next().unwrap_or_default().to_owned();
            Constant { name, value: it.word("value").into() }
        };
        let constants = self.metadata.list(node, "elements").iter().map(constant).collect();
        Body::Enum { integer, constants }
    }

    /// Whether copying its bytes is not how C++ copies it. clang says so of each type, while GCC
    /// shows only the functions that the type itself declares.
    fn is_non_trivial(&self, node: &Node) -> bool {
        if node.has("TypePassByValue") || builtin::is_half(&node.text("name")) {
            return false;
        }
        let is_so = |part: &Node| {
            let mut of = self.type_node(part);
            while of.tag() == "array_type" {
                of = self.type_node(&of);
            }
            of.kind == "DICompositeType" && self.is_non_trivial(&of)
        };
        node.has("TypePassByReference") || self.parts(node).iter().any(is_so)
    }

    fn record(&mut self, node: &Node) -> Record {
        let members = self.members(node);
        let is_non_trivial = self.is_non_trivial(node);
        let is_undefined = |of: &Node| of.has("FwdDecl") && of.tag() != "enumeration_type";
        let opaque = if !node.word("vtableHolder").is_empty() {
            Some("it has virtual functions or bases")
        } else if is_non_trivial {
            Some("it has a copy constructor or a destructor")
        } else if members.iter().any(|member| member.node.has("BitField")) {
            Some("it has bit-fields")
        } else if members.iter().any(|member| is_undefined(&self.type_node(&member.node))) {
            Some("the compiler has not described one of its members")
        } else {
            None
        };
        let field = |Member { name, node }| {
            // A base class has no size of its own here.
            let bits = Some(node.count("size")).filter(|&bits| bits > 0);
            let bits = bits.unwrap_or_else(|| self.bits(&self.type_node(&node)));
            let of = match opaque {
                Some(_) => Type::default(),
                None => self.type_of(&self.metadata.follow(&node, "baseType")),
            };
            Field { name, bit_offset: node.count("offset"), bits, of }
        };
        let fields = members.into_iter().map(field).collect();
        let (is_union, opaque) = (node.tag() == "union_type", opaque.map(String::from));
        Record { is_union, is_non_trivial, is_imitation: false, opaque, fields }
    }
}
