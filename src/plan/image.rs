//! What the planner decides.

use std::collections::{BTreeMap, BTreeSet};

use super::explain::{Reason, Undefined};
use super::unit::{LiveImage, Unit};
use crate::cargo::manifest::{self, Variant};
use crate::formats::digest::Digest;
use crate::formats::ir::Role;
use crate::formats::target::Target;

/// What one unit gives to a slice.
pub(crate) struct Part<'a> {
    pub unit: &'a Unit<'a>,
    pub variant: &'a Variant,
    /// The symbols to cut out of the unit. Empty if the slice takes the unit whole.
    pub symbols: Vec<(&'a str, Role)>,
}

/// What is optimised and compiled to machine code together.
pub(crate) struct Slice<'a> {
    /// The units whose kernels it holds.
    pub serves: Vec<&'a Unit<'a>>,
    /// Set if the slice has only a share of a unit: a kernel in it, or else a variable, by which
    /// messages name the slice.
    pub share: Option<&'a str>,
    pub parts: Vec<Part<'a>>,
    /// Predicts how long it takes to compile, in comparison with others.
    pub weight: u64,
    /// Set if the slice's units go to the linker whole. Its image then has no other slice.
    pub uncut: Option<Uncut<'a>>,
}

pub(crate) struct Uncut<'a> {
    /// The unit that keeps the image from being cut, and why. `None` if the user asked for a
    /// whole-program link.
    pub cause: Option<(&'a Unit<'a>, String)>,
    pub undefined: Vec<Undefined<'a>>,
    /// All the units in which those symbols were looked for.
    pub searched: Vec<&'a Unit<'a>>,
}

/// A variable in code that is loaded at run time.
pub(crate) struct HeldVariable<'a> {
    pub name: &'a str,
    /// The source that defines the variable is also linked into the program, which so has a copy of
    /// its own.
    pub is_linked: bool,
    /// The variable is `inline` or a template, so any source that includes its header may define it
    /// too.
    pub is_inline: bool,
}

/// What an image assumes about a symbol. The host link fails if two live images disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claim {
    /// This is the only copy of a variable, or the only strong definition.
    Sole,
    /// Every image that mentions the symbol makes this same choice of definition.
    Choice(Digest),
}

/// Claims by symbol.
pub(crate) type Claims = BTreeMap<String, Claim>;

/// An image's code for one target.
pub(crate) struct Code<'a> {
    pub target: Target,
    /// Empty if the image's units have nothing that must be in an image.
    pub slices: Vec<Slice<'a>>,
    pub claims: Claims,
}

pub(crate) struct Image<'a> {
    pub serves: Vec<&'a Unit<'a>>,
    /// For each target.
    pub code: Vec<Code<'a>>,
    /// A hash of the claims. A dependent's planner compares it with its own, to see whether the
    /// image can stay.
    pub assumptions: Digest,
    pub replaces: Vec<LiveImage<'a>>,
    pub reasons: Vec<Reason<'a>>,
}

impl Image<'_> {
    /// What the planners of dependents need to know of this image.
    pub fn record(&self, name: Digest, reasons: Vec<String>) -> manifest::Image {
        let mut replaces = BTreeSet::new();
        for LiveImage { library, record } in &self.replaces {
            replaces.insert((library.id.clone(), record.name));
            replaces.extend(record.replaces.iter().cloned());
        }
        let slices = || self.code.iter().flat_map(|code| &code.slices);
        manifest::Image {
            name,
            units: self.serves.iter().map(|unit| unit.record.id.clone()).collect(),
            targets: self.code.iter().map(|code| code.target.clone()).collect(),
            assumptions: self.assumptions,
            has_code: slices().next().is_some(),
            sliced: self.code.iter().any(|code| code.slices.len() > 1),
            uncut: slices().all(|slice| slice.uncut.is_some()),
            replaces: replaces.into_iter().collect(),
            reasons,
        }
    }
}
