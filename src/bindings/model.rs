//! What a source offers to Rust: kernels, functions and variables, and the types that they reach.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(super) const PRIVATE: &str = "it is private to its source";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Interface {
    pub items: Vec<Item>,
    /// By a key that is the same in every pass, which is the mangled name where there is one.
    pub types: BTreeMap<String, Definition>,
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
    /// Its file. With a line too, most edits would change the bindings.
    pub place: String,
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
    /// With the reason.
    LeftOut(String),
}

#[derive(Hash, Serialize, Deserialize)]
pub(super) struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub is_variadic: bool,
}

#[derive(Hash, Serialize, Deserialize)]
pub(super) struct Parameter {
    /// Empty if it has none.
    pub name: String,
    pub of: Type,
}

#[derive(Default, Hash, Serialize, Deserialize)]
pub(super) struct Type {
    /// As C++ would write it.
    pub spelling: String,
    /// What `bind_type` may call it: each typedef on the way, then its own name.
    pub names: Vec<String>,
    pub size: u64,
    pub align: u64,
    pub form: Form,
}

#[derive(Default, Hash, Serialize, Deserialize)]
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

#[derive(Hash, Serialize, Deserialize)]
pub(super) struct Definition {
    pub name: Name,
    /// How code at the end of the source can name it, if it can.
    pub path: Option<String>,
    pub size: u64,
    pub align: u64,
    pub body: Body,
}

#[derive(Hash, Serialize, Deserialize)]
pub(super) enum Body {
    /// It is only declared.
    Incomplete,
    Record(Record),
    Enum {
        integer: String,
        constants: Vec<Constant>,
    },
}

#[derive(Default, Hash, Serialize, Deserialize)]
pub(super) struct Record {
    pub is_union: bool,
    /// Copying its bytes is not how C++ copies it.
    pub is_non_trivial: bool,
    /// We chose its fields, so a C function may expect it in other registers than Rust uses.
    pub is_imitation: bool,
    /// Why Rust gets only its bytes. Its fields' types are then not read.
    pub opaque: Option<String>,
    pub fields: Vec<Field>,
}

#[derive(Hash, Serialize, Deserialize)]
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
    pub fn types(&self) -> Vec<&Type> {
        self.parameters.iter().map(|parameter| &parameter.of).chain([&self.result]).collect()
    }
}

impl Item {
    pub fn types(&self) -> Vec<&Type> {
        match &self.kind {
            Kind::Kernel { signature, .. } | Kind::HostFunction(signature) => signature.types(),
            Kind::Variable { of, .. } => vec![of],
            Kind::LeftOut(_) => Vec::new(),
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
}

impl Interface {
    /// Adds what another pass over the same source found besides.
    pub fn absorb(&mut self, other: Interface) {
        let known: Vec<_> = self.items.iter().map(|item| item.symbol.clone()).collect();
        self.items.extend(other.items.into_iter().filter(|item| !known.contains(&item.symbol)));
        for (key, definition) in other.types {
            if self.types.get(&key).is_none_or(|own| matches!(own.body, Body::Incomplete)) {
                self.types.insert(key, definition);
            }
        }
    }
}
