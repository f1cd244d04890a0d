//! All visible units for one target, resolved as one whole-program link would resolve them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Claim, Claims, Problem, Unit};
use crate::formats::digest::Digest;
use crate::formats::ir::{Binding, Kind, Symbol};
use crate::formats::target::Target;

/// A definition: a unit's number in link order, and a symbol's in its summary.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node {
    pub unit: usize,
    pub symbol: usize,
}

/// A symbol as the program sees it, whichever unit's copy defines it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Identity<'a> {
    pub name: &'a str,
    pub local_to: Option<usize>,
}

/// What the roots of one unit reach.
#[derive(Default)]
pub(super) struct Reach<'a> {
    pub variables: BTreeSet<Identity<'a>>,
    /// The definition of each of `variables`.
    pub variable_nodes: Vec<Node>,
    /// For each signature, a symbol that takes the address of such a function.
    pub takes: BTreeMap<&'a str, &'a str>,
    pub calls: BTreeSet<&'a str>,
    pub choices: BTreeMap<&'a str, Digest>,
    pub indivisible: bool,
}

pub(super) struct Program<'a, 'p> {
    pub units: &'p [&'a Unit<'a>],
    pub target: Target,
    /// Empty for a unit that was not built for this target.
    symbols: Vec<&'a [Symbol]>,
    winners: HashMap<&'a str, Node>,
    /// Constants, to device code, that some host object can write.
    host_written: HashSet<&'a str>,
    reaches: Vec<OnceCell<Reach<'a>>>,
}

impl<'a, 'p> Program<'a, 'p> {
    pub fn new(units: &'p [&'a Unit<'a>], target: &Target) -> Result<Self, Problem<'a>> {
        let symbols = |unit: &&'a Unit<'a>| {
            unit.variant(target).map_or(&[][..], |(_, summary)| &summary.symbols)
        };
        let hosts = units.iter().filter_map(|unit| unit.record.host.as_ref());
        let mut program = Self {
            units,
            target: target.clone(),
            symbols: units.iter().map(symbols).collect(),
            winners: HashMap::new(),
            host_written: hosts.flat_map(|host| &host.writes).map(String::as_str).collect(),
            reaches: units.iter().map(|_| OnceCell::new()).collect(),
        };
        for unit in 0..units.len() {
            for (index, symbol) in program.symbols[unit].iter().enumerate() {
                if symbol.binding.is_exported() {
                    program.define(Node { unit, symbol: index }, symbol)?;
                }
            }
        }
        Ok(program)
    }

    fn define(&mut self, node: Node, symbol: &'a Symbol) -> Result<(), Problem<'a>> {
        let winner = self.winners.entry(&symbol.name).or_insert(node);
        if *winner != node && symbol.binding == Binding::Strong {
            if self.symbols[winner.unit][winner.symbol].binding == Binding::Strong {
                return Err(Problem::Duplicate {
                    symbol,
                    first: self.units[winner.unit],
                    second: self.units[node.unit],
                });
            }
            *winner = node;
        }
        Ok(())
    }

    pub fn symbol(&self, node: Node) -> &'a Symbol {
        &self.symbols[node.unit][node.symbol]
    }

    pub fn identity(&self, node: Node) -> Identity<'a> {
        let symbol = self.symbol(node);
        Identity {
            name: &symbol.name,
            local_to: (symbol.binding == Binding::Local).then_some(node.unit),
        }
    }

    pub fn is_mutable(&self, node: Node) -> bool {
        let symbol = self.symbol(node);
        symbol.kind == Kind::Variable
            || symbol.entry && self.host_written.contains(symbol.name.as_str())
    }

    /// The definition that a mention means. A unit's own copy wins if it is as good as any,
    /// so that it does not come to depend on others.
    pub fn resolve(&self, mention: Node) -> Option<Node> {
        let symbol = self.symbol(mention);
        if matches!(symbol.binding, Binding::Local | Binding::Strong) {
            return Some(mention);
        }
        let winner = *self.winners.get(symbol.name.as_str())?;
        let equal = symbol.binding == self.symbol(winner).binding
            && self.body(mention) == self.body(winner);
        Some(if equal { mention } else { winner })
    }

    /// Equal for weak definitions that do the same, which none does that uses its unit's statics.
    fn body(&self, node: Node) -> Option<Digest> {
        let (symbol, id) = (self.symbol(node), &self.units[node.unit].record.id);
        let body = symbol.body?;
        let is_local = |&used: &usize| self.symbols[node.unit][used].binding == Binding::Local;
        let own_state = body != Digest::default() && symbol.uses.iter().any(is_local);
        Some(if own_state { Digest::of_all([body.as_ref(), id.as_bytes()]) } else { body })
    }

    pub fn mentions(&self, node: Node) -> impl Iterator<Item = Node> + use<'a> {
        self.symbol(node).uses.iter().map(move |&symbol| Node { unit: node.unit, symbol })
    }

    /// The definitions of a unit's kernels and of the variables that its host object registers.
    pub fn roots(&self, unit: usize) -> impl Iterator<Item = Node> {
        let host = self.units[unit].record.host.as_ref();
        let is_root = move |symbol: &Symbol| {
            let registered = |host: &crate::cargo::manifest::Host| {
                host.reads.contains(&symbol.name) || host.writes.contains(&symbol.name)
            };
            symbol.entry && (!symbol.needs_host() || host.is_none_or(registered))
        };
        let roots =
            self.symbols[unit].iter().enumerate().filter(move |(_, symbol)| is_root(symbol));
        roots.filter_map(move |(symbol, _)| self.resolve(Node { unit, symbol }))
    }

    pub fn reach(&self, unit: usize) -> &Reach<'a> {
        self.reaches[unit].get_or_init(|| {
            let mut reach = Reach::default();
            let mut seen: BTreeSet<_> = self.roots(unit).collect();
            let mut pending: Vec<_> = seen.iter().copied().collect();
            while let Some(node) = pending.pop() {
                self.note(node, &mut reach);
                for mention in self.mentions(node) {
                    match self.resolve(mention) {
                        Some(next) => pending.extend(seen.insert(next).then_some(next)),
                        None if self.symbol(mention).kind == Kind::Constant => {}
                        None => {
                            _ = reach
                                .choices
                                .insert(&self.symbol(mention).name, Digest::of("absent"))
                        }
                    }
                }
            }
            reach
        })
    }

    fn note(&self, node: Node, reach: &mut Reach<'a>) {
        let symbol = self.symbol(node);
        if self.is_mutable(node) {
            if reach.variables.insert(self.identity(node)) {
                reach.variable_nodes.push(node);
            }
        } else if let Some(body) = self.body(node) {
            reach.choices.insert(&symbol.name, body);
        } else if symbol.needs_host() && symbol.binding == Binding::Inline {
            // A crate that we cannot see may write its instance of the same `__constant__` template.
            reach.choices.insert(&symbol.name, Digest::of("read-only"));
        }
        for signature in symbol.takes.iter().flatten() {
            reach.takes.entry(signature).or_insert(&symbol.name);
        }
        reach.calls.extend(symbol.calls.iter().flatten().map(String::as_str));
        reach.indivisible |= self.units[node.unit]
            .variant(&self.target)
            .is_some_and(|(_, summary)| summary.indivisible);
    }

    /// What an image that serves `members` assumes.
    pub fn claims(&self, members: &[usize]) -> Claims {
        let mut claims = Claims::new();
        for reach in members.iter().map(|&member| self.reach(member)) {
            claims.extend(
                reach
                    .choices
                    .iter()
                    .map(|(name, choice)| (name.to_string(), Claim::Choice(*choice))),
            );
            for variable in &reach.variables {
                let owner =
                    variable.local_to.map(|unit| format!(".{}", self.units[unit].record.id));
                claims
                    .insert(format!("{}{}", variable.name, owner.unwrap_or_default()), Claim::Sole);
            }
        }
        claims
    }

    /// Explains a mention that resolves to nothing.
    pub fn unresolved(&self, mention: Node) -> Problem<'a> {
        let (symbol, user) = (self.symbol(mention), self.units[mention.unit]);
        let defines = |unit: &&&Unit| {
            let mut symbols = unit.summaries.iter().flat_map(|summary| &summary.symbols);
            unit.variant(&self.target).is_none()
                && symbols.any(|s| s.binding.is_exported() && s.name == symbol.name)
        };
        match self.units.iter().find(defines) {
            Some(unit) => Problem::MissingTarget {
                unit,
                wanted_by: user.library,
                target: self.target.clone(),
            },
            None => Problem::Undefined { symbol, user, visible: self.units.to_vec() },
        }
    }
}

/// The names of a unit's strong definitions, but for variables: their image claims those.
pub(super) fn strong_code<'a>(
    unit: &'a Unit,
    target: &Target,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let symbols = unit.variant(target).into_iter().flat_map(|(_, summary)| &summary.symbols);
    let written = |symbol: &Symbol| {
        unit.record.host.as_ref().is_some_and(|host| host.writes.contains(&symbol.name))
    };
    symbols
        .filter(move |symbol| {
            symbol.binding == Binding::Strong && symbol.kind != Kind::Variable && !written(symbol)
        })
        .map(|symbol| symbol.name.as_str())
}
