//! Decides which units share an image, and remembers why.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::explain::{Reason, Tie};
use super::pointers::Part;
use super::reach::{Reaches, Unique};
use super::sets::Sets;
use super::unit::{LinkOrder, LiveImage, UnitId};
use crate::formats::digest::Digest;

/// A library with more independent units than this has them share images. Each image costs the
/// runtime about 0.2 ms at start-up, and each edit in a shared one costs one more run of `lld`.
const MOST_IMAGES: usize = 64;

/// How many images such a library's independent units are spread over.
const SHARED_IMAGES: u64 = 16;

/// Units that need one image.
#[derive(Default)]
pub(super) struct Group<'a> {
    pub members: Vec<UnitId>,
    /// The live images that serve any of the members.
    pub images: Vec<LiveImage<'a>>,
    pub reasons: Vec<Reason<'a>>,
}

/// A live image, with those of its units that are visible.
pub(super) struct Served<'a> {
    pub image: LiveImage<'a>,
    pub units: Vec<UnitId>,
}

pub(super) struct Ties<'a, 'p> {
    units: &'p LinkOrder<'a>,
    linked: Vec<UnitId>,
    live: &'p [Served<'a>],
    sets: Sets,
    reasons: Vec<(UnitId, Reason<'a>)>,
}

impl<'a, 'p> Ties<'a, 'p> {
    pub fn new(units: &'p LinkOrder<'a>, live: &'p [Served<'a>]) -> Self {
        Self {
            units,
            linked: units.linked(),
            live,
            sets: Sets::new(units.ids().count()),
            reasons: Vec::new(),
        }
    }

    /// Puts two units into one image. Gives `true` unless they were in one already.
    pub fn tie(&mut self, a: UnitId, b: UnitId, tie: Tie<'a>) -> bool {
        let were_apart = self.sets.join(a.0, b.0);
        if were_apart {
            self.reasons.push((a, Reason { first: self.units[a], second: self.units[b], tie }));
        }
        were_apart
    }

    /// Ties the units that would behave differently if they were linked apart.
    pub fn by_state(&mut self, reaches: &Reaches<'a, '_>) {
        let mut first_users = HashMap::new();
        for unit in self.linked.clone() {
            for &unique in &reaches.of(unit).unique {
                let tie = match unique {
                    Unique::Variable(variable) => Tie::Variable(variable.name),
                    Unique::Constant(name) => Tie::Variable(name),
                    Unique::Address(constant) => Tie::Address(constant.name),
                    Unique::Section(name) => Tie::Section(name),
                };
                self.tie(*first_users.entry(unique).or_insert(unit), unit, tie);
            }
        }
        self.by_function_pointers(reaches);
        // Units that give out addresses of functions share an image even if nothing calls through
        // them, because the host may compare the addresses.
        let gives = |unit: &UnitId| reaches.of(*unit).pointers.part() == Some(Part::Gives);
        for pair in Vec::from_iter(self.linked.iter().copied().filter(gives)).windows(2) {
            self.tie(pair[0], pair[1], Tie::FunctionAddresses);
        }
    }

    /// An address can travel through any memory and any cast, and IR does not even spell a
    /// function's type the same way in every file. So any indirect call may receive any address.
    fn by_function_pointers(&mut self, reaches: &Reaches<'a, '_>) {
        let linked = self.linked.iter().copied();
        let takers: Vec<_> =
            linked.clone().filter_map(|it| Some((it, reaches.of(it).address_taker?))).collect();
        let callers: Vec<_> = linked.filter(|&unit| reaches.of(unit).calls_indirectly).collect();
        let (Some(&(first_taker, holder)), Some(&first_caller)) = (takers.first(), callers.first())
        else {
            return;
        };
        for (taker, holder) in takers {
            self.tie(taker, first_caller, Tie::FunctionPointer(holder));
        }
        for caller in callers {
            self.tie(first_taker, caller, Tie::FunctionPointer(holder));
        }
    }

    /// An image is replaced whole or not at all.
    pub fn by_live_images(&mut self) {
        for pair in self.live.iter().flat_map(|served| served.units.windows(2)) {
            self.tie(pair[0], pair[1], Tie::SameImage);
        }
    }

    pub fn all(&mut self) {
        for pair in self.linked.clone().windows(2) {
            self.tie(pair[0], pair[1], Tie::WholeProgram);
        }
    }

    /// The units that no image serves yet, library by library.
    fn new_units(&self) -> Vec<Vec<UnitId>> {
        let served: HashSet<_> = self.live.iter().flat_map(|served| &served.units).collect();
        let new: Vec<_> =
            self.linked.iter().copied().filter(|unit| !served.contains(unit)).collect();
        let same_library =
            |a: &UnitId, b: &UnitId| self.units[*a].library.id == self.units[*b].library.id;
        new.chunk_by(same_library).map(<[UnitId]>::to_vec).collect()
    }

    /// The runtime loads only the images that a host object registers. A unit with nothing but a
    /// constructor or a `used` symbol joins a neighbour that registers one.
    pub fn unregistered(&mut self, reaches: &Reaches<'a, '_>) {
        for library in self.new_units() {
            let (registering, others): (Vec<_>, Vec<_>) =
                library.into_iter().partition(|&unit| self.units[unit].record.registers());
            for unit in others.into_iter().filter(|&unit| reaches.of(unit).has_roots) {
                registering.first().map(|&neighbour| self.tie(neighbour, unit, Tie::Unregistered));
            }
        }
    }

    /// Ties units that need not share an image, where that makes the program smaller or quicker to
    /// start. `is_final` means that no crate will see them.
    pub fn for_economy(&mut self, all_reaches: &[&Reaches<'a, '_>], is_final: bool) {
        // Leave apart the units whose variables or functions a dependent may use. Two dependents
        // that cannot see each other may each need to replace the image of one such unit, and could
        // not both replace a shared image.
        let stays_here = |unit: &UnitId| {
            let mut reaches = all_reaches.iter().map(|reaches| reaches.of(*unit));
            is_final
                || reaches.all(|it| {
                    let is_replaceable =
                        it.choices.values().any(|choice| *choice != Digest::default());
                    it.unique.is_empty()
                        && it.address_taker.is_none()
                        && !it.calls_indirectly
                        && !is_replaceable
                })
        };
        for mut library in self.new_units() {
            library.retain(|unit| self.units[*unit].record.registers() && stays_here(unit));
            let mut first_users = HashMap::new();
            for &unit in &library {
                for &bulky in all_reaches.iter().flat_map(|reaches| &reaches.of(unit).bulky) {
                    self.tie(
                        *first_users.entry(bulky).or_insert(unit),
                        unit,
                        Tie::Bulky(bulky.name),
                    );
                }
            }
            library.retain(|unit| self.sets.find(unit.0) == unit.0);
            if library.len() > MOST_IMAGES {
                // Going by a hash keeps the other units where they are when one is added.
                let mut first_members = HashMap::new();
                for unit in library {
                    let image = Digest::of(&self.units[unit].record.id).short() % SHARED_IMAGES;
                    self.tie(*first_members.entry(image).or_insert(unit), unit, Tie::FewerImages);
                }
            }
        }
    }

    /// The units that have a host object, in groups that each need one image.
    pub fn groups(&mut self) -> Vec<Group<'a>> {
        let mut groups = BTreeMap::<usize, Group>::new();
        for &unit in &self.linked {
            groups.entry(self.sets.find(unit.0)).or_default().members.push(unit);
        }
        for (unit, reason) in &self.reasons {
            groups.entry(self.sets.find(unit.0)).or_default().reasons.push(reason.clone());
        }
        for Served { image, units } in self.live {
            if let Some(unit) = units.first() {
                groups.entry(self.sets.find(unit.0)).or_default().images.push(*image);
            }
        }
        groups.into_values().collect()
    }
}
