//! What a source offers to Rust: kernels, functions and variables, and the types that they reach.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub(super) const PRIVATE: &str = "it is private to its source";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Interface {
    pub items: Vec<Item>,
    /// By a key that is the same in every pass, which is the mangled name where there is one.
    pub types: BTreeMap<String, Definition>,
    /// The keys of the types whose alignment the compiler stated. For any other type we deduce it
    /// from the members, which gives too much if the type is packed and packing has moved no
    /// member.
    pub exact_aligns: BTreeSet<String>,
    /// The doc comments of types by their key, and of members and enumerators by [`member_key`].
    /// They are kept apart from the types, so that two types that differ only in comments are
    /// equal.
    pub comments: BTreeMap<String, String>,
    /// It is nvcc's view of device code, which has been translated to C by then. Layouts hold, but
    /// types have lost their namespaces and enums their signs.
    pub is_lowered: bool,
}

pub(super) fn member_key(type_key: &str, member: &str) -> String {
    format!("{type_key} {member}")
}

#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub(super) struct Name {
    pub namespaces: Vec<String>,
    /// With enclosing classes and template arguments: `Grid<float>::Cell`.
    pub rest: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Item {
    pub name: Name,
    pub symbol: String,
    /// As C++ would write it.
    pub declaration: String,
    /// The file that declares it. The line is left out, because most edits would move it and so
    /// change the bindings.
    pub place: String,
    /// Its doc comment, without the markers.
    pub comment: String,
    pub kind: Kind,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Kind {
    Kernel {
        signature: Signature,
        max_threads: u32,
    },
    HostFunction(Signature),
    Variable {
        of: Type,
        is_const: bool,
        is_managed: bool,
    },
    /// A type that `bind` has asked for, under that name.
    Alias(Type),
    /// A value that `bind` has asked for, as the bits of a `double` or of a 64-bit integer.
    Constant {
        of: Type,
        bits: u64,
    },
    /// An item that Rust does not get, with the reason.
    LeftOut(String),
    /// A template of kernels that its own source does not instantiate.
    Template,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub is_variadic: bool,
    /// The host compiler passes its values in another way than their types suggest, as it does
    /// for `ms_abi`.
    pub is_unusual: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Parameter {
    /// Empty if the parameter has no name.
    pub name: String,
    pub of: Type,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Type {
    /// As C++ would write it.
    pub spelling: String,
    /// What `bind_type` may call it: each typedef on the way, then its own name.
    pub names: Vec<String>,
    pub size: u64,
    pub align: u64,
    pub form: Form,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) enum Form {
    #[default]
    Void,
    Bool,
    /// With its Rust name.
    Number(String),
    /// A 16-bit float, for which stable Rust has only an integer of that size.
    Half,
    Pointer {
        to: Box<Type>,
        is_const: bool,
    },
    Function(Box<Signature>),
    Array {
        of: Box<Type>,
        len: u64,
    },
    /// With its key in [`Interface::types`].
    Defined(String),
    /// Rust has nothing like it.
    Unknown,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Definition {
    pub name: Name,
    /// How code at the end of the source can name it, if it can.
    pub path: Option<String>,
    pub size: u64,
    pub align: u64,
    pub body: Body,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Body {
    /// It is only declared.
    Incomplete,
    Record(Record),
    Enum {
        /// Its Rust name. Empty where the compiler has given only the size.
        integer: String,
        constants: Vec<Constant>,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub is_union: bool,
    /// Copying its bytes is not how C++ copies it.
    pub is_non_trivial: bool,
    /// We chose the fields of this struct ourselves, as for `float4`. C++ may therefore pass it in
    /// other registers than Rust would.
    pub is_imitation: bool,
    /// Why Rust gets only its bytes. Its fields' types are then not read.
    pub opaque: Option<String>,
    pub fields: Vec<Field>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Field {
    pub name: String,
    pub bit_offset: u64,
    pub bits: u64,
    pub of: Type,
}

#[derive(Hash, Serialize, Deserialize)]
pub(super) struct Constant {
    pub name: String,
    pub value: String,
}

impl Name {
    pub fn qualified(&self) -> String {
        self.namespaces.iter().map(|namespace| namespace.clone() + "::").collect::<String>()
            + &self.rest
    }
}

impl Signature {
    /// As C++ would declare a function of this name.
    pub fn declare(&self, name: &str) -> String {
        let named = self.parameters.iter().map(|it| format!("{} {}", it.of.spelling, it.name));
        let mut parameters: Vec<_> = named.map(|text| text.trim_end().to_owned()).collect();
        parameters.extend(self.is_variadic.then(|| "...".to_owned()));
        format!("{} {name}({})", self.result.spelling, parameters.join(", "))
    }

    pub fn types(&self) -> Vec<&Type> {
        self.parameters.iter().map(|parameter| &parameter.of).chain([&self.result]).collect()
    }
}

impl Item {
    /// An item that gets only a comment in the bindings.
    pub fn unbound(name: Name, place: String, kind: Kind) -> Self {
        let symbol = name.qualified();
        Self { name, symbol, declaration: String::new(), place, comment: String::new(), kind }
    }

    pub fn types(&self) -> Vec<&Type> {
        match &self.kind {
            Kind::Kernel { signature, .. } | Kind::HostFunction(signature) => signature.types(),
            Kind::Variable { of, .. } | Kind::Alias(of) | Kind::Constant { of, .. } => vec![of],
            Kind::LeftOut(_) | Kind::Template => Vec::new(),
        }
    }
}

impl Type {
    /// The types directly inside it, without looking into definitions.
    pub fn parts(&self) -> Vec<&Type> {
        match &self.form {
            Form::Pointer { to: part, .. } | Form::Array { of: part, .. } => vec![part],
            Form::Function(signature) => signature.types(),
            _ => Vec::new(),
        }
    }

    /// The keys of the definitions that it names.
    pub fn keys(&self) -> Vec<&str> {
        match &self.form {
            Form::Defined(key) => vec![key],
            _ => self.parts().into_iter().flat_map(Type::keys).collect(),
        }
    }
}

impl Definition {
    pub fn fields(&self) -> &[Field] {
        if let Body::Record(record) = &self.body { &record.fields } else { &[] }
    }

    /// How much this definition tells. Where two passes have seen one type, the bindings follow the
    /// one that knows more. Of two alignments the smaller is right, since only a deduced one can be
    /// wrong, and then it is too large.
    pub fn knowledge(&self) -> impl Ord + use<> {
        let of_body = match &self.body {
            Body::Incomplete => 0,
            Body::Record(Record { is_non_trivial: true, .. }) => 2,
            _ => 1,
        };
        (of_body, std::cmp::Reverse(self.align))
    }
}
