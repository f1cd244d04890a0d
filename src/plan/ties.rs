//! Decides which units must share an image, and remembers why.

use std::collections::{BTreeMap, HashMap};

use super::explain::{Cause, Reason};
use super::program::Program;
use super::{LiveImage, Unit};

/// Disjoint sets of numbers. The smallest member stands for its set.
pub(super) struct Sets(Vec<usize>);

impl Sets {
    pub fn new(size: usize) -> Self {
        Self((0..size).collect())
    }

    pub fn find(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    /// Gives whether the two were apart.
    pub fn join(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
        a != b
    }
}

#[derive(Default)]
pub(super) struct Group<'a> {
    pub members: Vec<usize>,
    /// The live images that serve any of the members.
    pub images: Vec<LiveImage<'a>>,
    pub reasons: Vec<Reason<'a>>,
}

struct Ties<'a, 'p> {
    units: &'p [&'a Unit<'a>],
    sets: Sets,
    reasons: Vec<(usize, Reason<'a>)>,
}

impl<'a> Ties<'a, '_> {
    fn merge_units(&mut self, a: usize, b: usize, cause: Cause<'a>) {
        if self.sets.join(a, b) {
            self.reasons.push((a, Reason { units: [self.units[a], self.units[b]], cause }));
        }
    }

    fn by_variables(&mut self, program: &Program<'a, '_>, linked: &[usize]) {
        let mut first_users = HashMap::new();
        for &unit in linked {
            for variable in &program.reach(unit).variables {
                let first = *first_users.entry(variable).or_insert(unit);
                self.merge_units(first, unit, Cause::Variable(variable.name));
            }
        }
    }

    /// An address can travel through any memory, so types are all that we have to go by.
    fn by_function_pointers(&mut self, program: &Program<'a, '_>, linked: &[usize]) {
        let (mut first_takers, mut first_callers) = (HashMap::new(), HashMap::new());
        for &unit in linked {
            for (signature, holder) in &program.reach(unit).takes {
                first_takers.entry(signature).or_insert((unit, *holder));
            }
            for signature in &program.reach(unit).calls {
                first_callers.entry(signature).or_insert(unit);
            }
        }
        for &unit in linked {
            for (signature, holder) in &program.reach(unit).takes {
                if let Some(&caller) = first_callers.get(signature) {
                    self.merge_units(unit, caller, Cause::FunctionPointer(holder));
                }
            }
            for signature in &program.reach(unit).calls {
                if let Some(&(taker, holder)) = first_takers.get(signature) {
                    self.merge_units(taker, unit, Cause::FunctionPointer(holder));
                }
            }
        }
    }
}

/// The units that have a host object, in groups that each need one image.
pub(super) fn groups<'a, 'p>(
    units: &'p [&'a Unit<'a>],
    programs: impl Iterator<Item = &'p Program<'a, 'p>>,
    live: &[(LiveImage<'a>, Vec<usize>)],
    whole_program: bool,
) -> Vec<Group<'a>> {
    let linked: Vec<_> =
        (0..units.len()).filter(|&unit| units[unit].record.host.is_some()).collect();
    let mut ties = Ties { units, sets: Sets::new(units.len()), reasons: Vec::new() };
    for program in programs {
        ties.by_variables(program, &linked);
        ties.by_function_pointers(program, &linked);
    }
    for pair in live.iter().flat_map(|(_, served)| served.windows(2)) {
        ties.merge_units(pair[0], pair[1], Cause::SameImage);
    }
    for pair in linked.windows(2).filter(|_| whole_program) {
        ties.merge_units(pair[0], pair[1], Cause::WholeProgram);
    }

    let mut groups = BTreeMap::<usize, Group>::new();
    for unit in linked {
        groups.entry(ties.sets.find(unit)).or_default().members.push(unit);
    }
    for (unit, reason) in ties.reasons {
        groups.entry(ties.sets.find(unit)).or_default().reasons.push(reason);
    }
    for (image, served) in live {
        let mut touched: Vec<_> = served.iter().map(|&unit| ties.sets.find(unit)).collect();
        touched.dedup();
        touched.into_iter().for_each(|group| groups.entry(group).or_default().images.push(*image));
    }
    groups.into_values().collect()
}
