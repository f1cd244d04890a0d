//! The machine code of ordinary sources. In an incremental build clang has made only their IR, and
//! under nvcc a source may lack a `device_lib`. Each such source is linked as a program of its own.

use std::slice;

use crate::device::code::OrdinaryForm;
use crate::device::machine_code::{CodeObject, Job, Rejection};
use crate::device::refusal::refusal;
use crate::device::visible;
use crate::error::Result;
use crate::plan;
use crate::sources::source::Source;
use crate::vendor::Vendor;

/// The code objects of each source.
pub(super) fn code_objects(
    vendor: Vendor,
    sources: &[(Source, OrdinaryForm)],
) -> Result<Vec<Vec<CodeObject>>> {
    let (context, mut code, mut unlinked) = (vendor.context(), Vec::new(), Vec::new());
    for (position, (_, form)) in sources.iter().enumerate() {
        code.push(match form {
            OrdinaryForm::CodeObjects(code_objects) => code_objects.clone(),
            OrdinaryForm::Unlinked(record) => {
                unlinked
                    .push((position, visible::own_units(context, &mut [&**record].into_iter())?));
                Vec::new()
            }
        });
    }
    let mut plans = Vec::new();
    for (position, units) in &unlinked {
        let request = visible::request(context, units);
        for target in &context.targets {
            let slices =
                plan::self_contained(&request, target).map_err(|it| refusal(&request, &it))?;
            plans.push((*position, &units[0], target, slices));
        }
    }
    let jobs = plans.iter().filter_map(|(_, unit, target, slices)| {
        Some(Job { serves: slice::from_ref(unit), target, slices: slices.as_ref().ok()? })
    });
    let mut attempts = vendor.link(&Vec::from_iter(jobs))?.into_iter();
    let outcomes = plans.iter().map(|&(position, _, target, ref slices)| {
        let outcome = slices.as_ref().map_err(Clone::clone).and_then(|_| {
            let attempt = attempts.next().expect("each plan has a job");
            attempt.map_err(|Rejection(why)| format!("its cut code did not link: {why}"))
        });
        (position, target, outcome)
    });
    let outcomes = Vec::from_iter(outcomes);
    let linked = context.jobs.map(&outcomes, |&(position, target, ref outcome)| match outcome {
        Ok(joined) => Ok((position, joined.code_objects.clone())),
        Err(why) => {
            let source = &sources[position].0;
            context.explain(|| format!("uncut {}: {why}", source.shown));
            Ok((position, vec![vendor.compile_whole(source, target)?]))
        }
    })?;
    linked.into_iter().for_each(|(position, code_objects)| code[position].extend(code_objects));
    Ok(code)
}
