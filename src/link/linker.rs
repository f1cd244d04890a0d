//! The steps of the device link, in order.

use std::time::Instant;

use super::images::{self, Carrier, Outcome};
use super::linked::Linked;
use crate::cargo::manifest;
use crate::context::Context;
use crate::device::code::DeviceCode;
use crate::device::refusal::refusal;
use crate::device::visible;
use crate::error::Result;
use crate::host::code::Carriers;
use crate::plan::{self, Unit};
use crate::vendor::Vendor;

/// Makes the images that go into the program.
pub(crate) fn plan_and_link(
    context: &Context,
    vendor: Vendor,
    device: &DeviceCode,
) -> Result<Linked> {
    let start = Instant::now();
    let units = match context.call().links_now() {
        true => visible::with_received(context, &device.units, &vendor.summariser())?,
        false => visible::own_units(context, &device.units, &vendor.summariser())?,
    };
    let definitions = images::definitions(context, vendor, &units[..device.units.len()])?;
    let (records, relocatable) = match context.call().links_now() {
        true => link_relocatable(context, vendor, &units, definitions.is_some(), start)?,
        false => Default::default(),
    };
    let ordinary = images::ordinary(context, vendor, &device.ordinary)?;

    let objects =
        |carriers: &[Carrier]| Vec::from_iter(carriers.iter().map(|it| it.object.clone()));
    Ok(Linked {
        records,
        carriers: Carriers {
            ordinary: objects(&ordinary),
            relocatable: objects(&relocatable).into_iter().chain(definitions).collect(),
        },
        images: ordinary.into_iter().chain(relocatable).map(|carrier| carrier.code).collect(),
    })
}

/// Links the relocatable units. If LLVM rejects code that we cut, this plans again with those units
/// uncut. The loop ends because uncut code either links or gives an error, and it is cheap because
/// all that did link is in the cache.
fn link_relocatable(
    context: &Context,
    vendor: Vendor,
    units: &[Unit],
    has_definitions: bool,
    start: Instant,
) -> Result<(Vec<manifest::Image>, Vec<Carrier>)> {
    let mut request = visible::request(context, units);
    loop {
        let planned = plan::plan(&request)
            .map_err(|problem| refusal(context.library, &context.tools.name, &problem))?;
        if request.rejected.is_empty() {
            let seconds = start.elapsed().as_secs_f64();
            context.explain(|| format!("planned {} units in {seconds:.3} s", units.len()));
        }
        match images::relocatable(context, vendor, &planned, has_definitions)? {
            Outcome::Linked { records, carriers } => {
                vendor.save_temporaries(&planned)?;
                return Ok((records, carriers));
            }
            Outcome::Rejected(units) => request.rejected.extend(units),
        }
    }
}
