//! Cuts an image into slices that share only data, so that each compiles on its own.

use std::collections::{BTreeMap, HashMap};

use super::explain::Problem;
use super::image::{Part, Slice};
use super::packing::{self, Root};
use super::program::{GlobalName, Node, Program};
use super::unit::UnitId;
use crate::formats::ir::{Binding, Kind, Role};

#[derive(Clone, Copy, PartialEq)]
struct SliceId(usize);

/// The one slice that defines a root or a piece of shared data.
struct Home {
    slice: SliceId,
    is_root: bool,
    /// Another slice uses the symbol, so it must stay visible.
    is_lent: bool,
}

type Homes<'a> = HashMap<GlobalName<'a>, Home>;

/// The slices of the image that serves `members`. With `undivided`, there is just one.
pub(super) fn cut<'a>(
    program: &Program<'a, '_>,
    members: &[UnitId],
    undivided: bool,
) -> Result<Vec<Slice<'a>>, Problem<'a>> {
    let roots = packing::roots(program, members);
    if roots.is_empty() {
        return Ok(Vec::from_iter(empty(program, members)));
    }
    let clusters = if undivided { vec![roots] } else { packing::clusters(program, &roots) };
    let slices = || (0..).map(SliceId).zip(&clusters);
    let mut homes = Homes::new();
    for (slice, root) in slices().flat_map(|(slice, roots)| roots.iter().map(move |it| (slice, it)))
    {
        homes.insert(program.global_name(root.node), Home { slice, is_root: true, is_lent: false });
    }
    let mut contents = Vec::new();
    for (slice, roots) in slices() {
        contents.push(collect(program, slice, roots, &mut homes)?);
    }

    let mut slices_by_unit = HashMap::<UnitId, usize>::new();
    clusters
        .iter()
        .flat_map(|roots| owners(roots))
        .for_each(|it| *slices_by_unit.entry(it).or_default() += 1);
    let describe = |((slice, roots), nodes): ((SliceId, &Vec<Root>), Vec<Node>)| {
        let (owners, symbols) = (owners(roots), || roots.iter().map(|it| program.symbol(it.node)));
        let first = symbols().min_by_key(|symbol| (symbol.kind != Kind::Kernel, &symbol.name));
        Slice {
            share: first.map(|it| &*it.name).filter(|_| slices_by_unit[&owners[0]] > 1),
            serves: program.units.units(&owners),
            weight: symbols().map(|symbol| u64::from(symbol.weight)).sum(),
            parts: parts(program, slice, nodes, &homes),
            uncut: None,
        }
    };
    Ok(slices().zip(contents).map(describe).collect())
}

/// A host object registers an image even if an `#if` left its device pass with nothing.
fn empty<'a>(program: &Program<'a, '_>, members: &[UnitId]) -> Option<Slice<'a>> {
    let serves = program.units.units(members);
    let part = serves.iter().find_map(|&unit| {
        Some(Part { unit, variant: unit.variant(&program.target)?, symbols: Vec::new() })
    });
    Some(Slice { parts: vec![part?], serves, share: None, weight: 0, uncut: None })
}

fn owners(roots: &[Root]) -> Vec<UnitId> {
    let mut owners: Vec<_> = roots.iter().map(|root| root.owner).collect();
    owners.dedup();
    owners
}

/// Whether one slice defines this symbol for all the others. Anything else is copied into each
/// slice that uses it.
fn is_shared(program: &Program, node: Node) -> bool {
    let symbol = program.symbol(node);
    let is_worth_it = symbol.entry || symbol.is_bulky || symbol.address_matters;
    program.has_one_copy(node) || symbol.kind == Kind::Constant && is_worth_it
}

/// Follows `roots` to all that they need. The first slice to reach shared data becomes its home,
/// and the others go no further there.
fn collect<'a>(
    program: &Program<'a, '_>,
    slice: SliceId,
    roots: &[Root],
    homes: &mut Homes<'a>,
) -> Result<Vec<Node>, Problem<'a>> {
    let mut pending: Vec<_> = roots.iter().rev().map(|root| root.node).collect();
    let (mut seen, mut nodes) = (HashMap::new(), Vec::new());
    while let Some(node) = pending.pop() {
        let name = program.global_name(node);
        if let Some(&first) = seen.get(&name) {
            program.check_same_body(first, node)?;
            continue;
        }
        seen.insert(name, node);
        nodes.push(node);
        if is_shared(program, node) {
            let home = homes.entry(name).or_insert(Home { slice, is_root: false, is_lent: false });
            if home.slice != slice {
                home.is_lent = true;
                continue;
            }
        }
        for mention in program.mentions(node) {
            match program.resolve(mention) {
                Some(definition) => pending.push(definition),
                None if program.symbol(mention).binding == Binding::Undefined => {
                    program.check_target_of(mention)?
                }
                None => {}
            }
        }
    }
    Ok(nodes)
}

fn parts<'a>(
    program: &Program<'a, '_>,
    slice: SliceId,
    nodes: Vec<Node>,
    homes: &Homes<'a>,
) -> Vec<Part<'a>> {
    let mut by_unit = BTreeMap::<UnitId, Vec<_>>::new();
    for node in nodes {
        let symbol = program.symbol(node);
        let role = match homes.get(&program.global_name(node)) {
            Some(home) if home.slice != slice && is_shared(program, node) => Role::Borrowed,
            Some(home) if home.slice == slice && home.is_lent => Role::Lent,
            Some(home) if home.slice == slice && home.is_root => Role::Exported,
            _ => Role::Private,
        };
        let is_local = symbol.binding == Binding::Local;
        // The users of a variable declare it themselves, and copy the local code that they need.
        let is_implied = match role {
            Role::Borrowed => symbol.kind == Kind::Variable && !is_local,
            Role::Private => symbol.kind != Kind::Variable && is_local,
            Role::Lent | Role::Exported => false,
        };
        if !is_implied {
            by_unit.entry(node.unit).or_default().push((symbol.name.as_str(), role));
        }
    }
    let part = |(id, mut symbols): (UnitId, Vec<_>)| {
        symbols.sort_unstable();
        let unit = program.units[id];
        Some(Part { unit, variant: unit.variant(&program.target)?, symbols })
    };
    by_unit.into_iter().filter_map(part).collect()
}
