//! The code of ordinary sources. nvcc has linked it already, unless it needs a `device_lib`.

use std::slice;

use super::image;
use crate::device::code::{OrdinaryCode, OrdinaryForm};
use crate::device::machine_code::{CodeObject, Job};
use crate::device::refusal::refusal;
use crate::device::summaries::Summariser;
use crate::device::visible;
use crate::error::Result;
use crate::nvidia::context::Context;
use crate::plan;

pub(crate) fn code_objects(
    context: &Context,
    summary: Summariser,
    source: &OrdinaryCode,
) -> Result<Vec<CodeObject>> {
    let record = match &source.form {
        OrdinaryForm::CodeObjects(code_objects) => return Ok(code_objects.clone()),
        OrdinaryForm::Unlinked(record) => &**record,
    };
    let units = visible::own_units(context, slice::from_ref(record), summary)?;
    let request = visible::request(context, &units);
    let linked = context.jobs.map(&context.targets, |target| {
        let (slices, _) = plan::standalone(&request, target)
            .map_err(|it| refusal(context.library, &context.tools.name, &it))?;
        Ok(image::link(context, &Job { serves: &slices[0].serves, target, slices: &slices })?
            .code_objects)
    })?;
    Ok(linked.concat())
}
