//! Keeps programs apart. A module or a `device_only` library is a program of its own, so its names
//! must not clash with those of others, and yet they may call each other's device functions. So, as
//! with the members of a static library, another program's unit joins a link only if it is needed.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use crate::formats::ir::{Binding, Kind, Symbol};
use crate::formats::target::Target;
use crate::plan::Unit;

/// Drops the units that are foreign to the program and that nothing in it needs.
pub(crate) fn select<'a>(
    mut units: Vec<Unit<'a>>,
    is_foreign: impl Fn(&Unit) -> bool,
) -> Vec<Unit<'a>> {
    let mut joins: Vec<_> = units.iter().map(|unit| !is_foreign(unit)).collect();
    if !joins.contains(&false) {
        return units;
    }
    let variants = units.iter().flat_map(|unit| &unit.record.variants);
    let targets: BTreeSet<_> = variants.map(|variant| &variant.target).collect();
    while targets.iter().any(|target| add_needed(&units, &mut joins, target)) {}
    let mut joins = joins.into_iter();
    units.retain(|_| joins.next() == Some(true));

    // This program never launches a foreign unit's kernels, so its own kernels may have the same
    // names.
    for unit in units.iter_mut().filter(|unit| is_foreign(unit)) {
        for symbol in unit.summaries.iter_mut().flat_map(|it| &mut Arc::make_mut(it).symbols) {
            if symbol.kind == Kind::Kernel && symbol.binding == Binding::Strong {
                symbol.binding = Binding::Weak;
            }
        }
    }
    units
}

/// Marks in `joins` each unit that defines a symbol which the marked units lack, or have only a
/// weak definition of. Tells whether it marked any. A name that two units define, or a unit that
/// lacks the target, is left for the planner to report.
fn add_needed(units: &[Unit], joins: &mut [bool], target: &Target) -> bool {
    let joined = units.iter().zip(&*joins).filter(|(_, joins)| **joins);
    let summaries = joined.filter_map(|(unit, _)| unit.summary(target));
    let present: Vec<_> = summaries.flat_map(|summary| &summary.symbols).collect();
    let names = |bindings: &[Binding]| -> HashSet<&str> {
        let chosen = present.iter().filter(|it| bindings.contains(&it.binding));
        chosen.map(|it| it.name.as_str()).collect()
    };
    let (settled, defaults) = (names(&[Binding::Strong, Binding::Inline]), names(&[Binding::Weak]));
    let mentioned = names(&[Binding::Undefined, Binding::Optional, Binding::InAssembly]);
    let is_needed = |symbol: &Symbol| match symbol.name.as_str() {
        name if !symbol.binding.is_exported() || settled.contains(name) => false,
        name if defaults.contains(name) => {
            symbol.binding == Binding::Strong && symbol.kind != Kind::Kernel
        }
        name => mentioned.contains(name),
    };
    let mut added = false;
    for (unit, joins) in units.iter().zip(joins).filter(|(_, joins)| !**joins) {
        *joins = unit.summaries.iter().flat_map(|summary| &summary.symbols).any(is_needed);
        added |= *joins;
    }
    added
}
