//! Compiles the slices of many code objects at once, and joins each one's.

use super::codegen::{Codegen, Compiled};
use crate::device::machine_code::{Attempt, CodeObject, Job, Joined};
use crate::error::Result;
use crate::formats::digest::Digest;

pub(crate) fn generate(codegen: &Codegen, jobs: &[Job]) -> Result<Vec<Attempt<Joined>>> {
    let slices: Vec<Vec<_>> =
        jobs.iter().map(|job| job.slices.iter().map(|it| (job, it)).collect()).collect();
    let compiled = codegen.context.jobs.map_groups(
        &slices,
        |(_, slice)| slice.weight,
        |(job, slice)| codegen.compile(slice, job.target, job.slices.len() == 1),
    )?;
    let compiled: Vec<_> = jobs.iter().zip(compiled).collect();
    codegen.context.jobs.map(&compiled, |(job, slices)| {
        let slices = match slices.iter().cloned().collect::<Attempt<Vec<Compiled>>>() {
            Ok(slices) => slices,
            Err(rejection) => return Ok(Err(rejection)),
        };
        let ir = Digest::of_all(slices.iter().map(|slice| slice.ir));
        let joined = codegen.join(job.serves, job.target, &slices)?;
        Ok(joined.map(|code_object| {
            let code_objects = vec![CodeObject { target: job.target.clone(), blob: code_object }];
            Joined { code_objects, ir }
        }))
    })
}
