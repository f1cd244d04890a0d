//! Gathers units with their summaries, as the planner wants them.

use super::on_demand;
use super::summaries::Summariser;
use crate::cargo::manifest::{self, Identity};
use crate::context::Context;
use crate::error::Result;
use crate::formats::target::Platform;
use crate::plan::{LiveImage, Request, Unit};

/// This library's units `own`, and those received ones that belong to the same program.
pub(crate) fn with_received<'a>(
    context: &'a Context,
    own: impl IntoIterator<Item = &'a manifest::Unit>,
    summary: Summariser,
) -> Result<Vec<Unit<'a>>> {
    let is_foreign = |unit: &Unit| {
        let is_received = unit.library.id != context.library.id;
        is_received && (context.request.device_only || unit.record.host.is_none())
    };
    Ok(on_demand::select(with_all_received(context, own, summary)?, is_foreign))
}

/// A module's units `own`, and the received ones that they need.
pub(crate) fn for_module<'a>(
    context: &'a Context,
    own: impl IntoIterator<Item = &'a manifest::Unit>,
    summary: Summariser,
) -> Result<Vec<Unit<'a>>> {
    let is_foreign = |unit: &Unit| unit.library.id != context.library.id;
    Ok(on_demand::select(with_all_received(context, own, summary)?, is_foreign))
}

pub(crate) fn with_all_received<'a>(
    context: &'a Context,
    own: impl IntoIterator<Item = &'a manifest::Unit>,
    summary: Summariser,
) -> Result<Vec<Unit<'a>>> {
    let mut units = own_units(context, own, summary)?;
    let received: Vec<_> = (context.received.iter())
        .flat_map(|library| library.contents.units.iter().map(move |record| (library, record)))
        // A library that is loaded at run time may be for the other vendor.
        .filter(|(_, record)| {
            record.variants.iter().all(|it| it.target.platform() == context.tools.platform)
        })
        .collect();
    units.extend(context.jobs.map(&received, |&(library, record)| {
        load(library, &library.contents.toolchain, record, summary)
    })?);
    Ok(units)
}

pub(crate) fn own_units<'a>(
    context: &'a Context,
    records: impl IntoIterator<Item = &'a manifest::Unit>,
    summary: Summariser,
) -> Result<Vec<Unit<'a>>> {
    let load = |record| load(context.library, &context.tools.name, record, summary);
    records.into_iter().map(load).collect()
}

fn load<'a>(
    library: &'a Identity,
    toolchain: &'a str,
    record: &'a manifest::Unit,
    summary: Summariser,
) -> Result<Unit<'a>> {
    let summaries = record.variants.iter().map(|variant| summary(library, record, variant));
    Ok(Unit { library, toolchain, record, summaries: summaries.collect::<Result<_>>()? })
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
