//! The machine code of ordinary sources in an incremental build, where clang has made only IR.

use std::slice;

use super::codegen::Codegen;
use super::machine_code;
use crate::device::code::OrdinaryCode;
use crate::device::machine_code::{Attempt, CodeObject, Job, Rejection};
use crate::device::visible;
use crate::error::Result;
use crate::plan;

/// For each source that is not linked yet, and then for each target, a code object or the reason
/// why it cannot be made of slices.
pub(crate) fn from_slices(
    codegen: &Codegen,
    sources: &[OrdinaryCode],
) -> Result<Vec<Attempt<CodeObject>>> {
    let context = codegen.context;
    let records = sources.iter().filter_map(OrdinaryCode::unlinked);
    let units = visible::own_units(context, records, &|library, unit, variant| {
        codegen.ir.summary(library, unit, variant)
    })?;
    let mut planned = Vec::new();
    for unit in &units {
        planned.extend(
            context.targets.iter().map(|target| (unit, target, plan::self_contained(unit, target))),
        );
    }
    let jobs = planned.iter().filter_map(|(unit, target, slices)| {
        Some(Job { serves: slice::from_ref(unit), target, slices: slices.as_ref().ok()? })
    });
    let mut joined = machine_code::generate(codegen, &Vec::from_iter(jobs))?.into_iter();

    let outcomes = planned.iter().map(|(_, _, slices)| {
        slices.as_ref().map_err(|why| Rejection(why.clone()))?;
        match joined.next().expect("each plan has a job") {
            Ok(joined) => Ok(joined.code_objects[0].clone()),
            Err(Rejection(why)) => Err(Rejection(format!("its cut code did not link: {why}"))),
        }
    });
    Ok(outcomes.collect())
}
