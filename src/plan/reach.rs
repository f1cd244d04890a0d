//! What the roots of a unit lead to, through any number of calls and other units.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::image::{Claim, Claims};
use super::pointers::{self, Pointers};
use super::program::{GlobalName, Node, Program};
use super::unit::UnitId;
use crate::formats::digest::Digest;
use crate::formats::ir::{Binding, Kind, Wording};

/// Something that exists once in the program, so that all its users must share an image.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Unique<'a> {
    Variable(GlobalName<'a>),
    /// A variable that is `const` to device and host code, but that the host registers.
    Constant(&'a str),
    /// A constant that is copied for code that only reads it, but whose address the host may see.
    Address(GlobalName<'a>),
    /// A section that some code walks from end to end.
    Section(&'a str),
}

/// Why an image that holds this code cannot be cut.
#[derive(Clone, Copy)]
pub(super) enum Obstacle<'a> {
    NotUnderstood(&'a str),
    NamedInAssembly(&'a str),
    /// Only the linker knows where a section's parts will lie.
    WalkedSection(&'a str),
}

#[derive(Default)]
pub(super) struct Reach<'a> {
    pub has_roots: bool,
    pub unique: BTreeSet<Unique<'a>>,
    /// A symbol that takes the address of a function.
    pub address_taker: Option<&'a str>,
    pub calls_indirectly: bool,
    pub pointers: Pointers<'a>,
    /// The template kernels among the roots. The host launches one instance of each name in the
    /// whole program, whichever crate asks.
    pub kernels: Vec<(&'a str, Option<Wording>)>,
    /// The names for which another crate could supply another definition, with the one seen here.
    pub choices: BTreeMap<String, Digest>,
    pub bulky: BTreeSet<GlobalName<'a>>,
    pub indivisible: bool,
    pub obstacle: Option<(UnitId, Obstacle<'a>)>,
}

/// A program, with the reach of each unit worked out on first use.
pub(super) struct Reaches<'a, 'p> {
    pub program: Program<'a, 'p>,
    by_unit: Vec<OnceCell<Reach<'a>>>,
}

impl<'a, 'p> Reaches<'a, 'p> {
    pub fn new(program: Program<'a, 'p>) -> Self {
        Self { by_unit: program.units.ids().map(|_| OnceCell::new()).collect(), program }
    }

    pub fn of(&self, unit: UnitId) -> &Reach<'a> {
        self.by_unit[unit.0].get_or_init(|| Reach::of(&self.program, unit))
    }

    /// What an image that serves `members` assumes.
    pub fn claims(&self, members: &[UnitId]) -> Claims {
        let mut claims = Claims::new();
        for &member in members {
            let (reach, library) = (self.of(member), self.program.units[member].library);
            claims
                .extend(reach.choices.iter().map(|(name, it)| (name.clone(), Claim::Choice(*it))));
            claims.extend(
                reach.unique.iter().map(|unique| (self.claimed_name(*unique), Claim::Sole)),
            );
            for &(name, wording) in &reach.kernels {
                if let Some(Wording(class, code)) = wording {
                    claims.insert(
                        format!("{name}.{class}"),
                        Claim::Choice(Digest::of(code.to_le_bytes())),
                    );
                }
                // Optimised bodies cannot be compared, but those of two versions may well differ.
                let versions = format!("use_one_version_of_{}_for_{name}", library.package);
                claims.insert(versions, Claim::Choice(Digest::of(&library.version)));
            }
        }
        let part = members.iter().filter_map(|&member| self.of(member).pointers.part()).max();
        claims.extend(part.map(|part| (pointers::CLAIM.to_owned(), part.claim())));
        claims
    }

    fn claimed_name(&self, unique: Unique) -> String {
        match unique {
            Unique::Variable(GlobalName { name, local_to: None }) => name.to_owned(),
            Unique::Variable(GlobalName { name, local_to: Some(unit) }) => {
                format!("{name}.{}", self.program.units[unit].record.id)
            }
            Unique::Constant(name) => constant_claim(name),
            Unique::Address(name) => self.claimed_name(Unique::Variable(name)) + ".address",
            Unique::Section(name) => section_claim(name),
        }
    }
}

/// The name under which an image claims a constant's one copy. It differs from the constant's own
/// name, which the defining library has claimed already.
fn constant_claim(name: &str) -> String {
    format!("{name}.copy")
}

fn section_claim(section: &str) -> String {
    format!("__start_{section}")
}

impl<'a> Reach<'a> {
    fn of(program: &Program<'a, '_>, unit: UnitId) -> Self {
        let mut pending: Vec<_> = program.roots(unit).collect();
        let mut seen: HashSet<_> = pending.iter().copied().collect();
        let mut reach = Self { has_roots: !pending.is_empty(), ..Self::default() };
        reach.note_unit(program, unit);
        // Rust can ask the runtime for the address of a constant that no C++ host code names.
        let registered = pending.iter().filter(|&&root| program.is_copied_though_registered(root));
        reach.unique.extend(registered.map(|&root| Unique::Address(program.global_name(root))));
        while let Some(node) = pending.pop() {
            reach.note_definition(program, node);
            for mention in program.mentions(node) {
                let definition = program.resolve(mention);
                reach.note_mention(program, mention, definition);
                if let Some(definition) = definition {
                    reach.note_address(program, node, mention, definition);
                }
                pending.extend(definition.filter(|&next| seen.insert(next)));
            }
        }
        reach.unique.extend(reach.pointers.shown_constants().map(Unique::Address));
        reach
    }

    fn note_address(
        &mut self,
        program: &Program<'a, '_>,
        user: Node,
        mention: Node,
        definition: Node,
    ) {
        let (mentioned, defined) = (program.symbol(mention), program.symbol(definition));
        let is_copied = defined.kind == Kind::Constant && !program.has_one_copy(definition);
        if is_copied && (mentioned.address_matters || defined.address_matters) {
            self.pointers
                .note_constant(program.global_name(definition), program.symbol(user).constants);
        }
        // We follow addresses into an inline function only from callers in its own source. This
        // call is to an `extern template` of another source, so it was not followed.
        self.pointers.shows_received |= !mentioned.binding.is_defined()
            && defined.binding == Binding::Inline
            && defined.kind == Kind::Function;
    }

    fn note_unit(&mut self, program: &Program<'a, '_>, unit: UnitId) {
        let Some(summary) = program.summary(unit) else { return };
        self.indivisible |= summary.indivisible;
        if let Some(why) = &summary.not_understood {
            self.obstacle.get_or_insert((unit, Obstacle::NotUnderstood(why)));
        }
    }

    fn note_definition(&mut self, program: &Program<'a, '_>, node: Node) {
        let symbol = program.symbol(node);
        let name = symbol.name.as_str();
        if program.has_one_copy(node) {
            let is_fixed = symbol.kind == Kind::Constant && symbol.binding == Binding::Strong;
            self.unique.insert(match is_fixed && !program.is_host_written(name) {
                true => Unique::Constant(name),
                false => Unique::Variable(program.global_name(node)),
            });
        } else if program.is_copied_though_registered(node) {
            // This clashes with the claim of any crate whose host code names the constant.
            self.choices.insert(constant_claim(name), Digest::default());
        } else if let Some(body) = symbol.body {
            self.choices.insert(name.to_owned(), body);
        } else if symbol.needs_host() && symbol.binding == Binding::Inline {
            // A crate that we cannot see may write its instance of the same `__constant__` template.
            self.choices.insert(name.to_owned(), Digest::of("read-only"));
        }
        match symbol.section.as_deref() {
            Some(section) if program.is_walked(section) => self.note_walk(node.unit, section),
            // This clashes with the claim of any crate that walks the section without seeing us.
            Some(section) => {
                _ = self.choices.insert(section_claim(section), Digest::of("not walked"))
            }
            None => {}
        }
        self.bulky.extend(symbol.is_bulky.then(|| program.global_name(node)));
        self.address_taker = self.address_taker.or(symbol.takes_address.then_some(name));
        self.calls_indirectly |= symbol.calls_indirectly;
        self.pointers.note(symbol, program.has_one_copy(node));
        if symbol.kind == Kind::Kernel && symbol.binding == Binding::Inline {
            self.kernels.push((name, symbol.wording));
        }
        self.note_unit(program, node.unit);
    }

    fn note_mention(&mut self, program: &Program<'a, '_>, mention: Node, definition: Option<Node>) {
        let symbol = program.symbol(mention);
        match definition {
            Some(_) if symbol.binding == Binding::InAssembly => {
                self.obstacle
                    .get_or_insert((mention.unit, Obstacle::NamedInAssembly(&symbol.name)));
                // Assembly can do anything with a function.
                self.address_taker.get_or_insert(&symbol.name);
            }
            // A kernel that other code uses would be copied into that code's slice, but a code
            // object can hold each kernel only once.
            Some(node) => self.indivisible |= program.symbol(node).kind == Kind::Kernel,
            None => match symbol.bounded_section() {
                Some(section) => self.note_walk(mention.unit, section),
                None if symbol.binding == Binding::InAssembly || symbol.kind == Kind::Transient => {
                }
                None => _ = self.choices.insert(symbol.name.clone(), Digest::of("absent")),
            },
        }
    }

    fn note_walk(&mut self, unit: UnitId, section: &'a str) {
        self.unique.insert(Unique::Section(section));
        self.obstacle.get_or_insert((unit, Obstacle::WalkedSection(section)));
    }
}
