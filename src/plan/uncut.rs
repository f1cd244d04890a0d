//! Links whole units, as clang does. This needs no understanding of their IR, so it is the way out
//! whenever cutting is not safe.

use std::collections::BTreeSet;

use super::explain::{Problem, Undefined};
use super::image::{Part, Slice, Uncut};
use super::program::Program;
use super::unit::{Unit, UnitId};
use crate::formats::ir::Binding;

/// `members`, and every unit that defines something which one of these mentions, in link order.
/// A whole unit brings all its mentions with it, also those of code that no member reaches.
pub(super) fn needed_units(program: &Program, members: &[UnitId]) -> BTreeSet<UnitId> {
    let (mut needed, mut pending) = (BTreeSet::new(), members.to_vec());
    let mut may_be_hidden = false;
    while let Some(unit) = pending.pop() {
        if program.summary(unit).is_none() || !needed.insert(unit) {
            continue;
        }
        for node in program.nodes(unit) {
            let definition = program.resolve(node);
            pending.extend(definition.map(|it| it.unit).filter(|&other| other != unit));
            // An outline lacks the `__shared__` variables that its unit defines.
            if definition.is_none()
                && program.symbol(node).binding == Binding::Optional
                && !may_be_hidden
            {
                may_be_hidden = true;
                let is_outline = |id: &UnitId| {
                    program.summary(*id).is_some_and(|it| it.not_understood.is_some())
                };
                pending.extend(program.units.ids().filter(is_outline));
            }
        }
    }
    needed
}

/// The one slice of an image that serves `members`.
pub(super) fn slice<'a>(
    program: &Program<'a, '_>,
    members: &[UnitId],
    cause: Option<(&'a Unit<'a>, String)>,
) -> Result<Slice<'a>, Problem<'a>> {
    let (mut parts, mut undefined, mut weight) = (Vec::new(), Vec::new(), 0);
    for id in needed_units(program, members) {
        let unit = program.units[id];
        for node in program.nodes(id) {
            let symbol = program.symbol(node);
            weight += u64::from(symbol.weight);
            if symbol.binding == Binding::Undefined && program.resolve(node).is_none() {
                program.check_target_of(node)?;
                undefined.push(Undefined { symbol, user: unit });
            }
        }
        let variant = unit.variant(&program.target);
        parts.extend(variant.map(|variant| Part { unit, variant, symbols: Vec::new() }));
    }
    let searched =
        program.units.ids().filter(|_| !undefined.is_empty()).map(|id| program.units[id]).collect();
    let (serves, uncut) =
        (program.units.units(members), Some(Uncut { cause, undefined, searched }));
    Ok(Slice { serves, share: None, parts, weight, uncut })
}
