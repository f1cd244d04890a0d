//! Rust has one type for each C++ type, so the host and every architecture must agree on it.

use std::fmt::Write;

use super::model::{Body, Definition, Field, Form, Interface, Item, Kind, Type};
use super::read::PROBE;
use crate::error::{BindingsCause, Error, Result};

/// One pass over one source.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub source: &'a str,
    /// `host` or a target id.
    pub side: &'a str,
    pub interface: &'a Interface,
}

/// C++ that makes a host pass describe the types that kernels and variables use, if there are any.
/// Without it clang would not: on the host, a kernel is a stub that has no debug information.
pub(super) fn probe(device: &Interface) -> Option<String> {
    let keys = device.items.iter().flat_map(Item::types).flat_map(Type::keys);
    let complete =
        keys.map(|key| &device.types[key]).filter(|it| !matches!(it.body, Body::Incomplete));
    let mut paths: Vec<_> = complete.filter_map(|definition| definition.path.as_ref()).collect();
    paths.sort_unstable();
    paths.dedup();
    let mut text = format!("struct {PROBE} {{\n");
    for (index, path) in paths.iter().enumerate() {
        // `sizeof` instantiates a template.
        _ = writeln!(text, "  {path} (*{PROBE}_{index})[sizeof({path}) + 1];");
    }
    (!paths.is_empty()).then(|| format!("{text}}} {PROBE};\n"))
}

pub(super) fn check(first: View, second: View) -> Result<()> {
    let error = |what: String, [one, other]: [String; 2]| {
        let describe = |view: View, text| format!("for {}, in {}: {text}", view.side, view.source);
        let sides = [describe(first, one), describe(second, other)];
        Err(Error::of(BindingsCause::LayoutDiffers { what, sides }))
    };
    let shared = first.interface.types.iter();
    let shared = shared.filter_map(|(key, own)| Some([own, second.interface.types.get(key)?]));
    // The smallest comes first, since a type that contains it is likely to differ only by that.
    let mut shared: Vec<_> = shared.collect();
    shared.sort_by_key(|[own, _]| own.size);
    for pair in shared {
        if let Some((what, texts)) = difference(pair) {
            return error(what, texts);
        }
    }
    for own in &first.interface.items {
        let Some(other) = second.interface.items.iter().find(|it| it.symbol == own.symbol) else {
            continue;
        };
        let both_bound = [own, other].iter().all(|item| !matches!(item.kind, Kind::LeftOut(_)));
        let [one, another] =
            [own, other].map(|item| Vec::from_iter(item.types().into_iter().map(meaning)));
        if both_bound && one != another {
            let describe = |item: &Item, types: Vec<String>| {
                format!(
                    "{}, which is ({})",
                    item.declaration,
                    types.join(", ").trim_end_matches(", void")
                )
            };
            return error(own.name.qualified(), [describe(own, one), describe(other, another)]);
        }
    }
    Ok(())
}

/// The type as Rust sees it, to which `long` and `long long` are the same.
fn meaning(of: &Type) -> String {
    match &of.form {
        Form::Pointer { to, .. } => meaning(to) + "*",
        Form::Array { of, len } => format!("{}[{len}]", meaning(of)),
        Form::Number(rust) => rust.replace("size", "64"),
        Form::Half => "u16".into(),
        Form::Function(_) => "function".into(),
        _ => of.names.last().cloned().unwrap_or_default(),
    }
}

/// The member that differs, or else the type, and what it is on each side.
fn difference(pair: [&Definition; 2]) -> Option<(String, [String; 2])> {
    if pair.iter().any(|definition| matches!(definition.body, Body::Incomplete)) {
        return None;
    }
    let name = pair[0].name.qualified();
    let place = |field: Option<&Field>| match field {
        None => "there is no such member".to_owned(),
        Some(it) if (it.bits | it.bit_offset) % 8 == 0 => {
            format!("{} bytes at offset {}", it.bits / 8, it.bit_offset / 8)
        }
        Some(it) => format!("{} bits at bit {}", it.bits, it.bit_offset),
    };
    for field in pair.iter().flat_map(|definition| definition.fields()) {
        let fields = pair.map(|it| it.fields().iter().find(|own| own.name == field.name));
        let types = fields.map(|field| field.map(|it| meaning(&it.of)));
        let texts = if place(fields[0]) != place(fields[1]) {
            fields.map(place)
        } else if types[0] != types[1] {
            fields.map(|field| field.map(|it| it.of.spelling.clone()).unwrap_or_default())
        } else {
            continue;
        };
        return Some((format!("{name}::{}", field.name), texts));
    }
    // Alignment is not compared: only a device pass shows it exactly, and offsets show its effects.
    let sizes = pair.map(|definition| format!("{} bytes", definition.size));
    (sizes[0] != sizes[1]).then_some((name, sizes))
}
