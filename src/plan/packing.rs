//! Decides which of an image's roots are compiled together.
//!
//! Smaller slices make an edit cheaper, but each costs two runs of tools and its own copy of every
//! function that it calls.

use std::collections::{BTreeMap, HashMap};

use super::program::{GlobalName, Node, Program};
use super::sets::Sets;
use super::unit::UnitId;
use crate::formats::digest::Digest;
use crate::formats::ir::{Kind, Symbol};

/// A kernel of this weight takes about twice as long to compile as the tools take to start.
const OWN_SLICE: u64 = 48 << 10;

/// A table of this weight takes longer to compile than the tools take to start.
const OWN_SLICE_FOR_TABLE: u32 = 1 << 20;

/// Each slice has a copy of the functions that its kernels share, so this bounds that work.
const MOST_SLICES_OF_A_UNIT: usize = 64;

/// A unit below this weight has less machine code than the padding that ends a slice, up to 1 KiB.
const TRIVIAL: u64 = 2 << 10;
/// The least average number of trivial units in a slice, where an image has so many.
const TRIVIAL_UNITS_IN_A_SLICE: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Root {
    /// The unit whose host object registers this root. The definition may be another unit's, if
    /// several define the name.
    pub owner: UnitId,
    pub node: Node,
}

/// Tells apart the slices of one unit. It must not change when another kernel is edited.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pack<'a> {
    Kernel(&'a str),
    Bucket(u64),
}

pub(super) fn roots(program: &Program, members: &[UnitId]) -> Vec<Root> {
    let of_unit = |&owner: &UnitId| program.roots(owner).map(move |node| Root { owner, node });
    members.iter().flat_map(of_unit).collect()
}

/// `roots`, which are sorted by owner, in the groups that become slices.
pub(super) fn clusters(program: &Program, roots: &[Root]) -> Vec<Vec<Root>> {
    let graph = Graph::new(program, roots);
    let mut sets = Sets::new(graph.nodes.len());
    // The code generator works out a kernel's registers and stack from all that it can call, so a
    // function must be compiled with its callers. For a call through a pointer, that is with every
    // function whose address is taken.
    let (symbol, all) = (|at: usize| program.symbol(graph.nodes[at]), 0..graph.nodes.len());
    let pointers: Vec<_> =
        all.clone().filter(|&at| symbol(at).takes_address || symbol(at).calls_indirectly).collect();
    pointers.windows(2).for_each(|pair| _ = sets.join(pair[0], pair[1]));
    // Since a function is compiled with its callers, a bulky one can exist once only if all its
    // callers are in one slice.
    let bulky = all.filter(|&at| symbol(at).is_bulky && symbol(at).kind == Kind::Function);
    graph.join_with_users(pointers.iter().copied().chain(bulky).collect(), &mut sets);

    for of_unit in roots.chunk_by(|a, b| a.owner == b.owner) {
        let mut first_members = HashMap::new();
        for (root, pack) in of_unit.iter().zip(packs(program, of_unit)) {
            let position = graph.position(program, root.node);
            sets.join(*first_members.entry(pack).or_insert(position), position);
        }
    }
    join_trivial_units(program, roots, &graph, &mut sets);

    // A large table is a slice of its own, so that editing a kernel that reads it does not cost it.
    let is_table = |&node: &Node| {
        let Symbol { kind, weight, uses, .. } = program.symbol(node);
        let is_large = *kind != Kind::Kernel && *weight >= OWN_SLICE_FOR_TABLE;
        is_large && uses.is_empty() && is_unoptimised(program, node.unit)
    };
    let mut clusters = BTreeMap::<usize, Vec<Root>>::new();
    for &root in roots.iter().filter(|root| !is_table(&root.node)) {
        clusters.entry(sets.find(graph.position(program, root.node))).or_default().push(root);
    }
    let tables = graph.nodes.into_iter().filter(is_table);
    clusters.into_values().chain(tables.map(|node| vec![Root { owner: node.unit, node }])).collect()
}

/// Puts many trivial units into a few slices, by a hash of their names, to save padding.
/// Incremental builds do not, since an edit would then cost several units.
fn join_trivial_units<'a>(
    program: &Program<'a, '_>,
    roots: &[Root],
    graph: &Graph<'a>,
    sets: &mut Sets,
) {
    let is_trivial = |of_unit: &&[Root]| {
        let weights = of_unit.iter().map(|root| u64::from(program.symbol(root.node).weight));
        // A unit's weight does not count the functions that it calls in other units, so those are
        // looked at too.
        let mut used = of_unit.iter().flat_map(|root| program.mentions(root.node));
        !is_unoptimised(program, of_unit[0].owner)
            && weights.sum::<u64>() < TRIVIAL
            && used.all(|node| program.symbol(node).kind != Kind::Function)
    };
    let trivial: Vec<_> = roots.chunk_by(|a, b| a.owner == b.owner).filter(is_trivial).collect();
    // The number of slices is a power of two, so that adding a unit seldom moves the others to
    // other slices.
    let Some(exponent) = (trivial.len() / TRIVIAL_UNITS_IN_A_SLICE).checked_ilog2() else { return };
    let mut first_members = vec![None; 1 << exponent];
    for root in trivial.iter().map(|of_unit| of_unit[0]) {
        let hash = Digest::of(&program.units[root.owner].record.source).short();
        let (bucket, position) = (hash % (1 << exponent), graph.position(program, root.node));
        sets.join(*first_members[bucket as usize].get_or_insert(position), position);
    }
}

/// Whether the unit has left optimisation to its slices.
fn is_unoptimised(program: &Program, unit: UnitId) -> bool {
    program.units[unit].variant(&program.target).is_some_and(|variant| variant.unoptimised)
}

/// The pack of each root of one unit. Only an unoptimised unit is split.
fn packs<'a>(program: &Program<'a, '_>, roots: &[Root]) -> Vec<Pack<'a>> {
    if !is_unoptimised(program, roots[0].owner) {
        return vec![Pack::Bucket(0); roots.len()];
    }
    let symbols = || roots.iter().map(|root| program.symbol(root.node));
    let kernels = || symbols().filter(|symbol| symbol.kind == Kind::Kernel);
    let weights = || kernels().map(|symbol| u64::from(symbol.weight));
    let large_ones = weights().filter(|&weight| weight >= OWN_SLICE).count();
    let stands_alone = |weight| weight >= OWN_SLICE && large_ones <= MOST_SLICES_OF_A_UNIT;
    let rest: u64 = weights().filter(|&weight| !stands_alone(weight)).sum();
    // The number of slices is a power of two, so that adding a kernel seldom moves the others to
    // other slices.
    let buckets = (rest / OWN_SLICE).next_power_of_two().min(MOST_SLICES_OF_A_UNIT as u64);
    let pack = |symbol: &'a Symbol| match symbol.kind {
        Kind::Kernel if stands_alone(u64::from(symbol.weight)) => Pack::Kernel(&symbol.name),
        Kind::Kernel => Pack::Bucket(Digest::of(&symbol.name).short() % buckets),
        _ => Pack::Bucket(0),
    };
    symbols().map(pack).collect()
}

/// All that some roots reach. The roots come first.
struct Graph<'a> {
    nodes: Vec<Node>,
    positions: HashMap<GlobalName<'a>, usize>,
    users: Vec<Vec<usize>>,
}

impl<'a> Graph<'a> {
    fn new(program: &Program<'a, '_>, roots: &[Root]) -> Self {
        let mut graph = Self { nodes: Vec::new(), positions: HashMap::new(), users: Vec::new() };
        roots.iter().for_each(|root| _ = graph.add(program, root.node));
        let mut user = 0;
        while let Some(&node) = graph.nodes.get(user) {
            for used in program.mentions(node).filter_map(|mention| program.resolve(mention)) {
                let used = graph.add(program, used);
                graph.users[used].push(user);
            }
            user += 1;
        }
        graph
    }

    fn add(&mut self, program: &Program<'a, '_>, node: Node) -> usize {
        *self.positions.entry(program.global_name(node)).or_insert_with(|| {
            self.nodes.push(node);
            self.users.push(Vec::new());
            self.nodes.len() - 1
        })
    }

    fn position(&self, program: &Program<'a, '_>, node: Node) -> usize {
        self.positions[&program.global_name(node)]
    }

    /// Puts each of `pending` in one set with all that leads to it.
    fn join_with_users(&self, mut pending: Vec<usize>, sets: &mut Sets) {
        let mut visited = vec![false; self.nodes.len()];
        while let Some(used) = pending.pop() {
            if !std::mem::replace(&mut visited[used], true) {
                self.users[used].iter().for_each(|&user| _ = sets.join(user, used));
                pending.extend(&self.users[used]);
            }
        }
    }
}
