//! When the design lets a link fail, worked out from the generator's knowledge alone.

use std::collections::BTreeSet;

use crate::graph::{CrateId, Graph, Mode, Symbol, SymbolId, UnitId};

/// Whether some device code needs a `compile` that sees more than any crate's does.
pub fn expects_refusal(graph: &Graph) -> bool {
    let reach: Vec<_> = graph.units.iter().map(|unit| reach(graph, &unit.roots)).collect();
    let is_unlinked = |unit| graph.linkers().all(|linker| !sees_unit(graph, linker, unit));
    (0..graph.units.len()).any(|unit| {
        let mut members = tied_to(graph, &reach, unit);
        // An override need not share the image, but whoever links the image must know of it.
        let symbols = members.iter().flat_map(|&member| &reach[member]);
        let overrides: Vec<_> = symbols.filter_map(|&id| graph.symbols[id].overridden_in).collect();
        members.extend(overrides);
        is_unlinked(unit) || is_contested(graph, &members)
    })
}

/// Whether units that no `compile` sees together both deal in function pointers, which the host
/// could pass through their variables. The optimiser may yet remove the pointers. Under nvcc we see
/// only machine code, so any kernel's parameter could pass one too.
pub fn host_may_carry_pointers(graph: &Graph, through_parameters: bool) -> bool {
    let is_exposed = |&unit: &UnitId| {
        let reached = reach(graph, &graph.units[unit].roots);
        let symbols = || reached.iter().map(|&id| &graph.symbols[id]);
        (through_parameters || symbols().any(|it| it.is_state))
            && symbols().any(|it| it.address_taken.is_some() || it.calls_indirectly.is_some())
    };
    let exposed = Vec::from_iter((0..graph.units.len()).filter(is_exposed));
    !graph.linkers().any(|linker| exposed.iter().all(|&unit| sees_unit(graph, linker, unit)))
}

fn sees_unit(graph: &Graph, viewer: CrateId, unit: UnitId) -> bool {
    graph.sees(viewer, graph.units[unit].owner)
}

fn reach(graph: &Graph, roots: &[SymbolId]) -> BTreeSet<SymbolId> {
    let (mut reached, mut pending) = (BTreeSet::new(), roots.to_vec());
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(&graph.symbols[id].refers_to);
        }
    }
    reached
}

/// The units that must share an image with `start`.
fn tied_to(graph: &Graph, reach: &[BTreeSet<SymbolId>], start: UnitId) -> BTreeSet<UnitId> {
    let mut members = BTreeSet::from([start]);
    let is_tied = |a, b| needs(graph, reach, a, b) || needs(graph, reach, b, a);
    while let Some(next) = (0..graph.units.len())
        .find(|unit| !members.contains(unit) && members.iter().any(|&it| is_tied(it, *unit)))
    {
        members.insert(next);
    }
    members
}

fn needs(graph: &Graph, reach: &[BTreeSet<SymbolId>], unit: UnitId, other: UnitId) -> bool {
    let shares_state = reach[unit].iter().any(|id| {
        let Symbol { is_state, defined_in, .. } = &graph.symbols[*id];
        *is_state && (defined_in.contains(&other) || reach[other].contains(id))
    });
    let symbols = |unit: UnitId| reach[unit].iter().map(|&id| &graph.symbols[id]);
    let may_call = symbols(unit)
        .filter_map(|symbol| symbol.calls_indirectly)
        .any(|signature| symbols(other).any(|symbol| symbol.address_taken == Some(signature)));
    let sees_both =
        |&linker: &CrateId| [unit, other].iter().all(|&it| sees_unit(graph, linker, it));
    let merges = |linker: CrateId| may_call || graph.crates[linker].mode == Mode::WholeProgram;
    shares_state || graph.linkers().filter(sees_both).any(merges)
}

/// Whether crates link these units in different company, with nobody above them all.
fn is_contested(graph: &Graph, members: &BTreeSet<UnitId>) -> bool {
    let view = |linker: CrateId| -> Vec<UnitId> {
        members.iter().copied().filter(|&unit| sees_unit(graph, linker, unit)).collect()
    };
    let is_below = |lower: CrateId, upper: CrateId| lower != upper && graph.sees(upper, lower);
    // A crate makes a new image when it sees more of the units than any crate below it did.
    let makes_image = |&linker: &CrateId| {
        let is_inherited = |lower| is_below(lower, linker) && view(lower) == view(linker);
        let is_whole = graph.crates[linker].mode == Mode::WholeProgram;
        !view(linker).is_empty() && (is_whole || !graph.linkers().any(is_inherited))
    };
    let makers: Vec<_> = graph.linkers().filter(makes_image).collect();
    let is_joined = graph.linkers().any(|top| makers.iter().all(|&maker| graph.sees(top, maker)));
    // Equal images fold into one.
    let live = makers.iter().filter(|&&maker| !makers.iter().any(|&it| is_below(maker, it)));
    !is_joined && live.map(|&maker| view(maker)).collect::<BTreeSet<_>>().len() > 1
}
