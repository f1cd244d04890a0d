//! Structs, unions and enums.

use super::Reader;
use super::metadata::Node;
use crate::bindings::model::{Body, Constant, Definition, Field, Form, Record, Type};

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
        for node in self.metadata.list(record, "elements") {
            let name = match node.tag() {
                "member" if node.has("StaticMember") => continue,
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

    fn type_node(&self, member: &Node) -> Node<'a> {
        self.bare(&self.metadata.follow(member, "baseType")).node
    }

    /// Debug information has only the alignments that were written out. Otherwise a record's is
    /// that of its strictest member, unless the offsets or the size show that it is packed.
    pub(super) fn record_align(&mut self, record: &Node) -> u64 {
        if let Some(&align) = self.aligns.get(&record.number) {
            return align;
        }
        let largest_power_in = |bits: u64| 1 << (bits / 8).trailing_zeros().min(32);
        let (mut strictest, mut packing) = (1, largest_power_in(record.count("size")));
        for node in self.metadata.list(record, "elements") {
            if !matches!(node.tag(), "member" | "inheritance") || node.has("StaticMember") {
                continue;
            }
            let natural = self.align(&self.metadata.follow(&node, "baseType"));
            let align = natural.max(node.count("align") / 8);
            let allowed = largest_power_in(node.count("offset"));
            if allowed < align && !node.has("BitField") && !node.has("Virtual") {
                packing = packing.min(allowed);
            }
            strictest = strictest.max(if node.has("Virtual") { align.max(8) } else { align });
        }
        let align = strictest.min(packing).max(record.count("align") / 8);
        self.aligns.insert(record.number, align);
        align
    }

    /// Adds the type to the interface, and gives its key.
    pub(super) fn define(&mut self, node: &Node<'a>) -> String {
        let key = match node.text("identifier") {
            key if key.is_empty() => {
                format!("{}:{}", self.name(node).qualified(), node.count("line"))
            }
            key => key,
        };
        if self.types.contains_key(&key) {
            return key;
        }
        let (size, align) = (node.count("size") / 8, self.align(node));
        let (name, path) = (self.name(node), self.path(node));
        let mut definition = Definition { name, path, size, align, body: Body::Incomplete };
        if self.imitate(node, &mut definition) {
            self.types.insert(key.clone(), definition);
            return key;
        }
        // It is entered before its members are read, since they may point back to it.
        self.types.insert(key.clone(), definition);
        let body = match node.tag() {
            "enumeration_type" => self.enumeration(node),
            _ if node.has("FwdDecl") => Body::Incomplete,
            _ => Body::Record(self.record(node)),
        };
        self.types.entry(key.clone()).and_modify(|definition| definition.body = body);
        key
    }

    fn enumeration(&mut self, node: &Node) -> Body {
        let integer = match self.type_of(&self.metadata.follow(node, "baseType")).form {
            Form::Number(integer) => integer,
            _ => format!("u{}", node.count("size")),
        };
        let constant =
            |it: &Node| Constant { name: it.text("name"), value: it.word("value").into() };
        let constants = self.metadata.list(node, "elements").iter().map(constant).collect();
        Body::Enum { integer, constants }
    }

    fn record(&mut self, node: &Node) -> Record {
        let members = self.members(node);
        let is_non_trivial = node.has("TypePassByReference");
        let opaque = if !node.word("vtableHolder").is_empty() {
            Some("it has virtual functions or bases")
        } else if is_non_trivial {
            Some("it has a copy constructor or a destructor")
        } else if members.iter().any(|member| member.node.has("BitField")) {
            Some("it has bit-fields")
        } else {
            None
        };
        let field = |Member { name, node }| {
            // A base class has no size of its own here.
            let bits = Some(node.count("size")).filter(|&bits| bits > 0);
            let bits = bits.unwrap_or_else(|| self.type_node(&node).count("size"));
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
