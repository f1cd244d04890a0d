//! Types, other than the insides of structs.

use super::{Reader, spelling};
use crate::bindings::model::{Form, Parameter, Signature, Type};
use crate::formats::ir::metadata::Node;

/// More dimensions than any array has.
const MOST_SIDES: usize = 32;

/// A type without its qualifiers and typedefs.
pub(super) struct Bare<'a> {
    pub node: Node<'a>,
    is_const: bool,
    /// From the outermost to the innermost.
    typedefs: Vec<Node<'a>>,
    /// Zero, unless a typedef has the attribute `aligned`.
    pub typedef_align: u64,
}

impl<'a> Reader<'a> {
    pub(super) fn bare(&self, node: &Node<'a>) -> Bare<'a> {
        let mut bare =
            Bare { node: node.clone(), is_const: false, typedefs: Vec::new(), typedef_align: 0 };
        loop {
            match bare.node.tag() {
                "const_type" => bare.is_const = true,
                "volatile_type" | "restrict_type" | "atomic_type" => {}
                "typedef" | "template_alias" => {
                    if bare.typedef_align == 0 {
                        bare.typedef_align = bare.node.count("align") / 8;
                    }
                    bare.typedefs.push(bare.node.clone());
                }
                _ => return bare,
            }
            bare.node = self.metadata.follow(&bare.node, "baseType");
        }
    }

    /// An array is constant if its elements are.
    pub(super) fn is_const(&self, node: &Node<'a>) -> bool {
        let Bare { node, is_const, .. } = self.bare(node);
        is_const
            || node.tag() == "array_type" && self.is_const(&self.metadata.follow(&node, "baseType"))
    }

    /// DWARF leaves out the size of an array.
    pub(super) fn bits(&self, node: &Node<'a>) -> u64 {
        let node = self.bare(node).node;
        match node.count("size") {
            0 if node.tag() == "array_type" => {
                let element = self.bits(&self.metadata.follow(&node, "baseType"));
                self.lengths(&node).into_iter().fold(element, u64::saturating_mul)
            }
            bits => bits,
        }
    }

    /// A flexible array has the count -1 or none, which reads as zero.
    fn lengths(&self, array: &Node) -> Vec<u64> {
        let sides = self.metadata.list(array, "elements");
        sides.iter().take(MOST_SIDES).map(|side| side.count("count")).collect()
    }

    pub(super) fn align(&mut self, node: &Node<'a>) -> u64 {
        let Bare { node, typedef_align, .. } = self.bare(node);
        let size = self.bits(&node) / 8;
        let align = match node.tag() {
            _ if typedef_align > 0 => typedef_align,
            "structure_type" | "class_type" | "union_type" => self.record_align(&node),
            "array_type" if !node.has("Vector") => {
                self.align(&self.metadata.follow(&node, "baseType"))
            }
            "ptr_to_member_type" => 8,
            _ if node.word("encoding") == "DW_ATE_complex_float" => size / 2,
            _ => size,
        };
        align.max(1)
    }

    pub(super) fn type_of(&mut self, node: &Node<'a>) -> Type {
        let Bare { node, is_const, typedefs, .. } = self.bare(node);
        let (spelling, form) = self.form(&node);
        let mut names: Vec<_> = typedefs.iter().map(|it| self.name(it).qualified()).collect();
        // nvcc's own typedefs have mangled names.
        names.retain(|name| !name.starts_with("_Z"));
        names.push(spelling);
        let is_one_of =
            |all: &[&str]| names.iter().any(|name| all.contains(&name.trim_start_matches("std::")));
        let form = match form {
            Form::Number(_) if is_one_of(&["size_t", "uintptr_t"]) => Form::Number("usize".into()),
            Form::Number(_) if is_one_of(&["ptrdiff_t", "ssize_t", "intptr_t"]) => {
                Form::Number("isize".into())
            }
            form => form,
        };
        let is_pointer = typedefs.is_empty() && matches!(form, Form::Pointer { .. });
        let spelling =
            format!("{}{}", if is_const && !is_pointer { "const " } else { "" }, names[0]);
        Type { spelling, names, size: self.bits(&node) / 8, align: self.align(&node), form }
    }

    fn form(&mut self, node: &Node<'a>) -> (String, Form) {
        let base = self.metadata.follow(node, "baseType");
        match (node.kind, node.tag()) {
            ("", _) => ("void".into(), Form::Void),
            ("DIBasicType", _) => self.basic(node),
            ("DISubroutineType", _) => {
                let signature = self.signature(node);
                (signature.declare(""), Form::Function(Box::new(signature)))
            }
            (_, tag @ ("pointer_type" | "reference_type" | "rvalue_reference_type")) => {
                let (to, is_const) = (Box::new(self.type_of(&base)), self.is_const(&base));
                let sign = if tag == "pointer_type" { '*' } else { '&' };
                let spelling = match (&to.form, to.spelling.find(['(', '['])) {
                    (Form::Function(_) | Form::Array { .. }, Some(at)) => {
                        format!("{}({sign}){}", &to.spelling[..at], &to.spelling[at..])
                    }
                    _ => format!("{}{sign}", to.spelling),
                };
                (spelling, Form::Pointer { to, is_const })
            }
            (_, "array_type") => self.array(node, &base),
            ("DICompositeType", _) => {
                let key = self.define(node);
                (self.interface.types[&key].name.qualified(), Form::Defined(key))
            }
            _ => ("a pointer to a member".into(), Form::Unknown),
        }
    }

    fn basic(&mut self, node: &Node) -> (String, Form) {
        let (name, bits) = (spelling::canonical(&node.text("name")), node.count("size"));
        let is_integer = bits.is_power_of_two() && bits <= 128 && !name.contains("_BitInt");
        let form = match (node.word("encoding").trim_start_matches("DW_ATE_"), bits) {
            ("boolean", 8) => Form::Bool,
            ("signed" | "signed_char", _) if is_integer => Form::Number(format!("i{bits}")),
            ("unsigned" | "unsigned_char" | "UTF", _) if is_integer => {
                Form::Number(format!("u{bits}"))
            }
            ("float", 16) => Form::Half,
            ("float", 32 | 64) => Form::Number(format!("f{bits}")),
            ("complex_float", 64 | 128) => return self.complex(bits / 8),
            _ => Form::Unknown,
        };
        (name, form)
    }

    fn array(&mut self, node: &Node<'a>, element: &Node<'a>) -> (String, Form) {
        let lens = self.lengths(node);
        let mut of = self.type_of(element);
        if node.has("Vector") {
            let len = lens.into_iter().fold(1, u64::saturating_mul);
            return self.extension_vector(of, len, self.bits(node) / 8);
        }
        let sides: String = lens.iter().map(|len| format!("[{len}]")).collect();
        let spelling = of.spelling.clone() + &sides;
        for len in lens.into_iter().rev() {
            of = Type::array(of, len);
        }
        (spelling, of.form)
    }

    /// The first type is the result's, and a last one that is `null` stands for `...`.
    pub(super) fn signature(&mut self, node: &Node) -> Signature {
        let mut nodes = self.metadata.list(node, "types");
        let is_variadic = nodes.len() > 1 && nodes.last().is_some_and(|it| it.kind.is_empty());
        nodes.truncate(nodes.len() - usize::from(is_variadic));
        let mut types = nodes.iter().map(|node| self.type_of(node));
        let result = types.next().unwrap_or_default();
        let parameters = types.map(|of| Parameter { name: String::new(), of }).collect();
        let is_unusual = !matches!(node.word("cc"), "" | "DW_CC_normal");
        Signature { parameters, result, is_variadic, is_unusual }
    }
}

impl Type {
    pub(super) fn array(of: Type, len: u64) -> Self {
        let (size, align) = (of.size.saturating_mul(len), of.align);
        Self { size, align, form: Form::Array { of: Box::new(of), len }, ..Self::default() }
    }
}
