//! Gathers units with their summaries, as the planner wants them.

use crate::cargo::manifest::{self, Identity};
use crate::compile::Summaries;
use crate::context::Context;
use crate::error::Result;
use crate::plan::Unit;

/// This library's units `own`, and those of all the libraries that it received.
pub(super) fn with_received<'a>(
    context: &'a Context,
    own: impl IntoIterator<Item = &'a manifest::Unit>,
    summaries: &Summaries,
) -> Result<Vec<Unit<'a>>> {
    let mut units = own_units(context, own, summaries)?;
    let received: Vec<_> = (context.received.iter())
        .flat_map(|library| library.contents.units.iter().map(move |record| (library, record)))
        .collect();
    units.extend(context.jobs.map(&received, |&(library, record)| {
        load(library, &library.contents.toolchain, record, summaries)
    })?);
    Ok(units)
}

pub(super) fn own_units<'a>(
    context: &'a Context,
    records: impl IntoIterator<Item = &'a manifest::Unit>,
    summaries: &Summaries,
) -> Result<Vec<Unit<'a>>> {
    let load = |record| load(context.library, &context.toolchain_name, record, summaries);
    records.into_iter().map(load).collect()
}

fn load<'a>(
    library: &'a Identity,
    toolchain: &'a str,
    record: &'a manifest::Unit,
    summaries: &Summaries,
) -> Result<Unit<'a>> {
    let summaries = record.variants.iter().map(|variant| summaries.of(library, variant));
    Ok(Unit { library, toolchain, record, summaries: summaries.collect::<Result<_>>()? })
}
