//! Cuts an image into slices that share only variables, so that each compiles on its own.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::program::{Identity, Node, Program};
use super::ties::Sets;
use super::{Part, Problem, Slice};
use crate::formats::ir::{Binding, Role};

/// The one slice that defines a root or a variable.
struct Home {
    slice: usize,
    is_root: bool,
    /// It is a variable that another slice reaches.
    is_lent: bool,
}

/// The slices of the image that serves `members`; none if there is nothing to register.
pub(super) fn cut<'a>(
    program: &Program<'a, '_>,
    members: &[usize],
    undivided: bool,
) -> Result<Vec<Slice<'a>>, Problem<'a>> {
    if !members.iter().any(|&unit| program.units[unit].record.registers()) {
        return Ok(Vec::new());
    }
    let undivided = undivided || members.iter().any(|&unit| program.reach(unit).indivisible);
    let clusters = if undivided { vec![members.to_vec()] } else { clusters(program, members) };
    let mut slices = fill(program, &clusters)?;
    if slices.iter().any(has_symbols) {
        slices.retain(has_symbols);
    } else {
        // A host object registers an image even if `#if` left its device pass nothing.
        slices.retain(|slice| !slice.parts.is_empty());
        slices.truncate(1);
    }
    Ok(slices)
}

/// One slice with the roots of all `members`.
pub(super) fn whole<'a>(
    program: &Program<'a, '_>,
    members: &[usize],
) -> Result<Slice<'a>, Problem<'a>> {
    Ok(fill(program, &[members.to_vec()])?.remove(0))
}

fn has_symbols(slice: &Slice) -> bool {
    slice.parts.iter().any(|part| !part.symbols.is_empty())
}

/// Code generation must see every function that an indirect call can reach, and a function
/// must have one address, so units that deal in the same type of pointer stay together.
fn clusters(program: &Program, members: &[usize]) -> Vec<Vec<usize>> {
    let mut sets = Sets::new(members.len());
    let mut first_takers = HashMap::new();
    for (index, &unit) in members.iter().enumerate() {
        for signature in program.reach(unit).takes.keys() {
            sets.join(index, *first_takers.entry(signature).or_insert(index));
        }
    }
    for (index, &unit) in members.iter().enumerate() {
        for taker in
            program.reach(unit).calls.iter().filter_map(|signature| first_takers.get(signature))
        {
            sets.join(index, *taker);
        }
    }
    let mut clusters = BTreeMap::<usize, Vec<usize>>::new();
    for (index, &unit) in members.iter().enumerate() {
        clusters.entry(sets.find(index)).or_default().push(unit);
    }
    clusters.into_values().collect()
}

fn fill<'a>(
    program: &Program<'a, '_>,
    clusters: &[Vec<usize>],
) -> Result<Vec<Slice<'a>>, Problem<'a>> {
    let units = || {
        clusters
            .iter()
            .enumerate()
            .flat_map(|(slice, units)| units.iter().map(move |&unit| (slice, unit)))
    };
    let mut homes = HashMap::new();
    let mut seeds = vec![Vec::new(); clusters.len()];
    let roots =
        units().flat_map(|(slice, unit)| program.roots(unit).map(move |node| (slice, node, true)));
    let variables = units().flat_map(|(slice, unit)| {
        program.reach(unit).variable_nodes.iter().map(move |&node| (slice, node, false))
    });
    for (slice, node, is_root) in roots.chain(variables) {
        let home = homes.entry(program.identity(node)).or_insert_with(|| {
            seeds[slice].push(node);
            Home { slice, is_root, is_lent: false }
        });
        home.is_lent |= !is_root && home.slice != slice;
    }
    let slice =
        |(index, seeds): (usize, _)| collect(program, &clusters[index], index, seeds, &homes);
    seeds.into_iter().enumerate().map(slice).collect()
}

/// Follows `seeds` to all that they need, and stops at variables that live in other slices.
fn collect<'a>(
    program: &Program<'a, '_>,
    members: &[usize],
    slice: usize,
    mut pending: Vec<Node>,
    homes: &HashMap<Identity<'a>, Home>,
) -> Result<Slice<'a>, Problem<'a>> {
    let mut seen: HashSet<_> = pending.iter().map(|&node| program.identity(node)).collect();
    let mut symbols = BTreeMap::<usize, Vec<_>>::new();
    while let Some(node) = pending.pop() {
        let role = match homes.get(&program.identity(node)) {
            Some(home) if home.slice != slice && program.is_mutable(node) => Role::Borrowed,
            Some(home) if home.slice == slice && home.is_lent => Role::Lent,
            Some(home) if home.slice == slice && home.is_root => Role::Exported,
            _ => Role::Private,
        };
        let symbol = program.symbol(node);
        // Its users declare a borrowed variable themselves, unless it is static.
        if role != Role::Borrowed || symbol.binding == Binding::Local {
            symbols.entry(node.unit).or_default().push((symbol.name.as_str(), role));
        }
        for mention in program.mentions(node).filter(|_| role != Role::Borrowed) {
            match program.resolve(mention) {
                Some(next) => pending.extend(seen.insert(program.identity(next)).then_some(next)),
                None if program.symbol(mention).binding == Binding::Optional => {}
                None => return Err(program.unresolved(mention)),
            }
        }
    }
    if symbols.is_empty() {
        symbols.extend(members.iter().map(|&unit| (unit, Vec::new())));
    }
    let part = |(unit, mut symbols): (usize, Vec<_>)| {
        symbols.sort_unstable();
        let unit = program.units[unit];
        Some(Part { unit, variant: unit.variant(&program.target)?.0, symbols })
    };
    let serves = members.iter().map(|&unit| program.units[unit]).collect();
    Ok(Slice { serves, parts: symbols.into_iter().filter_map(part).collect() })
}
