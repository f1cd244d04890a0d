//! Gathers units with their summaries, as the planner wants them.

use super::on_demand;
use crate::cargo::manifest::{self, Identity, Library, Variant};
use crate::context::Context;
use crate::error::Result;
use crate::formats::target::Platform;
use crate::plan::{LiveImage, Request, Unit};

/// Some of this library's units.
type Records<'a, 'i> = &'i mut dyn Iterator<Item = &'a manifest::Unit>;

/// `own`, and the received units that belong to the same program or that this needs. A module or a
/// `device_only` library is a program of its own, and so `is_apart`.
pub(crate) fn for_program<'a>(
    context: &'a Context,
    own: Records<'a, '_>,
    is_apart: bool,
) -> Result<Vec<Unit<'a>>> {
    let is_foreign = |unit: &Unit| {
        unit.library.id != context.library.id && (is_apart || unit.record.host.is_none())
    };
    Ok(on_demand::select(with_all_received(context, own)?, is_foreign))
}

pub(crate) fn with_all_received<'a>(
    context: &'a Context,
    own: Records<'a, '_>,
) -> Result<Vec<Unit<'a>>> {
    let load =
        |&(library, record): &(&'a Library, _)| load(context, library, &library.toolchain, record);
    let (mut units, received) = (own_units(context, own)?, received_records(context));
    units.extend(context.jobs.map(&received, load)?);
    Ok(units)
}

/// A library that is loaded at run time may be for the other vendor, and its units are left out.
pub(crate) fn received_records<'a>(
    context: &Context<'a>,
) -> Vec<(&'a Library, &'a manifest::Unit)> {
    let all =
        context.received.iter().flat_map(|it| it.units.iter().map(move |record| (it, record)));
    let is_ours = |variant: &Variant| variant.target.platform() == context.tools.platform;
    all.filter(|(_, record)| record.variants.iter().all(is_ours)).collect()
}

pub(crate) fn own_units<'a>(context: &'a Context, own: Records<'a, '_>) -> Result<Vec<Unit<'a>>> {
    own.map(|record| load(context, context.library, &context.tools.name, record)).collect()
}

fn load<'a>(
    context: &Context,
    library: &'a Identity,
    toolchain: &'a str,
    record: &'a manifest::Unit,
) -> Result<Unit<'a>> {
    let summary = |it| context.summary(library, record.renewed_summary(it).unwrap_or(it.summary));
    let summaries = record.variants.iter().map(summary).collect::<Result<_>>()?;
    Ok(Unit { library, toolchain, record, summaries })
}

/// What to ask the planner about `units`.
pub(crate) fn request<'a>(context: &'a Context, units: &'a [Unit<'a>]) -> Request<'a> {
    let live = manifest::live_images(context.received).into_iter();
    Request {
        units,
        live: live.map(|(library, record)| LiveImage { library, record }).collect(),
        library: context.library,
        toolchain: &context.tools.name,
        targets: &context.targets,
        whole_program: context.settings.whole_program,
        links_whole_units: context.tools.platform == Platform::Nvidia,
        is_final: context.package.in_build_script() && !context.package.has_links,
        rejected: Default::default(),
    }
}
