//! The types of all sources, each once.
//!
//! Two sources may each have a `Params` of their own, so a type is known by its whole contents, with
//! all that it points to, and not by its name.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use super::layout::{self, Layout};
use super::{Bound, Unit};
use crate::bindings::model::{Body, Definition, Form, Record, Signature, Type};

/// A hash of a type's whole contents.
pub(super) type TypeId = u64;

/// A definition, with the unit whose interface explains the keys in it.
#[derive(Clone, Copy)]
pub(super) struct Defined<'a> {
    pub unit: &'a Unit,
    pub definition: &'a Definition,
}

/// A type that the bindings need.
pub(super) struct Entry<'a> {
    pub defined: Defined<'a>,
    /// The modules that use it. `None` is linked code.
    pub users: BTreeSet<Option<&'a str>>,
    /// A kernel or the runtime may write it.
    pub in_device_memory: bool,
}

/// What a type is used by.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub module: Option<&'a str>,
    pub by_device: bool,
    pub in_device_memory: bool,
}

pub(super) struct Catalog<'a> {
    units: &'a [Unit],
    bound: &'a [Bound],
    ids: HashMap<*const Definition, TypeId>,
    visited: BTreeSet<(TypeId, Option<&'a str>, bool, bool)>,
    pub entries: BTreeMap<TypeId, Entry<'a>>,
    /// The Rust types from `bind_type` that are used, with each C++ type that they stand for.
    pub bound_types: Vec<(&'a Bound, &'a Unit, &'a Type)>,
}

impl<'a> Catalog<'a> {
    pub fn new(units: &'a [Unit], bound: &'a [Bound]) -> Self {
        let (ids, visited, entries, bound_types) = Default::default();
        Self { units, bound, ids, visited, entries, bound_types }
    }

    /// Where one source only declares a type, another's definition serves.
    pub fn find(&self, unit: &'a Unit, key: &str) -> Defined<'a> {
        let siblings = self.units.iter().filter(|other| other.module == unit.module);
        let complete = [unit].into_iter().chain(siblings).chain(self.units).find_map(|unit| {
            let definition = unit.interface.types.get(key)?;
            (!matches!(definition.body, Body::Incomplete)).then_some(Defined { unit, definition })
        });
        complete.unwrap_or_else(|| Defined { unit, definition: &unit.interface.types[key] })
    }

    /// The id of a type. It must have been given to [`Self::add`].
    pub fn id(&self, unit: &'a Unit, key: &str) -> TypeId {
        self.ids[&std::ptr::from_ref(self.find(unit, key).definition)]
    }

    /// Hashes only what Rust sees. Keys and spellings depend on the compiler.
    fn hash(
        &self,
        Defined { unit, definition }: Defined<'a>,
        seen: &mut Vec<&'a str>,
        hasher: &mut DefaultHasher,
    ) {
        let Definition { name, size, align, body, path: _ } = definition;
        (name, size, align, discriminant(body)).hash(hasher);
        match body {
            Body::Incomplete => {}
            Body::Enum { integer, constants } => (integer, constants).hash(hasher),
            Body::Record(record) => {
                (record.is_union, record.is_non_trivial, &record.opaque).hash(hasher)
            }
        }
        for field in definition.fields().iter().filter(|it| !matches!(it.of.form, Form::Void)) {
            (&field.name, field.bit_offset).hash(hasher);
            self.hash_type(unit, &field.of, seen, hasher);
        }
    }

    fn hash_type(
        &self,
        unit: &'a Unit,
        of: &'a Type,
        seen: &mut Vec<&'a str>,
        hasher: &mut DefaultHasher,
    ) {
        (self.bound(of).map(|it| &it.rust), discriminant(&of.form)).hash(hasher);
        match &of.form {
            Form::Number(rust) => rust.hash(hasher),
            Form::Pointer { is_const, .. } => is_const.hash(hasher),
            Form::Array { len, .. } => len.hash(hasher),
            Form::Defined(key) => match seen.iter().position(|it| it == key) {
                Some(position) => position.hash(hasher),
                None => {
                    seen.push(key);
                    self.hash(self.find(unit, key), seen, hasher);
                }
            },
            _ => {}
        }
        of.parts().into_iter().for_each(|part| self.hash_type(unit, part, seen, hasher));
    }

    /// What `bind_type` has put in the type's place.
    pub fn bound(&self, of: &Type) -> Option<&'a Bound> {
        of.names.iter().find_map(|name| self.bound.iter().find(|bound| bound.is_for(name)))
    }

    /// The size is 0 for a type that is only declared.
    pub fn size_and_align(&self, unit: &'a Unit, of: &Type) -> (u64, u64) {
        let Form::Defined(key) = &of.form else { return (of.size, of.align) };
        let definition = self.find(unit, key).definition;
        (definition.size, definition.align)
    }

    /// Whether `bind_opaque` has put a type in its place.
    pub fn is_bound_opaque(&self, of: &Type) -> bool {
        let members = self.bound(of).map(|it| format!("{}::{}", it.cpp, Bound::ANY_MEMBER));
        members.is_some_and(|members| self.bound.iter().any(|bound| bound.is_for(&members)))
    }

    pub fn is_unknown(&self, of: &Type) -> bool {
        matches!(of.form, Form::Unknown) && self.bound(of).is_none()
    }

    /// Adds a type and all that it reaches.
    pub fn add(&mut self, unit: &'a Unit, of: &'a Type, used: Use<'a>) {
        if let Some(bound) = self.bound(of) {
            self.bound_types.push((bound, unit, of));
            return;
        }
        let Form::Defined(key) = &of.form else {
            let is_pointer = matches!(of.form, Form::Pointer { .. });
            let in_device_memory = if is_pointer { used.by_device } else { used.in_device_memory };
            of.parts()
                .into_iter()
                .for_each(|part| self.add(unit, part, Use { in_device_memory, ..used }));
            return;
        };
        let defined = self.find(unit, key);
        if !self.ids.contains_key(&std::ptr::from_ref(defined.definition)) {
            let mut hasher = DefaultHasher::new();
            self.hash(defined, &mut vec![key], &mut hasher);
            self.ids.insert(defined.definition, hasher.finish());
        }
        let id = self.id(unit, key);
        let entry = self.entries.entry(id);
        let entry =
            entry.or_insert(Entry { defined, users: BTreeSet::new(), in_device_memory: false });
        entry.users.insert(used.module);
        entry.in_device_memory |= used.in_device_memory;
        // The first source's copy is the one that is written, so its keys must have ids.
        let defined = entry.defined;
        if self.visited.insert((id, used.module, used.by_device, used.in_device_memory)) {
            self.visible_fields(defined).for_each(|of| self.add(defined.unit, of, used));
        }
    }

    /// The types of its fields, unless it is opaque.
    fn visible_fields(&self, defined: Defined<'a>) -> impl Iterator<Item = &'a Type> + use<'a> {
        let is_visible = matches!(self.layout(defined), Some((_, Ok(_))));
        defined.definition.fields().iter().filter(move |_| is_visible).map(|field| &field.of)
    }

    /// How Rust lays the type out, if it is a struct or union whose fields Rust can have.
    pub fn layout(&self, defined: Defined<'a>) -> Option<(&'a Record, Result<Layout, &'a str>)> {
        let Body::Record(record) = &defined.definition.body else { return None };
        let is_raised = |_: &Type, inner: Option<Defined<'a>>| {
            let layout = inner.and_then(|inner| self.layout(inner));
            layout.is_some_and(|(_, layout)| layout.map_or(true, |layout| layout.is_raised))
        };
        // A member's definition may come from another pass, which found another alignment for it.
        let align_of = |of: &Type| self.size_and_align(defined.unit, of).1.max(1);
        let layout = layout::of(defined.definition, record, align_of).and_then(|layout| {
            let holds = |of| self.holds(defined.unit, of, &is_raised);
            match layout.is_packed && record.fields.iter().map(|field| &field.of).any(holds) {
                true => Err("Rust cannot pack a member that has an alignment of its own"),
                false => Ok(layout),
            }
        });
        Some((record, layout))
    }

    /// Whether `test` accepts the type, or any that lies within its bytes.
    pub fn holds(
        &self,
        unit: &'a Unit,
        of: &'a Type,
        test: &dyn Fn(&'a Type, Option<Defined<'a>>) -> bool,
    ) -> bool {
        match &of.form {
            _ if self.bound(of).is_some() => test(of, None),
            Form::Array { of, .. } => self.holds(unit, of, test),
            Form::Defined(key) => {
                let inner = self.find(unit, key);
                test(of, Some(inner))
                    || self.visible_fields(inner).any(|of| self.holds(inner.unit, of, test))
            }
            _ => test(of, None),
        }
    }

    /// Why Rust cannot call a function of this signature, if it cannot.
    pub fn obstacle(
        &self,
        unit: &'a Unit,
        signature: &'a Signature,
        on_host: bool,
    ) -> Option<String> {
        if signature.is_unusual {
            return Some("it is not known to have the calling convention of C".into());
        }
        signature.types().into_iter().find_map(|of| {
            let record = match &of.form {
                Form::Defined(key) => self.layout(self.find(unit, key)).map(|(record, _)| record),
                _ => None,
            };
            let problem = if record.is_some_and(|record| record.is_non_trivial) {
                "is passed by value, and copying it takes more than copying its bytes"
            } else if self.is_unknown(of) || on_host && matches!(of.form, Form::Unknown) {
                "has no Rust type"
            } else if on_host && !self.is_passed_alike(unit, of) {
                "is passed by value, and Rust might not use the same registers"
            } else {
                return None;
            };
            Some(format!("`{}` {problem}", super::identifiers::comment(&of.spelling)))
        })
    }
}
