//! Vector, complex and half-precision types. HIP's headers build them from unions and base classes
//! that differ between versions, so Rust gets a plain struct with the same layout.

use super::{Reader, spelling};
use crate::bindings::model::{Body, Definition, Field, Form, Name, Record, Type};
use crate::formats::ir::metadata::Node;

/// The classes that hold one 16-bit float or two, with the fields that Rust gets.
const HALVES: [(&str, &[&str]); 7] = [
    ("__half", &["bits"]),
    ("__half2", &["x", "y"]),
    ("__hip_bfloat16", &["bits"]),
    ("__hip_bfloat162", &["x", "y"]),
    ("__nv_bfloat16", &["bits"]),
    ("__nv_bfloat162", &["x", "y"]),
    ("hip_bfloat16", &["bits"]),
];

/// Some versions of these have a copy constructor, which only copies the bytes.
pub(super) fn is_half(name: &str) -> bool {
    HALVES.iter().any(|(half, _)| *half == name)
}

fn is_cuda_vector(name: &str) -> bool {
    let element = name.trim_start_matches('u').strip_suffix(['1', '2', '3', '4']);
    element.is_some_and(|it| {
        ["char", "short", "int", "long", "longlong", "float", "double"].contains(&it)
    })
}

fn number(rust: &str, size: u64) -> Type {
    Type { size, align: size, form: Form::Number(rust.into()), ..Type::default() }
}

/// A struct of fields of one type, with nothing between them.
fn row(names: &[&str], is_imitation: bool, mut element: impl FnMut() -> Type) -> Body {
    let field = |(index, name): (u64, &&str)| {
        let of = element();
        let bits = of.size.saturating_mul(8);
        Field { name: name.to_string(), bit_offset: index.saturating_mul(bits), bits, of }
    };
    let fields = (0..).zip(names).map(field).collect();
    Body::Record(Record { is_imitation, fields, ..Record::default() })
}

impl<'a> Reader<'a> {
    /// Fills in `definition` if it is one of the toolchain's own classes.
    pub(super) fn imitate(&mut self, node: &Node, definition: &mut Definition) -> bool {
        let name = definition.name.qualified();
        let halves = HALVES.iter().find(|(half, _)| *half == name);
        let arguments = self.metadata.list(node, "templateParams");
        let is_vector = node.text("name").starts_with("HIP_vector_type<");
        match (halves, &arguments[..]) {
            _ if node.has("FwdDecl") => return false,
            // CUDA's vectors are plain structs, and the same everywhere: nothing need be asked.
            _ if !is_vector && is_cuda_vector(&name) && self.file(node).is_none() => {
                definition.path = None;
                return false;
            }
            (Some((_, fields)), _) => definition.body = row(fields, true, || number("u16", 2)),
            (None, [element, len]) if is_vector => {
                let (element, len) =
                    (self.metadata.follow(element, "type"), self.template_argument(len));
                let names = len.parse().ok().and_then(|len| ["x", "y", "z", "w"].get(..len));
                let Some(names) = names else { return false };
                definition.body = row(names, false, || self.type_of(&element));
            }
            _ => return false,
        }
        definition.path = None;
        true
    }

    /// `_Complex float` or `_Complex double`.
    pub(super) fn complex(&mut self, size: u64) -> (String, Form) {
        let name = if size == 8 { "complex_float" } else { "complex_double" };
        let body = row(&["re", "im"], false, || number(&format!("f{}", size * 4), size / 2));
        self.invent(name.into(), size, size / 2, body)
    }

    /// A type with the attribute `ext_vector_type` or `vector_size`.
    pub(super) fn extension_vector(
        &mut self,
        element: Type,
        len: u64,
        size: u64,
    ) -> (String, Form) {
        // A vector of `bool` has one bit for each.
        if matches!(element.form, Form::Bool) {
            return ("a vector of bool".into(), Form::Unknown);
        }
        let name = format!(
            "{}_x{len}",
            spelling::vector_start(element.names.last().map_or("", String::as_str))
        );
        let mut lanes = Some(Type::array(element, len));
        self.invent(name, size, size, row(&["lanes"], true, || lanes.take().unwrap_or_default()))
    }

    fn invent(&mut self, name: String, size: u64, align: u64, body: Body) -> (String, Form) {
        let full_name = Name { namespaces: Vec::new(), rest: name.clone() };
        let definition = Definition { name: full_name, path: None, size, align, body };
        self.interface.types.insert(name.clone(), definition);
        (name.clone(), Form::Defined(name))
    }
}
