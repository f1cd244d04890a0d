//! What the planner is given.

use std::sync::Arc;

use crate::cargo::manifest::{self, Identity, Variant};
use crate::error::Place;
use crate::formats::ir::Summary;
use crate::formats::target::Target;

/// A relocatable source, with all that the planner may know of it.
pub(crate) struct Unit<'a> {
    pub library: &'a Identity,
    pub toolchain: &'a str,
    pub record: &'a manifest::Unit,
    /// One for each of the record's variants.
    pub summaries: Vec<Arc<Summary>>,
}

/// A unit's place in the link order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct UnitId(pub usize);

/// The units in the order in which weak definitions win: dependents first, as on the host's link line.
pub(super) struct LinkOrder<'a>(Vec<&'a Unit<'a>>);

/// An image that an earlier library made and that none has replaced.
#[derive(Clone, Copy)]
pub(crate) struct LiveImage<'a> {
    pub library: &'a Identity,
    pub record: &'a manifest::Image,
}

impl<'a> Unit<'a> {
    pub fn place(&self) -> Place {
        Place { file: self.record.source.clone(), library: self.library.label().to_owned() }
    }

    /// The unit's code that can go into an image for `target`.
    pub fn variant(&self, target: &Target) -> Option<&'a Variant> {
        self.record.variants.iter().find(|variant| variant.target.fits(target))
    }

    pub fn summary(&self, target: &Target) -> Option<&Summary> {
        let position = self.record.variants.iter().position(|it| it.target.fits(target))?;
        Some(&self.summaries[position])
    }
}

impl<'a> LinkOrder<'a> {
    pub fn new(units: &'a [Unit<'a>]) -> Self {
        let mut order: Vec<_> = units.iter().collect();
        order.sort_by_key(|unit| (unit.library.precedence(), unit.record.position));
        Self(order)
    }

    pub fn ids(&self) -> impl Iterator<Item = UnitId> + use<> {
        (0..self.0.len()).map(UnitId)
    }

    /// The units that have a host object, and so are part of the program.
    pub fn linked(&self) -> Vec<UnitId> {
        self.ids().filter(|&id| self[id].record.host.is_some()).collect()
    }

    pub fn units(&self, ids: &[UnitId]) -> Vec<&'a Unit<'a>> {
        ids.iter().map(|&id| self[id]).collect()
    }
}

impl<'a> std::ops::Index<UnitId> for LinkOrder<'a> {
    type Output = &'a Unit<'a>;

    fn index(&self, id: UnitId) -> &Self::Output {
        &self.0[id.0]
    }
}
