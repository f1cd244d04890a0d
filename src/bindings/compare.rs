//! Rust has one type for each C++ type, so the host and every architecture must agree on it.

use std::collections::BTreeSet;

use super::model::{Body, Constant, Definition, Field, Form, Interface, Item, Kind, Record, Type};
use crate::error::{BindingsCause, Error, Result};

/// One pass over one source.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub source: &'a str,
    /// `host` or a target id.
    pub side: &'a str,
    pub interface: &'a Interface,
}

/// What differs, and what it is on each side.
type Difference = (String, [String; 2]);

struct Comparison<'a> {
    sides: [&'a Interface; 2],
    /// One side is nvcc's translation of device code to C.
    is_lowered: bool,
}

pub(super) fn check(first: View, second: View) -> Result<()> {
    let sides = [first.interface, second.interface];
    let comparison = Comparison { sides, is_lowered: sides.iter().any(|it| it.is_lowered) };
    let Some((what, [one, other])) = comparison.difference() else { return Ok(()) };
    let describe = |view: View, text| format!("for {}, in {}: {text}", view.side, view.source);
    let sides = [describe(first, one), describe(second, other)];
    Err(Error::of(BindingsCause::LayoutDiffers { what, sides }))
}

/// The two vendors mangle a vector's name differently.
fn is_same_item(one: &Item, other: &Item) -> bool {
    let spellings = |item: &Item| Vec::from_iter(item.types().iter().map(|of| of.spelling.clone()));
    one.symbol == other.symbol
        || one.name.rest == other.name.rest
            && one.name.namespaces == other.name.namespaces
            && spellings(one) == spellings(other)
}

fn differing(what: String, texts: [String; 2]) -> Option<Difference> {
    (texts[0] != texts[1]).then_some((what, texts))
}

impl<'a> Comparison<'a> {
    fn difference(&self) -> Option<Difference> {
        let is_bound = |item: &&Item| !matches!(item.kind, Kind::LeftOut(_) | Kind::Template);
        let [own, others] = self.sides.map(|side| side.items.iter().filter(is_bound));
        let items =
            own.filter_map(|own| Some([own, others.clone().find(|it| is_same_item(own, it))?]));
        let items: Vec<_> = items.collect();
        // The smallest type comes first, because a larger type that contains it probably differs
        // only through it.
        let mut types = Vec::from_iter(self.counterparts(&items));
        types.sort_by_key(|&keys| self.definitions(keys)[0].size);
        let of_types = types.into_iter().find_map(|keys| self.in_definition(keys));
        of_types.or_else(|| items.into_iter().find_map(|pair| self.in_item(pair)))
    }

    fn definitions(&self, keys: [&str; 2]) -> [&'a Definition; 2] {
        [0, 1].map(|side| &self.sides[side].types[keys[side]])
    }

    /// Pairs of keys, one from each side, of types that must agree: those with the same name, and
    /// those in the same place of the same item.
    fn counterparts(&self, items: &[[&'a Item; 2]]) -> BTreeSet<[&'a str; 2]> {
        let keys_of = |[one, other]: [&'a Type; 2]| {
            let keys = [one.keys(), other.keys()];
            let is_alike = keys[0].len() == keys[1].len();
            keys[0]
                .iter()
                .zip(&keys[1])
                .filter(|_| is_alike)
                .map(|(&a, &b)| [a, b])
                .collect::<Vec<_>>()
        };
        let is_shared = |key: &&String| !self.is_lowered && self.sides[1].types.contains_key(*key);
        let mut unseen: Vec<_> =
            self.sides[0].types.keys().filter(is_shared).map(|key| [&**key; 2]).collect();
        for [one, other] in items {
            unseen.extend(
                one.types().into_iter().zip(other.types()).flat_map(|it| keys_of(it.into())),
            );
        }
        let mut seen = BTreeSet::new();
        while let Some(keys) = unseen.pop() {
            if seen.insert(keys) {
                let [one, other] = self.definitions(keys);
                let fields = one
                    .fields()
                    .iter()
                    .filter_map(|it| Some([&it.of, &member(other, &it.name)?.of]));
                unseen.extend(fields.flat_map(keys_of));
            }
        }
        seen
    }

    fn in_item(&self, pair: [&Item; 2]) -> Option<Difference> {
        if let [Kind::Constant { bits: one, of }, Kind::Constant { bits: other, .. }] =
            pair.map(|it| &it.kind)
        {
            let value = |&bits: &u64| match meaning(of).starts_with('f') {
                true => f64::from_bits(bits).to_string(),
                false => (bits as i64).to_string(),
            };
            if one != other {
                return Some((pair[0].name.qualified(), [one, other].map(value)));
            }
        }
        let [one, other] = pair.map(Item::types);
        let is_same =
            one.len() == other.len() && one.iter().zip(&other).all(|(a, b)| self.agree(a, b));
        let describe = |item: &Item| {
            let types = Vec::from_iter(item.types().into_iter().map(meaning)).join(", ");
            format!("{}, which is ({})", item.declaration, types.trim_end_matches(", void"))
        };
        (!is_same).then(|| (pair[0].name.qualified(), pair.map(describe)))
    }

    /// Whether two types are the same, taking defined types by name and not looking at their
    /// members.
    fn agree(&self, one: &Type, other: &Type) -> bool {
        let is_enum_of = |side: usize, key: &str, number: &Type| {
            let body = &self.sides[side].types[key].body;
            matches!(body, Body::Enum { integer, .. } if integer.replace("size", "64") == meaning(number))
        };
        match (&one.form, &other.form) {
            (Form::Pointer { to: one, .. }, Form::Pointer { to: other, .. }) => {
                self.agree(one, other)
            }
            (Form::Array { of: one, len }, Form::Array { of: other, len: other_len }) => {
                len == other_len && self.agree(one, other)
            }
            _ if !self.is_lowered => meaning(one) == meaning(other),
            (Form::Defined(_), Form::Defined(_)) => true,
            // An enum without enumerators has become its integer.
            (Form::Defined(key), Form::Number(_)) => is_enum_of(0, key, other),
            (Form::Number(_), Form::Defined(key)) => is_enum_of(1, key, one),
            (Form::Unknown, _) | (_, Form::Unknown) => one.size == other.size,
            _ => meaning(one) == meaning(other),
        }
    }

    fn in_definition(&self, keys: [&str; 2]) -> Option<Difference> {
        let pair = self.definitions(keys);
        let name = pair[0].name.qualified();
        let inside = match pair.map(|definition| &definition.body) {
            [Body::Incomplete, _] | [_, Body::Incomplete] => return None,
            [Body::Record(one), Body::Record(other)] => self.in_record(pair, [one, other]),
            [
                Body::Enum { integer: a, constants: one },
                Body::Enum { integer: b, constants: other },
            ] => {
                let integers = differing(name.clone(), [a, b].map(|it| it.replace("size", "64")));
                in_enum(pair, [one, other]).or(integers.filter(|_| !a.is_empty() && !b.is_empty()))
            }
            bodies => {
                let kind =
                    |it: &Body| if matches!(it, Body::Enum { .. }) { "an enum" } else { "a class" };
                differing(name.clone(), bodies.map(|it| kind(it).to_owned()))
            }
        };
        // In C, a base class whose padding is reused is a shorter struct.
        if inside.is_some()
            || pair.iter().any(|it| self.is_lowered && it.name.rest.starts_with("__SO_"))
        {
            return inside;
        }
        // A deduced alignment is never too small, except that nvcc's C has lost `alignas`.
        let is_exact = |side: usize| self.sides[side].exact_aligns.contains(keys[side]);
        let is_too_small = |side: usize| {
            let is_reliable = is_exact(side) || !self.sides[side].is_lowered;
            is_reliable && is_exact(1 - side) && pair[side].align < pair[1 - side].align
        };
        let aligns =
            differing(name.clone(), pair.map(|it| format!("aligned to {} bytes", it.align)));
        differing(name, pair.map(|it| format!("{} bytes", it.size)))
            .or(aligns.filter(|_| is_too_small(0) || is_too_small(1)))
    }

    fn in_record(&self, pair: [&Definition; 2], records: [&Record; 2]) -> Option<Difference> {
        // Rust gets only the bytes of such a class, and C shows its insides in another way.
        if self.is_lowered && records.iter().any(|record| record.opaque.is_some()) {
            return None;
        }
        let place = |field: Option<&Field>| match field {
            None => "there is no such member".to_owned(),
            // A type of several members has a size of its own to compare.
            Some(it)
                if self.is_lowered
                    && matches!(it.of.form, Form::Defined(_))
                    && it.name.starts_with("base") =>
            {
                format!("at offset {}", it.bit_offset / 8)
            }
            Some(it) if (it.bits | it.bit_offset) % 8 == 0 => {
                format!("{} bytes at offset {}", it.bits / 8, it.bit_offset / 8)
            }
            Some(it) => format!("{} bits at bit {}", it.bits, it.bit_offset),
        };
        let has_types = records.iter().all(|record| record.opaque.is_none());
        records.iter().flat_map(|record| &record.fields).find_map(|field| {
            let what = format!("{}::{}", pair[0].name.qualified(), field.name);
            let fields = pair.map(|it| member(it, &field.name));
            differing(what.clone(), fields.map(place)).or_else(|| {
                let [one, other] = [&fields[0]?.of, &fields[1]?.of];
                let describe = |of: &Type| format!("{}, which is {}", of.spelling, meaning(of));
                (has_types && !self.agree(one, other)).then(|| (what, [one, other].map(describe)))
            })
        })
    }
}

fn member<'a>(definition: &'a Definition, name: &str) -> Option<&'a Field> {
    definition.fields().iter().find(|field| field.name == name)
}

fn in_enum(pair: [&Definition; 2], constants: [&Vec<Constant>; 2]) -> Option<Difference> {
    // One side may not know the sign, so only the bits count.
    let bits = |it: &Constant| {
        let value =
            it.value.parse().unwrap_or_else(|_| it.value.parse::<i128>().unwrap_or(0) as u128);
        value << (128 - 8 * pair[0].size.max(pair[1].size).clamp(1, 16))
    };
    constants.into_iter().flatten().find_map(|constant| {
        let both = constants.map(|all| all.iter().find(|it| it.name == constant.name));
        let describe = |it: Option<&Constant>| {
            it.map_or("there is no such enumerator".into(), |it| it.value.clone())
        };
        let what = format!("{}::{}", pair[0].name.qualified(), constant.name);
        (both[0].map(bits) != both[1].map(bits)).then(|| (what, both.map(describe)))
    })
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
