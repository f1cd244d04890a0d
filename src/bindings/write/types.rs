//! The Rust text of types.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Write;

use super::catalog::{Defined, TypeId};
use super::identifiers::{self, comment};
use super::layout::Layout;
use super::{Unit, Writer, docs};
use crate::bindings::model::{Body, Constant, Form, Record, Signature, Type};

pub(super) const VOID: &str = "::core::ffi::c_void";

/// Where a type is written.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub unit: &'a Unit,
    pub scope: &'a [String],
    pub in_host_function: bool,
    pub in_device_memory: bool,
}

/// How a struct gets `PartialEq`.
#[derive(Clone, Copy)]
enum Equality {
    Derived,
    /// Without its padding, and only if its types from `bind_type` can be compared.
    ByFields,
    None,
}

impl<'a> Writer<'a> {
    pub(super) fn rust_type(&self, of: &'a Type, site: Site<'a>) -> String {
        if let Some(bound) = self.catalog.bound(of) {
            return bound.rust.clone();
        }
        match &of.form {
            Form::Void | Form::Unknown | Form::Function(_) => VOID.into(),
            Form::Bool if site.in_device_memory => "hip_launch::Bool".into(),
            Form::Bool => "bool".into(),
            Form::Half => "u16".into(),
            Form::Number(name) => name.clone(),
            Form::Array { of, len } => format!("[{}; {len}]", self.rust_type(of, site)),
            Form::Defined(key) => self.names.path(self.catalog.id(site.unit, key), site.scope),
            Form::Pointer { to, is_const } => match &to.form {
                Form::Function(signature) => self.function_pointer(signature, site),
                _ => {
                    let to = self
                        .rust_type(to, Site { in_device_memory: !site.in_host_function, ..site });
                    format!("*{} {to}", if *is_const { "const" } else { "mut" })
                }
            },
        }
    }

    /// Only a host function's callback is one that Rust can supply.
    fn function_pointer(&self, signature: &'a Signature, site: Site<'a>) -> String {
        if !site.in_host_function || self.catalog.obstacle(site.unit, signature, true).is_some() {
            return format!("*const {VOID}");
        }
        let mut parameters: Vec<_> =
            signature.parameters.iter().map(|it| self.rust_type(&it.of, site)).collect();
        parameters.extend(signature.is_variadic.then(|| "...".into()));
        let (parameters, result) = (parameters.join(", "), self.result(signature, site));
        format!("::core::option::Option<unsafe extern \"C\" fn({parameters}){result}>")
    }

    pub(super) fn result(&self, signature: &'a Signature, site: Site<'a>) -> String {
        match signature.result.form {
            Form::Void => String::new(),
            _ => format!(" -> {}", self.rust_type(&signature.result, site)),
        }
    }

    /// The types from `bind_type` that lie within the bytes of `of`.
    pub(super) fn bound_within(&self, unit: &'a Unit, of: &'a Type) -> BTreeSet<&'a str> {
        let found = RefCell::new(BTreeSet::new());
        self.catalog.holds(unit, of, &|of, _| {
            found.borrow_mut().extend(self.catalog.bound(of).map(|bound| bound.rust.as_str()));
            false
        });
        found.into_inner()
    }

    /// The items that make up a struct, union or enum.
    pub(super) fn definition(&self, id: TypeId, scope: &'a [String], name: &str) -> Vec<String> {
        let entry = &self.catalog.entries[&id];
        let Defined { unit, definition } = entry.defined;
        let title = format!("/// `{}`", comment(&definition.name.qualified()));
        let title = docs::paragraph(entry.defined.comment(None)) + &title;
        let (size, align) = (definition.size, definition.align);
        match (&definition.body, self.catalog.layout(entry.defined)) {
            (Body::Enum { integer, constants }, _) => {
                enumeration(entry.defined, &title, name, integer, constants)
            }
            (_, None) => vec![format!(
                "{title}, which is only declared.\n#[repr(C)]\n#[derive(Debug)]\n\
                 pub struct {name} {{\n    _incomplete: [u8; 0],\n}}\n"
            )],
            (_, Some((_, Err(reason)))) => vec![
                format!(
                    "{title}, as bytes only: {reason}.\n#[repr(C, align({align}))]\n\
                     #[derive(Clone, Copy, Debug)]\n\
                     pub struct {name} {{\n    pub bytes: [u8; {size}],\n}}\n"
                ),
                format!("hip_launch::plain_data!(unsafe {name}: any_bytes);\n"),
                assertions(name, size, align, ""),
            ],
            (_, Some((record, Ok(layout)))) => {
                let in_device_memory = entry.in_device_memory;
                let site = Site { unit, scope, in_host_function: false, in_device_memory };
                let (fields, offsets) = self.fields(entry.defined, name, record, &layout, site);
                let repr = match layout {
                    Layout { is_packed: true, .. } => format!("C, packed({align})"),
                    Layout { is_raised: true, .. } => format!("C, align({align})"),
                    _ => "C".into(),
                };
                let equality = self.equality(record, &layout, unit);
                let (keyword, derived) = match equality {
                    _ if record.is_union => ("union", ""),
                    Equality::Derived => ("struct", ", Debug, PartialEq"),
                    _ => ("struct", ", Debug"),
                };
                let body = if fields.is_empty() { "{}".into() } else { format!("{{\n{fields}}}") };
                vec![
                    format!(
                        "{title}\n#[repr({repr})]\n#[derive(Clone, Copy{derived})]\npub {keyword} {name} {body}\n"
                    ),
                    self.traits(name, record, equality, site),
                    assertions(name, size, align, &offsets),
                ]
            }
        }
    }

    /// Their declarations, and the assertions of their offsets.
    fn fields(
        &self,
        defined: Defined,
        name: &str,
        record: &'a Record,
        layout: &Layout,
        site: Site<'a>,
    ) -> (String, String) {
        let paddings: Vec<_> = (0..layout.gaps.len()).map(|at| format!("_padding{at}")).collect();
        let own = record.fields.iter().map(|field| field.name.as_str());
        let names =
            identifiers::in_order(own.chain(paddings.iter().map(String::as_str)), &|_| false);
        let (names, paddings) = names.split_at(record.fields.len());
        let (mut fields, mut offsets) = (String::new(), String::new());
        for (at, &gap) in layout.gaps.iter().enumerate() {
            if gap > 0 {
                _ = writeln!(fields, "    pub {}: [u8; {gap}],", paddings[at]);
            }
            let Some((field, own)) = record.fields.get(at).zip(names.get(at)) else { break };
            fields += &docs::lines(defined.comment(Some(&field.name)), "    ");
            _ = writeln!(fields, "    pub {own}: {},", self.rust_type(&field.of, site));
            let offset = field.bit_offset / 8;
            _ = writeln!(
                offsets,
                "    assert!(::core::mem::offset_of!({name}, {own}) == {offset});"
            );
        }
        (fields, offsets)
    }

    fn equality(&self, record: &'a Record, layout: &Layout, unit: &'a Unit) -> Equality {
        let has_no_fields_to_compare = |_: &Type, inner: Option<Defined<'a>>| {
            let layout = inner.and_then(|inner| self.catalog.layout(inner));
            layout.is_some_and(|(record, layout)| record.is_union || layout.is_err())
        };
        let mut types = record.fields.iter().map(|field| &field.of);
        if types.clone().any(|of| self.catalog.holds(unit, of, &has_no_fields_to_compare)) {
            return Equality::None;
        }
        let has_bound = types.any(|of| !self.bound_within(unit, of).is_empty());
        let has_padding = layout.gaps.iter().any(|&gap| gap > 0);
        if has_bound || has_padding { Equality::ByFields } else { Equality::Derived }
    }

    fn traits(&self, name: &str, record: &'a Record, equality: Equality, site: Site<'a>) -> String {
        let types = || record.fields.iter().map(|field| &field.of);
        let is_bool = |of: &Type, _| matches!(of.form, Form::Bool);
        let has_bool =
            !site.in_device_memory && types().any(|of| self.catalog.holds(site.unit, of, &is_bool));
        let bound: BTreeSet<_> = types().flat_map(|of| self.bound_within(site.unit, of)).collect();
        let conditions: String = bound.into_iter().map(|rust| format!(", if {rust}")).collect();
        let valid = if has_bool { "zeros" } else { "any_bytes" };
        let more = match equality {
            _ if record.is_union => format!("hip_launch::debug_union!({name});\n"),
            Equality::ByFields => {
                let fields = field_names(record).join(", ");
                format!("hip_launch::compare_fields! {{ {name}: [{fields}]{conditions} }}\n")
            }
            Equality::Derived | Equality::None => String::new(),
        };
        format!("hip_launch::plain_data!(unsafe {name}: {valid}{conditions});\n{more}")
    }
}

pub(super) fn field_names(record: &Record) -> Vec<String> {
    identifiers::in_order(record.fields.iter().map(|field| field.name.as_str()), &|_| false)
}

pub(super) fn assertions(name: &str, size: u64, align: u64, offsets: &str) -> String {
    format!(
        "const _: () = {{\n    assert!(::core::mem::size_of::<{name}>() == {size});\n    \
         assert!(::core::mem::align_of::<{name}>() == {align});\n{offsets}}};\n"
    )
}

fn enumeration(
    defined: Defined,
    title: &str,
    name: &str,
    integer: &str,
    constants: &[Constant],
) -> Vec<String> {
    let names = identifiers::in_order(constants.iter().map(|it| it.name.as_str()), &|_| false);
    let mut lines = String::new();
    for (own, Constant { name, value }) in names.iter().zip(constants) {
        lines += &docs::lines(defined.comment(Some(name)), "    ");
        _ = writeln!(lines, "    pub const {own}: Self = Self({value});");
    }
    let mut items = vec![
        format!(
            "{title}\n#[repr(transparent)]\n#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\n\
             pub struct {name}(pub {integer});\n"
        ),
        format!(
            "hip_launch::plain_data!(unsafe {name}: any_bytes);\n\
             hip_launch::enumeration!({name}({integer}));\n"
        ),
    ];
    items.extend((!lines.is_empty()).then(|| format!("impl {name} {{\n{lines}}}\n")));
    items
}
