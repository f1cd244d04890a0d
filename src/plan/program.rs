//! All visible units for one target, with their symbols resolved as one whole-program link would
//! resolve them.

use std::collections::{HashMap, HashSet};

use super::explain::Problem;
use super::unit::{LinkOrder, UnitId};
use crate::formats::ir::{Binding, Kind, Summary, Symbol, SymbolId};
use crate::formats::target::Target;

/// One symbol of one unit: a definition, or the unit's mention of a symbol that it does not define.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node {
    pub unit: UnitId,
    pub symbol: SymbolId,
}

/// A symbol as the program sees it, whichever unit's copy defines it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct GlobalName<'a> {
    pub name: &'a str,
    pub local_to: Option<UnitId>,
}

pub(super) struct Program<'a, 'p> {
    pub units: &'p LinkOrder<'a>,
    pub target: Target,
    /// `None` for a unit that was not built for this target.
    summaries: Vec<Option<&'a Summary>>,
    winners: HashMap<&'a str, Node>,
    /// The constants that some host code names, and so could write with `hipMemcpyToSymbol`.
    named_by_host: HashSet<&'a str>,
    /// The public constants that a host object registers without naming them.
    unused_by_host: HashSet<&'a str>,
    host_written: HashSet<&'a str>,
    /// The sections whose `__start_…` or `__stop_…` some unit uses.
    walked_sections: HashSet<&'a str>,
}

impl<'a, 'p> Program<'a, 'p> {
    pub fn new(units: &'p LinkOrder<'a>, target: &Target) -> Result<Self, Problem<'a>> {
        let hosts = || units.ids().filter_map(|id| units[id].record.host.as_ref());
        let mut program = Self {
            units,
            target: target.clone(),
            summaries: units.ids().map(|id| units[id].summary(target)).collect(),
            winners: HashMap::new(),
            named_by_host: hosts()
                .flat_map(|it| it.reads.difference(&it.unused).chain(&it.writes).chain(&it.uses))
                .map(String::as_str)
                .collect(),
            unused_by_host: hosts().flat_map(|host| &host.unused).map(String::as_str).collect(),
            host_written: hosts().flat_map(|host| &host.writes).map(String::as_str).collect(),
            walked_sections: HashSet::new(),
        };
        for unit in units.ids() {
            for node in program.nodes(unit) {
                let symbol = program.symbol(node);
                program.walked_sections.extend(symbol.bounded_section());
                if symbol.binding.is_exported() {
                    program.define(node, symbol)?;
                }
            }
        }
        Ok(program)
    }

    /// The first definition wins, unless a later one is strong.
    fn define(&mut self, node: Node, symbol: &'a Symbol) -> Result<(), Problem<'a>> {
        let winner = *self.winners.entry(&symbol.name).or_insert(node);
        let is_linked = |node: Node| self.units[node.unit].record.host.is_some();
        if symbol.kind == Kind::Kernel && is_linked(winner) && is_linked(node) {
            self.check_same_body(winner, node)?;
        }
        if winner == node || symbol.binding != Binding::Strong {
            return Ok(());
        }
        if self.symbol(winner).binding == Binding::Strong {
            let (first, second) = (self.units[winner.unit], self.units[node.unit]);
            return Err(Problem::Duplicate { symbol, first, second });
        }
        self.winners.insert(&symbol.name, node);
        Ok(())
    }

    /// Refuses two definitions of one name, of which only one can be used, if they are known to differ.
    pub fn check_same_body(&self, first: Node, second: Node) -> Result<(), Problem<'a>> {
        let symbol = self.symbol(first);
        let [own, other] = [first, second].map(|node| self.units[node.unit].library);
        // Optimised bodies cannot be compared, but those of two versions may well differ.
        let is_of_two_versions = symbol.kind == Kind::Kernel
            && symbol.binding == Binding::Inline
            && own.package == other.package
            && own.version != other.version;
        if !is_of_two_versions && !symbol.contradicts(self.symbol(second)) {
            return Ok(());
        }
        Err(Problem::TwoBodies {
            symbol,
            first: self.units[first.unit],
            second: self.units[second.unit],
        })
    }

    pub fn summary(&self, unit: UnitId) -> Option<&'a Summary> {
        self.summaries[unit.0]
    }

    fn symbols(&self, unit: UnitId) -> &'a [Symbol] {
        self.summary(unit).map_or(&[], |summary| &summary.symbols)
    }

    pub fn nodes(&self, unit: UnitId) -> impl Iterator<Item = Node> + use<> {
        (0..self.symbols(unit).len()).map(move |symbol| Node { unit, symbol: SymbolId(symbol) })
    }

    pub fn symbol(&self, node: Node) -> &'a Symbol {
        &self.symbols(node.unit)[node.symbol.0]
    }

    pub fn global_name(&self, node: Node) -> GlobalName<'a> {
        let Symbol { name, binding, .. } = self.symbol(node);
        GlobalName { name, local_to: (*binding == Binding::Local).then_some(node.unit) }
    }

    /// Whether a second copy would change what the program does: device code can write it, or the
    /// host can address it. `const` does not keep `hipMemcpyToSymbol` from writing.
    pub fn has_one_copy(&self, node: Node) -> bool {
        let symbol = self.symbol(node);
        symbol.kind == Kind::Variable
            || symbol.kind == Kind::Constant
                && symbol.binding != Binding::Local
                && self.named_by_host.contains(&*symbol.name)
    }

    pub fn is_copied_though_registered(&self, node: Node) -> bool {
        let symbol = self.symbol(node);
        symbol.binding == Binding::Strong
            && self.unused_by_host.contains(&*symbol.name)
            && !self.has_one_copy(node)
    }

    pub fn is_host_written(&self, name: &str) -> bool {
        self.host_written.contains(name)
    }

    pub fn is_walked(&self, section: &str) -> bool {
        self.walked_sections.contains(section)
    }

    /// The definition that the linker would choose for a name.
    pub fn winner(&self, name: &str) -> Option<Node> {
        self.winners.get(name).copied()
    }

    /// The definition that a mention means. If the unit's own copy equals the one that the linker
    /// would choose, the own copy is taken, so that the unit does not come to depend on others.
    pub fn resolve(&self, mention: Node) -> Option<Node> {
        let symbol = self.symbol(mention);
        if matches!(symbol.binding, Binding::Local | Binding::Strong) {
            return Some(mention);
        }
        let winner = self.winner(&symbol.name)?;
        let other = self.symbol(winner);
        Some(if (symbol.binding, symbol.body) == (other.binding, other.body) {
            mention
        } else {
            winner
        })
    }

    pub fn mentions(&self, node: Node) -> impl Iterator<Item = Node> + use<'a> {
        self.symbol(node).uses.iter().map(move |&symbol| Node { unit: node.unit, symbol })
    }

    /// The definitions that must be in the unit's image even if no code uses them.
    pub fn roots(&self, unit: UnitId) -> impl Iterator<Item = Node> {
        let host = self.units[unit].record.host.as_ref();
        let is_root = move |node: &Node| {
            let symbol = self.symbol(*node);
            // A fat binary has no host object, and its user may look up any constant by name.
            let is_wanted = || {
                host.is_none_or(|it| {
                    it.reads.contains(&symbol.name) || it.writes.contains(&symbol.name)
                })
            };
            // HIP's headers give every unit inline constants that no host code uses. They need no
            // place in an image.
            let is_dispensable = symbol.needs_host()
                && symbol.section.is_none()
                && symbol.binding != Binding::Strong;
            symbol.entry && (!is_dispensable || is_wanted())
        };
        self.nodes(unit).filter(is_root).filter_map(|node| self.resolve(node))
    }

    /// Refuses a mention that resolves to nothing only because its definition lacks this target.
    pub fn check_target_of(&self, mention: Node) -> Result<(), Problem<'a>> {
        let (name, wanted_by) = (&self.symbol(mention).name, self.units[mention.unit].library);
        let others = self.units.ids().filter(|&id| self.summary(id).is_none());
        let definer = others.map(|id| self.units[id]).find(|unit| {
            let mut symbols = unit.summaries.iter().flat_map(|summary| &summary.symbols);
            symbols.any(|symbol| symbol.binding.is_exported() && symbol.name == *name)
        });
        match definer {
            Some(unit) => {
                Err(Problem::MissingTarget { unit, wanted_by, target: self.target.clone() })
            }
            None => Ok(()),
        }
    }
}
