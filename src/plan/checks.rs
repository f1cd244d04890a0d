//! What must agree among the units of one image.

use super::explain::Problem;
use super::image::Slice;
use super::unit::Unit;
use crate::cargo::manifest::{Identity, Variant};
use crate::formats::target::{Target, conflict};

/// Each unit that registers an image must have code for all of `wanted`.
pub(super) fn has_targets<'a>(
    serves: &[&'a Unit<'a>],
    wanted: &[Target],
    wanted_by: &'a Identity,
) -> Result<(), Problem<'a>> {
    for target in wanted {
        let lacks = |unit: &&&Unit| unit.record.registers() && unit.variant(target).is_none();
        if let Some(unit) = serves.iter().find(lacks) {
            return Err(Problem::MissingTarget { unit, wanted_by, target: target.clone() });
        }
    }
    Ok(())
}

/// Refuses targets that cannot be in one fat binary. If no unit was built for such a target, the
/// error blames `library`.
pub(super) fn targets_fit_one_bundle<'a>(
    serves: &[&'a Unit<'a>],
    targets: &[Target],
    library: &'a Identity,
) -> Result<(), Problem<'a>> {
    let Some((first, second)) = conflict(targets) else { return Ok(()) };
    let with_owner = |target: &Target| {
        let has = |unit: &&&Unit| unit.record.variants.iter().any(|it| it.target == *target);
        (serves.iter().find(has).map_or(library, |unit| unit.library), target.clone())
    };
    Err(Problem::ConflictingTargets([first, second].map(with_owner)))
}

/// Code in one code object must agree on everything that decides how a call is made.
pub(super) fn is_compatible<'a>(slices: &[Slice<'a>], toolchain: &str) -> Result<(), Problem<'a>> {
    let parts = || slices.iter().flat_map(|slice| &slice.parts);
    if let Some(part) = parts().find(|part| part.unit.toolchain != toolchain) {
        return Err(Problem::OtherToolchain(part.unit));
    }
    let agree = |setting, value: fn(&Variant) -> Option<u32>| {
        let mut known = parts().filter_map(|part| Some((part.unit, value(part.variant)?)));
        let Some(first @ (_, expected)) = known.next() else { return Ok(()) };
        match known.find(|&(_, value)| value != expected) {
            Some(other) => Err(Problem::OtherSetting { setting, values: [first, other] }),
            None => Ok(()),
        }
    };
    agree("wavefront size", |variant| variant.wavefront)?;
    agree("code object version", |variant| variant.code_object_version)
}
