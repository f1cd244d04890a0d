//! Decides in which Rust module everything stands, and under which name.

use std::collections::{BTreeSet, HashMap};

use super::catalog::{Catalog, TypeId};
use super::identifiers::{self, Claim, Space};
use super::{Library, Unit};
use crate::bindings::model::{Body, Item, Kind};
use crate::formats::digest::Digest;

#[derive(Clone, Copy)]
pub(super) enum Thing<'a> {
    Type(TypeId),
    /// A type that a module uses and that stands elsewhere.
    Reexport(TypeId),
    Item(&'a Unit, &'a Item),
}

pub(super) struct Named<'a> {
    pub scope: Vec<String>,
    pub name: String,
    pub thing: Thing<'a>,
}

pub(super) struct Names {
    /// Each type's module and name.
    types: HashMap<TypeId, (Vec<String>, String)>,
    /// The statics and tuple structs, which Rust lets no parameter hide.
    reserved: BTreeSet<(Vec<String>, String)>,
    /// The names of everything.
    taken: BTreeSet<(Vec<String>, String)>,
}

pub(super) fn scope(module: Option<&str>, namespaces: &[String]) -> Vec<String> {
    module
        .into_iter()
        .chain(namespaces.iter().map(String::as_str))
        .map(identifiers::of_type)
        .collect()
}

impl Names {
    /// Also gives all that is to be written, in its order.
    pub fn new<'a>(
        library: &Library,
        catalog: &Catalog,
        mut things: Vec<Thing<'a>>,
    ) -> (Self, Vec<Named<'a>>) {
        let mut namesakes = HashMap::<_, usize>::new();
        for entry in catalog.entries.values() {
            *namesakes.entry(entry.defined.definition.name.qualified()).or_default() += 1;
        }
        things.extend(catalog.entries.keys().map(|&id| Thing::Type(id)));
        let mut claims: Vec<_> =
            things.iter().map(|thing| claim(thing, catalog, &namesakes)).collect();
        let fixed = fixed_claims(library, catalog, &claims);
        let statics = fixed.iter().filter(|claim| claim.spaces == [Space::Values]);
        let reserved =
            statics.map(|claim| (claim.scope.clone(), claim.choices[0].clone())).collect();
        claims.extend(fixed);

        let chosen = identifiers::settle(&claims);
        let taken = claims.iter().map(|it| it.scope.clone()).zip(chosen.clone()).collect();
        let (mut names, mut named) = (Self { types: HashMap::new(), reserved, taken }, Vec::new());
        for ((thing, claim), name) in things.into_iter().zip(claims).zip(chosen) {
            let place = (claim.scope.clone(), name.clone());
            let is_static = match thing {
                Thing::Item(_, Item { kind: Kind::HostFunction(it), .. }) => it.is_variadic,
                Thing::Item(_, item) => {
                    matches!(item.kind, Kind::Variable { .. } | Kind::Constant { .. })
                }
                _ => false,
            };
            if is_static || claim.spaces.len() > 1 {
                names.reserved.insert(place.clone());
            }
            if let Thing::Type(id) = thing {
                let entry = &catalog.entries[&id];
                // Each module re-exports the types that it uses, so that a user finds them under
                // its name even if other modules share them.
                for &module in entry.users.iter().filter(|module| module.is_some()) {
                    let scope = scope(module, &entry.defined.definition.name.namespaces);
                    if names.taken.insert((scope.clone(), name.clone())) {
                        names.reserved.extend(
                            (claim.spaces.len() > 1).then(|| (scope.clone(), name.clone())),
                        );
                        named.push(Named { scope, name: name.clone(), thing: Thing::Reexport(id) });
                    }
                }
                names.types.insert(id, place);
            }
            named.push(Named { scope: claim.scope, name, thing });
        }
        named.sort_by_cached_key(|it| (rank(&it.thing), it.name.clone()));
        (names, named)
    }

    pub fn path(&self, id: TypeId, scope: &[String]) -> String {
        let (home, name) = &self.types[&id];
        identifiers::path(scope, home, name)
    }

    pub fn is_taken(&self, scope: &[String], name: &str) -> bool {
        self.taken.contains(&(scope.to_vec(), name.to_owned()))
    }

    /// An unused name for an item of our own. Names from C++ come first, so ours is changed if it
    /// is taken.
    pub fn free(&self, scope: &[String], name: &str) -> String {
        identifiers::in_order([name].into_iter(), &|name| self.is_taken(scope, name)).concat()
    }

    pub fn is_reserved(&self, scope: &[String], name: &str) -> bool {
        self.reserved.contains(&(scope.to_vec(), name.to_owned()))
    }
}

fn rank(thing: &Thing) -> u8 {
    match thing {
        Thing::Reexport(_) => 0,
        Thing::Type(_) | Thing::Item(_, Item { kind: Kind::Alias(_), .. }) => 1,
        Thing::Item(_, Item { kind: Kind::Variable { .. } | Kind::Constant { .. }, .. }) => 2,
        Thing::Item(_, Item { kind: Kind::Kernel { .. }, .. }) => 3,
        Thing::Item(..) => 4,
    }
}

fn claim(thing: &Thing, catalog: &Catalog, namesakes: &HashMap<String, usize>) -> Claim {
    match *thing {
        Thing::Item(unit, item) => {
            let name = &item.name.rest;
            let mut overload = name.clone();
            if let Kind::Kernel { signature, .. } = &item.kind {
                signature
                    .parameters
                    .iter()
                    .for_each(|it| overload += &format!(" {}", it.of.spelling));
            }
            let unique = format!("{name} {:08x}", Digest::of(&item.symbol).short() >> 32);
            let choices = [name, &overload, &format!("{overload} {}", unit.stem), &unique];
            let is_type = matches!(item.kind, Kind::Alias(_));
            let identifier = if is_type { identifiers::of_type } else { identifiers::value };
            Claim {
                scope: scope(unit.module.as_deref(), &item.name.namespaces),
                spaces: if is_type { &[Space::Types] } else { &[Space::Values] },
                choices: choices.map(|choice| identifier(choice)).to_vec(),
            }
        }
        Thing::Type(id) | Thing::Reexport(id) => {
            let entry = &catalog.entries[&id];
            let (name, stem) = (&entry.defined.definition.name, &entry.defined.unit.stem);
            // A type stands outside the modules that use it, so that they can share buffers of it.
            // It goes into a module only if modules disagree on what the type is.
            let module =
                entry.users.first().copied().flatten().filter(|_| namesakes[&name.qualified()] > 1);
            let is_enum = matches!(entry.defined.definition.body, Body::Enum { .. });
            let rest = &name.rest;
            let choices = [rest, &format!("{rest} {stem}"), &format!("{rest} {:08x}", id >> 32)];
            Claim {
                scope: scope(module, &name.namespaces),
                spaces: if is_enum { &[Space::Types, Space::Values] } else { &[Space::Types] },
                choices: choices.map(|choice| identifiers::of_type(choice)).to_vec(),
            }
        }
    }
}

/// The names of Rust modules and of our own statics.
fn fixed_claims(library: &Library, catalog: &Catalog, claims: &[Claim]) -> Vec<Claim> {
    let fixed = |scope: &[String], spaces, name: &str| Claim {
        scope: scope.to_vec(),
        spaces,
        choices: vec![name.into()],
    };
    let mut all = Vec::from(
        ["ARCHS", "MODULES", identifiers::LIBRARY].map(|name| fixed(&[], &[Space::Values], name)),
    );
    let mut scopes: BTreeSet<_> = claims.iter().map(|claim| claim.scope.clone()).collect();
    for embedded in library.embedded {
        let scope = scope(embedded.module.as_deref(), &[]);
        all.push(fixed(&scope, &[Space::Values], "MODULE"));
        scopes.insert(scope);
    }
    for entry in catalog.entries.values() {
        let namespaces = &entry.defined.definition.name.namespaces;
        scopes.extend(entry.users.iter().map(|&module| scope(module, namespaces)));
    }
    for scope in &scopes {
        all.extend((0..scope.len()).map(|at| fixed(&scope[..at], &[Space::Types], &scope[at])));
    }
    all
}
