//! Turns summaries into images. Pure: it touches neither files nor processes.
//!
//! `docs/design.md` explains the model and its words.

mod explain;
mod program;
mod slices;
mod ties;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(crate) use explain::{Problem, Reason};
use program::Program;

use crate::cargo::manifest::{self, Identity, Variant};
use crate::error::Place;
use crate::formats::digest::Digest;
use crate::formats::ir::{Role, Summary};
use crate::formats::target::Target;
use std::sync::Arc;

/// A relocatable source, with all that the planner may know of it.
pub(crate) struct Unit<'a> {
    pub library: &'a Identity,
    pub toolchain: &'a str,
    pub record: &'a manifest::Unit,
    /// One for each of the record's variants.
    pub summaries: Vec<Arc<Summary>>,
}

impl<'a> Unit<'a> {
    pub fn place(&self) -> Place {
        Place { file: self.record.source.clone(), library: self.library.label().to_owned() }
    }

    pub fn variant(&self, image: &Target) -> Option<(&'a Variant, &Summary)> {
        let index = self.record.variants.iter().position(|variant| variant.target.fits(image))?;
        Some((&self.record.variants[index], &self.summaries[index]))
    }
}

/// An image that an earlier library made and that none has replaced.
#[derive(Clone, Copy)]
pub(crate) struct LiveImage<'a> {
    pub library: &'a Identity,
    pub record: &'a manifest::Image,
}

pub(crate) struct Request<'a> {
    pub units: &'a [Unit<'a>],
    pub live: Vec<LiveImage<'a>>,
    /// The library being built. Its targets and toolchain are those of the new images.
    pub library: &'a Identity,
    pub toolchain: &'a str,
    pub targets: &'a [Target],
    pub whole_program: bool,
}

/// The symbols that one unit gives to a slice.
pub(crate) struct Part<'a> {
    pub unit: &'a Unit<'a>,
    pub variant: &'a Variant,
    pub symbols: Vec<(&'a str, Role)>,
}

/// What is optimised and compiled to machine code together.
pub(crate) struct Slice<'a> {
    /// The units whose kernels it holds.
    pub serves: Vec<&'a Unit<'a>>,
    pub parts: Vec<Part<'a>>,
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
    pub slices: Vec<Slice<'a>>,
    pub claims: Claims,
}

pub(crate) struct Image<'a> {
    pub serves: Vec<&'a Unit<'a>>,
    /// For each target. No slices means that the units have nothing to register.
    pub code: Vec<Code<'a>>,
    /// A hash of the claims, which shows a later planner whether the image still holds.
    pub assumptions: Digest,
    pub replaces: Vec<LiveImage<'a>>,
    pub reasons: Vec<Reason<'a>>,
}

impl Image<'_> {
    /// What later planners need to know of it.
    pub fn record(&self, name: Digest, reasons: Vec<String>) -> manifest::Image {
        let replaced = self.replaces.iter().flat_map(|live| {
            live.record
                .replaces
                .iter()
                .cloned()
                .chain([(live.library.id.clone(), live.record.name)])
        });
        manifest::Image {
            name,
            units: self.serves.iter().map(|unit| unit.record.id.clone()).collect(),
            targets: self.code.iter().map(|code| code.target.clone()).collect(),
            assumptions: self.assumptions,
            has_code: self.code.iter().any(|code| !code.slices.is_empty()),
            sliced: self.code.iter().any(|code| code.slices.len() > 1),
            replaces: replaced.collect::<BTreeSet<_>>().into_iter().collect(),
            reasons,
        }
    }
}

/// The images to build, so that with the live ones they do not replace, each unit is served once.
pub(crate) fn plan<'a>(request: &Request<'a>) -> Result<Vec<Image<'a>>, Problem<'a>> {
    let units = link_order(request.units);
    let numbers: HashMap<_, _> =
        units.iter().enumerate().map(|(i, unit)| (&unit.record.id, i)).collect();
    let mut live = request.live.clone();
    live.sort_by_key(|image| (&image.library.id, image.record.name));
    let served = |image: &LiveImage| {
        image.record.units.iter().filter_map(|id| numbers.get(id).copied()).collect()
    };
    let live: Vec<(_, Vec<usize>)> =
        live.into_iter().map(|image| (image, served(&image))).collect();

    let targets = live.iter().flat_map(|(image, _)| &image.record.targets).chain(request.targets);
    let programs = targets
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|target| Ok((target, Program::new(&units, target)?)));
    let programs = programs.collect::<Result<BTreeMap<_, _>, _>>()?;

    let mut images = Vec::new();
    for group in ties::groups(&units, programs.values(), &live, request.whole_program) {
        let served: BTreeSet<_> =
            group.images.iter().flat_map(|image| &image.record.units).collect();
        let has_new_units = served.len() < group.members.len();
        let kept_targets = group.images.iter().flat_map(|image| &image.record.targets);
        let own_targets = request.targets.iter().filter(|_| has_new_units);
        let targets: BTreeSet<_> = kept_targets.chain(own_targets).collect();
        let claims: Vec<_> =
            targets.iter().map(|target| programs[target].claims(&group.members)).collect();
        let assumptions = digest_of(&claims);

        let still_holds = |image: &LiveImage| {
            image.record.name == group.images[0].record.name
                && image.record.units.len() == group.members.len()
                && image.record.assumptions == assumptions
                && !(request.whole_program && image.record.sliced)
        };
        if !has_new_units && group.images.iter().all(still_holds) {
            continue;
        }
        let serves: Vec<_> = group.members.iter().map(|&member| units[member]).collect();
        check_takeover(request, &group)?;
        check_targets(request, &serves, &targets, has_new_units)?;
        let mut code = Vec::new();
        for (target, claims) in targets.into_iter().zip(claims) {
            let slices = slices::cut(&programs[target], &group.members, request.whole_program)?;
            slices
                .iter()
                .try_for_each(|slice| check_compatible(request.toolchain, &slices[0], slice))?;
            code.push(Code { target: target.clone(), slices, claims });
        }
        images.push(Image {
            serves,
            code,
            assumptions,
            replaces: group.images,
            reasons: group.reasons,
        });
    }
    Ok(images)
}

/// The kernels of `library`'s units with all that they reach, to be loaded at run time.
/// Also gives a variable that the linked program holds too, if there is one.
pub(crate) fn standalone<'a>(
    units: &'a [Unit<'a>],
    library: &'a Identity,
    toolchain: &str,
    target: &Target,
) -> Result<(Slice<'a>, Option<&'a str>), Problem<'a>> {
    let units = link_order(units);
    let program = Program::new(&units, target)?;
    let all = 0..units.len();
    let members: Vec<_> =
        all.clone().filter(|&unit| units[unit].library.id == library.id).collect();
    let variables = |unit: &usize| &program.reach(*unit).variables;
    let linked: Vec<_> = all.filter(|&unit| units[unit].record.host.is_some()).collect();
    let linked: BTreeSet<_> = linked.iter().flat_map(variables).collect();
    let shared = members.iter().flat_map(variables).find(|variable| linked.contains(variable));
    let slice = slices::whole(&program, &members)?;
    check_compatible(toolchain, &slice, &slice)?;
    Ok((slice, shared.map(|variable| variable.name)))
}

/// What the strong definitions of `units` claim for `target`, whether or not an image uses them.
pub(crate) fn definitions<'a>(
    units: impl Iterator<Item = &'a Unit<'a>>,
    target: &Target,
) -> Claims {
    units
        .flat_map(|unit| program::strong_code(unit, target))
        .map(|name| (name.to_owned(), Claim::Sole))
        .collect()
}

/// The order in which weak definitions win: dependents first, as on the host's link line.
fn link_order<'a>(units: &'a [Unit<'a>]) -> Vec<&'a Unit<'a>> {
    let mut order: Vec<_> = units.iter().collect();
    order.sort_by_key(|unit| (unit.library.precedence(), unit.record.position));
    order
}

fn digest_of(claims: &[Claims]) -> Digest {
    let choice = |claim: &Claim| match claim {
        Claim::Sole => Digest::of("sole"),
        Claim::Choice(choice) => *choice,
    };
    Digest::of_all(
        claims.iter().flatten().flat_map(|(name, claim)| [Digest::of(name), choice(claim)]),
    )
}

/// Cargo has the earlier archive of a script first on the link line, where nothing can replace it.
fn check_takeover<'a>(request: &Request<'a>, group: &ties::Group<'a>) -> Result<(), Problem<'a>> {
    let fixed =
        |image: &&LiveImage| image.library.same_script(request.library) && image.record.has_code;
    match group.images.iter().find(fixed) {
        Some(image) => Err(Problem::EarlierCall {
            earlier: image.library,
            reason: group.reasons.first().cloned(),
        }),
        None => Ok(()),
    }
}

fn check_targets<'a>(
    request: &Request<'a>,
    serves: &[&'a Unit<'a>],
    targets: &BTreeSet<&Target>,
    has_new_units: bool,
) -> Result<(), Problem<'a>> {
    let registered = || serves.iter().copied().filter(|unit| unit.record.registers());
    for target in request.targets.iter().filter(|_| has_new_units) {
        if let Some(unit) = registered().find(|unit| unit.variant(target).is_none()) {
            return Err(Problem::MissingTarget {
                unit,
                wanted_by: request.library,
                target: target.clone(),
            });
        }
    }
    let targets: Vec<_> = targets.iter().copied().cloned().collect();
    let Some((a, b)) = crate::formats::target::conflict(&targets) else { return Ok(()) };
    let owner = |target: &Target| {
        let has = |unit: &&&Unit| unit.record.variants.iter().any(|it| it.target == *target);
        serves.iter().find(has).map(|unit| unit.library)
    };
    Err(Problem::ConflictingTargets(
        [a, b].map(|target| (owner(target).unwrap_or(request.library), target.clone())),
    ))
}

/// Code in one image must agree on everything that decides how a call is made.
fn check_compatible<'a>(
    toolchain: &str,
    first: &Slice<'a>,
    slice: &Slice<'a>,
) -> Result<(), Problem<'a>> {
    let parts = || first.parts.iter().chain(&slice.parts);
    if let Some(part) = parts().find(|part| part.unit.toolchain != toolchain) {
        return Err(Problem::OtherToolchain(part.unit));
    }
    let agree = |setting, value: fn(&Variant) -> Option<u32>| {
        let mut known = parts().filter_map(|part| Some((part.unit, value(part.variant)?)));
        let Some(one) = known.next() else { return Ok(()) };
        let other = known.find(|other| other.1 != one.1);
        other.map_or(Ok(()), |other| Err(Problem::OtherSetting { setting, values: [one, other] }))
    };
    agree("wavefront size", |variant| variant.wavefront)?;
    agree("code object version", |variant| variant.code_object_version)
}

#[cfg(test)]
mod tests;
