//! The steps of the device link, in order.

use std::time::Instant;

use super::images::{self, Carrier, Outcome};
use crate::cargo::manifest;
use crate::device::code::DeviceCode;
use crate::device::refusal::refusal;
use crate::device::visible;
use crate::error::Result;
use crate::host::code::HostObject;
use crate::plan::{self, Unit};
use crate::vendor::Vendor;

pub(crate) struct Linked {
    /// The images of relocatable code, as dependents are told of them.
    pub records: Vec<manifest::Image>,
    /// The objects that carry all images and claims into the program.
    pub objects: Vec<HostObject>,
    pub(super) carriers: Vec<Carrier>,
}

/// Makes the images that go into the program.
pub(crate) fn plan_and_link(vendor: Vendor, device: &DeviceCode) -> Result<Linked> {
    let (context, start, own) = (vendor.context(), Instant::now(), &mut device.units.iter());
    let units = match context.call().links_now() {
        true => visible::for_program(context, own, false)?,
        false => visible::own_units(context, own)?,
    };
    let definitions = images::definitions(vendor, &units[..device.units.len()])?;
    let (records, mut carriers) = match context.call().links_now() {
        true => link_relocatable(vendor, &units, definitions.is_some(), start)?,
        false => Default::default(),
    };
    carriers.extend(images::ordinary(vendor, &device.ordinary)?);
    let objects = carriers.iter().map(|it| it.object.clone()).chain(definitions).collect();
    Ok(Linked { records, objects, carriers })
}

/// Links the relocatable units. If LLVM rejects code that we cut, this plans again with those units
/// uncut. The loop ends because uncut code either links or gives an error, and it is cheap because
/// all that did link is in the cache.
fn link_relocatable(
    vendor: Vendor,
    units: &[Unit],
    has_definitions: bool,
    start: Instant,
) -> Result<(Vec<manifest::Image>, Vec<Carrier>)> {
    let context = vendor.context();
    let mut request = visible::request(context, units);
    loop {
        let planned = plan::plan(&request).map_err(|problem| refusal(&request, &problem))?;
        if request.rejected.is_empty() {
            let seconds = start.elapsed().as_secs_f64();
            context.explain(|| format!("planned {} units in {seconds:.3} s", units.len()));
        }
        match images::relocatable(vendor, &planned, has_definitions)? {
            Outcome::Linked { records, carriers } => {
                vendor.save_temporaries(&planned)?;
                return Ok((records, carriers));
            }
            Outcome::Rejected(units) => request.rejected.extend(units),
        }
    }
}
