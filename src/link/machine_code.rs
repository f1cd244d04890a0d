//! Compiles the slices of many code objects at once, and joins each one's.

use super::codegen::{Attempt, Codegen, Compiled};
use crate::context::Context;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::plan::{Slice, Unit};

/// The code of one image for one target.
pub(super) struct Job<'a> {
    pub serves: &'a [&'a Unit<'a>],
    pub target: &'a Target,
    /// At least one.
    pub slices: &'a [Slice<'a>],
}

pub(super) struct Joined {
    pub code_object: Digest,
    /// A hash of the IR of all its slices.
    pub ir: Digest,
}

pub(super) fn generate(
    context: &Context,
    codegen: &Codegen,
    jobs: &[Job],
) -> Result<Vec<Attempt<Joined>>> {
    let slices: Vec<Vec<_>> =
        jobs.iter().map(|job| job.slices.iter().map(|it| (job, it)).collect()).collect();
    let compiled = context.jobs.map_groups(
        &slices,
        |(_, slice)| slice.weight,
        |(job, slice)| codegen.compile(slice, job.target, job.slices.len() == 1),
    )?;
    let compiled: Vec<_> = jobs.iter().zip(compiled).collect();
    context.jobs.map(&compiled, |(job, slices)| {
        let slices = match slices.iter().cloned().collect::<Attempt<Vec<Compiled>>>() {
            Ok(slices) => slices,
            Err(rejection) => return Ok(Err(rejection)),
        };
        let ir = Digest::of_all(slices.iter().map(|slice| slice.ir));
        let joined = codegen.join(job.serves, job.target, &slices)?;
        Ok(joined.map(|code_object| Joined { code_object, ir }))
    })
}
