//! Random crate graphs, and a slow, plain model of what their units reach.

use std::collections::{BTreeMap, BTreeSet};

use crate::cargo::manifest::{Host, Identity, Library, Unit, Variant};
use crate::formats::digest::Digest;
use crate::formats::ir::{Binding, Kind, Summary, Symbol, SymbolId};
use crate::formats::target::Target;

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        (Digest::of(self.0.to_le_bytes()).short() % limit as u64) as usize
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }
}

pub struct Crate {
    pub library: Library,
    /// All that it depends on, through any depth.
    pub sees: BTreeSet<usize>,
    pub early: bool,
}

pub struct Graph {
    /// Dependencies first. The last depends on all the others and links.
    pub crates: Vec<Crate>,
    pub summaries: BTreeMap<String, Summary>,
}

fn symbol(name: String, kind: Kind, binding: Binding) -> Symbol {
    let body = (binding == Binding::Weak).then(|| Digest::of(&name));
    let entry = kind == Kind::Kernel || kind == Kind::Variable && binding == Binding::Strong;
    Symbol { name, kind, binding, entry, body, ..Symbol::default() }
}

/// A unit that may use `imports`, and may define `overrides` strongly.
fn summary(
    random: &mut Random,
    id: &str,
    imports: &[Symbol],
    overrides: &mut Vec<String>,
    weak: bool,
) -> Summary {
    let mut symbols = Vec::new();
    for _ in 0..random.below(3).min(imports.len()) {
        let import = &imports[random.below(imports.len())];
        symbols.push(Symbol {
            entry: false,
            ..symbol(import.name.clone(), import.kind, Binding::Undefined)
        });
    }
    let choices = [
        (3, format!("variable_{id}"), Kind::Variable, Binding::Strong),
        (4, "static".to_owned(), Kind::Variable, Binding::Local),
        (6, format!("template_static_{}", random.below(3)), Kind::Variable, Binding::Inline),
        (1, format!("f_{id}"), Kind::Function, Binding::Strong),
        (2, format!("g_{id}"), Kind::Function, if weak { Binding::Weak } else { Binding::Strong }),
        (3, overrides.pop().unwrap_or(format!("h_{id}")), Kind::Function, Binding::Strong),
        (2, format!("kernel_{id}"), Kind::Kernel, Binding::Strong),
        (3, format!("other_kernel_{id}"), Kind::Kernel, Binding::Strong),
    ];
    for (rarity, name, kind, binding) in choices {
        if !random.one_in(rarity) || symbols.iter().any(|known: &Symbol| known.name == name) {
            continue;
        }
        let mut new = symbol(name, kind, binding);
        let mentions = if kind == Kind::Variable {
            usize::from(binding != Binding::Inline && random.one_in(4))
        } else {
            random.below(3)
        };
        new.uses = (0..mentions.min(symbols.len()))
            .map(|_| SymbolId(random.below(symbols.len())))
            .collect();
        let mut rarely = || binding != Binding::Inline && random.one_in(24);
        (new.takes_address, new.calls_indirectly) = (rarely(), rarely());
        symbols.push(new);
    }
    symbols.dedup_by(|a, b| a.name == b.name);
    symbols
        .iter_mut()
        .enumerate()
        .for_each(|(index, symbol)| symbol.uses.retain(|used| used.0 < index));
    Summary { symbols, ..Summary::default() }
}

impl Graph {
    /// With `weak`, some functions are weak and some dependents override them.
    pub fn new(seed: u64, weak: bool) -> Self {
        let random = &mut Random(seed << 32);
        let mut graph = Self { crates: Vec::new(), summaries: BTreeMap::new() };
        let mut overridden = BTreeSet::new();
        let count = 2 + random.below(5);
        for index in 0..count {
            let is_last = index + 1 == count;
            let direct = (0..index).filter(|_| is_last || random.one_in(2));
            let sees: BTreeSet<_> = direct
                .flat_map(|other| graph.crates[other].sees.iter().copied().chain([other]))
                .collect();
            let depth =
                sees.iter().map(|&other| graph.crates[other].library.depth + 1).max().unwrap_or(0);
            let (name, target) = (format!("crate{index}"), Target::parse("gfx90a").unwrap());
            let mut library = Library {
                identity: Identity {
                    id: name.clone(),
                    package: name,
                    depth,
                    ..Identity::default()
                },
                targets: vec![target.clone()],
                ..Library::default()
            };
            for position in 0..random.below(4) {
                let visible = sees
                    .iter()
                    .flat_map(|&other| &graph.crates[other].library.units)
                    .chain(&library.units);
                let exported = visible.flat_map(|unit| &graph.summaries[&unit.id].symbols);
                let importable = |symbol: &&Symbol| {
                    symbol.kind != Kind::Kernel
                        && matches!(symbol.binding, Binding::Strong | Binding::Weak)
                };
                let imports: Vec<_> = exported.filter(importable).cloned().collect();
                let defaults = imports.iter().filter(|symbol| symbol.binding == Binding::Weak);
                let first_free = defaults
                    .map(|symbol| symbol.name.clone())
                    .find(|name| overridden.insert(name.clone()));
                let id = format!("{index}_{position}");
                let summary = summary(random, &id, &imports, &mut Vec::from_iter(first_free), weak);
                let host = Host {
                    registers: summary.symbols.iter().any(|symbol| symbol.entry),
                    ..Host::default()
                };
                let variant = Variant {
                    target: target.clone(),
                    ir: Digest::default(),
                    summary: Digest::default(),
                    bitcode: None,
                    unoptimised: seed % 2 == 1,
                    self_contained: false,
                    wavefront: None,
                    code_object_version: None,
                    device_libs: Vec::new(),
                };
                library.units.push(Unit {
                    id: id.clone(),
                    source: id.clone(),
                    members: Vec::new(),
                    position,
                    host: Some(host),
                    variants: vec![variant],
                });
                graph.summaries.insert(id, summary);
            }
            graph.crates.push(Crate { library, sees, early: is_last || !random.one_in(3) });
        }
        graph
    }

    /// The definitions that the roots of `unit` reach in the whole program, with their units.
    pub fn reach<'a>(&'a self, unit: &'a str) -> Vec<(&'a str, &'a Symbol)> {
        let all = || {
            self.summaries.iter().flat_map(|(id, summary)| {
                summary.symbols.iter().map(move |symbol| (id.as_str(), symbol))
            })
        };
        let resolve = |unit: &'a str, symbol: &'a Symbol| match symbol.binding {
            Binding::Undefined | Binding::Weak => {
                let bound = |binding| {
                    all().find(|(_, other)| other.name == symbol.name && other.binding == binding)
                };
                bound(Binding::Strong).or_else(|| bound(Binding::Weak)).unwrap()
            }
            _ => (unit, symbol),
        };
        let mut reached: Vec<_> = self.summaries[unit]
            .symbols
            .iter()
            .filter(|symbol| symbol.entry)
            .map(|root| (unit, root))
            .collect();
        let mut next = 0;
        while let Some(&(unit, symbol)) = reached.get(next) {
            for &used in &symbol.uses {
                let found = resolve(unit, &self.summaries[unit].symbols[used.0]);
                reached.extend((!reached.contains(&found)).then_some(found));
            }
            next += 1;
        }
        reached
    }

    pub fn variables(&self, unit: &str) -> BTreeSet<String> {
        let variables =
            self.reach(unit).into_iter().filter(|(_, symbol)| symbol.kind == Kind::Variable);
        variables.map(|(unit, symbol)| program_name(unit, symbol)).collect()
    }

    /// The sets of units that must share an image.
    pub fn components(&self) -> BTreeSet<BTreeSet<String>> {
        let reaches =
            |unit: &str, has: fn(&Symbol) -> bool| self.reach(unit).iter().any(|it| has(it.1));
        let facts = |unit: &String| {
            (
                self.variables(unit),
                reaches(unit, |it| it.takes_address),
                reaches(unit, |it| it.calls_indirectly),
            )
        };
        let facts: BTreeMap<_, _> = self.summaries.keys().map(|unit| (unit, facts(unit))).collect();
        let tied = |a: &String, b: &String| {
            let (a, b) = (&facts[a], &facts[b]);
            !a.0.is_disjoint(&b.0) || a.1 && (b.1 || b.2) || a.2 && b.1
        };
        let mut components: Vec<BTreeSet<String>> = Vec::new();
        for unit in self.summaries.keys() {
            let (near, far): (Vec<_>, _) =
                components.into_iter().partition(|set| set.iter().any(|other| tied(unit, other)));
            components = far;
            components.push(near.into_iter().flatten().chain([unit.clone()]).collect());
        }
        components.into_iter().collect()
    }
}

/// A name that is unique in the program.
pub fn program_name(unit: &str, symbol: &Symbol) -> String {
    if symbol.binding == Binding::Local {
        format!("{}.{unit}", symbol.name)
    } else {
        symbol.name.clone()
    }
}
