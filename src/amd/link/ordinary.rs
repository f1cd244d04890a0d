//! The code objects of ordinary sources. clang has made them already, unless the build is incremental.

use std::slice;

use super::codegen::Codegen;
use super::machine_code;
use crate::amd::compile::compiler::Compiler;
use crate::amd::context::Context;
use crate::device::code::{OrdinaryCode, OrdinaryForm};
use crate::device::machine_code::{CodeObject, Job, Rejection};
use crate::device::visible;
use crate::error::Result;
use crate::formats::target::Target;
use crate::plan;

/// For each source, a code object for each target.
pub(crate) fn code_objects(
    context: &Context,
    compiler: &Compiler,
    codegen: &Codegen,
    sources: &[OrdinaryCode],
) -> Result<Vec<Vec<CodeObject>>> {
    let mut from_slices = from_slices(context, compiler, codegen, sources)?.into_iter();
    let of_source = |source: &OrdinaryCode| match &source.form {
        OrdinaryForm::CodeObjects(code_objects) => code_objects.clone(),
        OrdinaryForm::Unlinked(_) => from_slices.by_ref().take(context.targets.len()).collect(),
    };
    Ok(sources.iter().map(of_source).collect())
}

/// The code objects of the sources that are not yet optimised, by source and then by target.
fn from_slices(
    context: &Context,
    compiler: &Compiler,
    codegen: &Codegen,
    sources: &[OrdinaryCode],
) -> Result<Vec<CodeObject>> {
    let records = sources.iter().filter_map(|source| match &source.form {
        OrdinaryForm::Unlinked(record) => Some(record),
        OrdinaryForm::CodeObjects(_) => None,
    });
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
    let mut joined = machine_code::generate(context, codegen, &Vec::from_iter(jobs))?.into_iter();

    let mut outcomes: Vec<(&plan::Unit, &Target, _)> = Vec::new();
    for (unit, target, slices) in &planned {
        let outcome = slices.as_ref().map_err(Clone::clone).and_then(|_| {
            let attempt = joined.next().expect("each plan has a job");
            attempt.map_err(|Rejection(message)| format!("its cut code did not link: {message}"))
        });
        outcomes.push((unit, target, outcome));
    }
    context.jobs.map(&outcomes, |(unit, target, outcome)| match outcome {
        Ok(joined) => Ok(joined.code_objects[0].clone()),
        Err(why) => {
            context.explain(|| format!("uncut {}: {why}", unit.record.source));
            let blob = compiler.whole_code_object(unit.record, target)?;
            Ok(CodeObject { target: (*target).clone(), blob })
        }
    })
}
