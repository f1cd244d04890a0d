//! The planner's entry points.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::explain::{Problem, Tie};
use super::image::{Claim, Claims, Code, HeldVariable, Image, Slice};
use super::program::{GlobalName, Program};
use super::reach::{Obstacle, Reaches, Unique};
use super::ties::{Group, Served, Ties};
use super::unit::{LinkOrder, LiveImage, Unit, UnitId};
use super::{checks, slices, uncut};
use crate::cargo::manifest::Identity;
use crate::formats::digest::Digest;
use crate::formats::ir::{Binding, Kind, Symbol};
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;

pub(crate) struct Request<'a> {
    pub units: &'a [Unit<'a>],
    pub live: Vec<LiveImage<'a>>,
    /// The library being built, with the toolchain and targets of its new images.
    pub library: &'a Identity,
    pub toolchain: &'a str,
    pub targets: &'a [Target],
    pub whole_program: bool,
    /// The vendor's linker takes only whole units, so every image is uncut.
    pub links_whole_units: bool,
    /// No dependent will see this library, so nothing can replace its images later.
    pub is_final: bool,
    /// The ids of units whose cut code could not be linked, each with what LLVM said.
    pub rejected: BTreeMap<String, String>,
}

type ByTarget<'a, 'p> = BTreeMap<&'a Target, Reaches<'a, 'p>>;

/// The images to build, so that with the live ones they do not replace, each unit is served once.
pub(crate) fn plan<'a>(request: &Request<'a>) -> Result<Vec<Image<'a>>, Problem<'a>> {
    let units = &LinkOrder::new(request.units);
    let live = served_units(request, units);
    let mut by_target = ByTarget::new();
    for target in request.live.iter().flat_map(|it| &it.record.targets).chain(request.targets) {
        if !by_target.contains_key(target) {
            by_target.insert(target, Reaches::new(Program::new(units, target)?));
        }
    }
    let groups = groups(request, units, &live, &by_target);
    groups
        .into_iter()
        .filter_map(|group| image(request, units, &by_target, group).transpose())
        .collect()
}

fn served_units<'a>(request: &Request<'a>, units: &LinkOrder<'a>) -> Vec<Served<'a>> {
    let ids: HashMap<_, _> = units.ids().map(|id| (&units[id].record.id, id)).collect();
    let mut live = request.live.clone();
    live.sort_by_key(|image| (&image.library.id, image.record.name));
    let served = |image: LiveImage<'a>| Served {
        units: image.record.units.iter().filter_map(|id| ids.get(id).copied()).collect(),
        image,
    };
    live.into_iter().map(served).collect()
}

fn groups<'a>(
    request: &Request<'a>,
    units: &LinkOrder<'a>,
    live: &[Served<'a>],
    by_target: &ByTarget<'a, '_>,
) -> Vec<Group<'a>> {
    let mut ties = Ties::new(units, live);
    by_target.values().for_each(|reaches| ties.by_state(reaches));
    ties.by_live_images();
    if request.whole_program {
        ties.all();
    }
    by_target.values().for_each(|reaches| ties.unregistered(reaches));
    ties.for_economy(&Vec::from_iter(by_target.values()), request.is_final);

    // An uncut image has the constructors of every unit that it needs, so it must serve those units.
    loop {
        let (groups, mut changed) = (ties.groups(), false);
        for Group { members, .. } in &groups {
            for reaches in by_target.values().filter(|it| why_uncut(request, it, members).is_some())
            {
                for unit in uncut::needed_units(&reaches.program, members) {
                    let summary =
                        reaches.program.summary(unit).filter(|_| units[unit].record.host.is_some());
                    if summary.is_some_and(|summary| summary.has_constructors()) {
                        changed |= ties.tie(members[0], unit, Tie::Constructors);
                    }
                }
            }
        }
        if !changed {
            return groups;
        }
    }
}

/// The new image for a group of units, or `None` if an earlier library's image serves the group
/// just as well.
fn image<'a>(
    request: &Request<'a>,
    units: &LinkOrder<'a>,
    by_target: &ByTarget<'a, '_>,
    group: Group<'a>,
) -> Result<Option<Image<'a>>, Problem<'a>> {
    let Group { members, images: replaces, reasons } = group;
    let served: BTreeSet<_> = replaces.iter().flat_map(|image| &image.record.units).collect();
    let own_targets = if served.len() < members.len() { request.targets } else { &[] };
    let targets = replaces.iter().flat_map(|image| &image.record.targets).chain(own_targets);
    let targets = Vec::from_iter(targets.collect::<BTreeSet<_>>().into_iter().cloned());
    let claims: Vec<_> = targets.iter().map(|target| by_target[target].claims(&members)).collect();
    let assumptions = digest_of(&claims);

    let still_holds = |image: &LiveImage| {
        image.record.name == replaces[0].record.name
            && image.record.units.len() == members.len()
            && image.record.assumptions == assumptions
            && (image.record.uncut || !request.whole_program)
    };
    if !replaces.is_empty() && replaces.iter().all(still_holds) {
        return Ok(None);
    }
    // An image replaces another by coming first on the link line. Cargo keeps the archives of one
    // script in the order of their calls, so an image from an earlier call of this script cannot be
    // replaced.
    let is_fixed = |it: &&LiveImage| it.library.same_script(request.library) && it.record.has_code;
    if let Some(image) = replaces.iter().find(is_fixed) {
        return Err(Problem::EarlierCall {
            earlier: image.library,
            reason: reasons.first().cloned(),
        });
    }
    let serves = units.units(&members);
    checks::has_targets(&serves, own_targets, request.library)?;
    checks::targets_fit_one_bundle(&serves, &targets, request.library)?;

    let registers = serves.iter().any(|unit| unit.record.registers());
    let mut code = Vec::new();
    for (target, claims) in targets.into_iter().zip(claims) {
        let reaches = &by_target[&target];
        let is_needed = registers || members.iter().any(|&unit| reaches.of(unit).has_roots);
        let slices =
            if is_needed { slices(request, reaches, &members, false)? } else { Vec::new() };
        code.push(Code { target, slices, claims });
    }
    Ok(Some(Image { serves, code, assumptions, replaces, reasons }))
}

fn slices<'a>(
    request: &Request<'a>,
    reaches: &Reaches<'a, '_>,
    members: &[UnitId],
    undivided: bool,
) -> Result<Vec<Slice<'a>>, Problem<'a>> {
    let cause = why_uncut(request, reaches, members).filter(|_| !request.whole_program);
    let mut slices = if request.whole_program || request.links_whole_units || cause.is_some() {
        vec![uncut::slice(&reaches.program, members, cause)?]
    } else {
        let indivisible = members.iter().any(|&unit| reaches.of(unit).indivisible);
        slices::cut(&reaches.program, members, undivided || indivisible)?
    };
    slices.retain(|slice| !slice.parts.is_empty());
    checks::is_compatible(&slices, request.toolchain).map(|()| slices)
}

/// The unit that keeps an image of `members` from being cut, and the reason.
fn why_uncut<'a>(
    request: &Request,
    reaches: &Reaches<'a, '_>,
    members: &[UnitId],
) -> Option<(&'a Unit<'a>, String)> {
    let units = reaches.program.units;
    members.iter().find_map(|&member| {
        if let Some(message) = request.rejected.get(&units[member].record.id) {
            return Some((units[member], format!("its cut code did not link: {message}")));
        }
        let (unit, obstacle) = reaches.of(member).obstacle?;
        let why = match obstacle {
            Obstacle::NotUnderstood(why) => why.to_owned(),
            Obstacle::NamedInAssembly(name) => format!("its assembly names `{}`", demangle(name)),
            Obstacle::WalkedSection(name) => format!("the bounds of the section `{name}` are used"),
        };
        Some((units[unit], why))
    })
}

/// The kernels of the library's own units with all that they reach, to be loaded at run time.
/// Also gives the variables among that.
pub(crate) fn standalone<'a>(
    request: &Request<'a>,
    target: &Target,
) -> Result<(Vec<Slice<'a>>, Vec<HeldVariable<'a>>), Problem<'a>> {
    let units = LinkOrder::new(request.units);
    let reaches = Reaches::new(Program::new(&units, target)?);
    let members: Vec<_> =
        units.ids().filter(|&id| units[id].library.id == request.library.id).collect();
    let held = |unique: &Unique<'a>| {
        let &Unique::Variable(GlobalName { name, local_to }) = unique else { return None };
        let winner = reaches.program.winner(name).filter(|_| local_to.is_none());
        let owner = local_to.or(winner.map(|node| node.unit))?;
        let is_inline =
            winner.is_some_and(|it| reaches.program.symbol(it).binding != Binding::Strong);
        Some(HeldVariable { name, is_linked: units[owner].record.host.is_some(), is_inline })
    };
    let variables =
        members.iter().flat_map(|&it| &reaches.of(it).unique).filter_map(held).collect();
    // Other people's loaders expect a code object as clang makes it, with one table of kernels.
    Ok((slices(request, &reaches, &members, true)?, variables))
}

/// The slices of an ordinary source, which is the request's only unit, or why it cannot be cut.
pub(crate) fn self_contained<'a>(
    request: &Request<'a>,
    target: &Target,
) -> Result<Result<Vec<Slice<'a>>, String>, Problem<'a>> {
    let (units, members) = (LinkOrder::new(request.units), &[UnitId(0)]);
    let reaches = &Reaches::new(Program::new(&units, target)?);
    match why_uncut(request, reaches, members).filter(|_| !request.links_whole_units) {
        Some((_, why)) => Ok(Err(why)),
        None => slices(request, reaches, members, false).map(Ok),
    }
}

/// What the strong definitions of `units` claim for `target`, whether or not an image uses them.
/// Variables are left out, because the image that holds one claims it.
pub(crate) fn definitions<'a>(
    units: impl Iterator<Item = &'a Unit<'a>>,
    target: &Target,
) -> Claims {
    let mut claims = Claims::new();
    for unit in units {
        let is_variable = |symbol: &Symbol| {
            let host_writes =
                unit.record.host.iter().any(|host| host.writes.contains(&symbol.name));
            symbol.kind == Kind::Variable || host_writes
        };
        let symbols = unit.summary(target).into_iter().flat_map(|summary| &summary.symbols);
        let strong =
            symbols.filter(|symbol| symbol.binding == Binding::Strong && !is_variable(symbol));
        claims.extend(strong.map(|symbol| (symbol.name.clone(), Claim::Sole)));
    }
    claims
}

fn digest_of(claims: &[Claims]) -> Digest {
    let choice = |claim: &Claim| match claim {
        Claim::Sole => Digest::of("sole"),
        Claim::Choice(choice) => *choice,
    };
    Digest::of_all(claims.iter().flatten().flat_map(|(name, it)| [Digest::of(name), choice(it)]))
}
