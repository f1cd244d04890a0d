//! What a vendor's linker is asked for, and what it gives.

use crate::context::Tools;
use crate::error::{Error, LinkCause};
use crate::formats::digest::Digest;
use crate::formats::elf::Registered;
use crate::formats::target::Target;
use crate::plan::{Slice, Unit};

/// The code of one image for one target.
pub(crate) struct Job<'a> {
    pub serves: &'a [&'a Unit<'a>],
    pub target: &'a Target,
    /// The slices to compile and join. There is always at least one.
    pub slices: &'a [Slice<'a>],
}

/// The result of a [`Job`].
pub(crate) struct Joined {
    /// The first code object is for the job's target. nvcc may add PTX, from which the driver
    /// compiles code for later GPUs.
    pub code_objects: Vec<CodeObject>,
    /// A hash of what was linked, which does not depend on the linking crate's flags.
    pub ir: Digest,
}

/// A file that the runtime can load on GPUs of one target.
#[derive(Clone)]
pub(crate) struct CodeObject {
    pub target: Target,
    pub blob: Digest,
}

/// LLVM refused code that we had cut. The fault may be ours or the user's, and only linking the
/// code uncut can tell. This holds the first line that LLVM printed.
#[derive(Clone)]
pub(crate) struct Rejection(pub String);

impl Rejection {
    /// The id of each of `units` with the message, as the planner wants to be told.
    pub fn of_each(&self, units: &[&Unit]) -> Vec<(String, String)> {
        units.iter().map(|unit| (unit.record.id.clone(), self.0.clone())).collect()
    }
}

pub(crate) type Attempt<T> = std::result::Result<T, Rejection>;

/// Names a set of units in a message.
pub(crate) fn describe(units: &[&Unit]) -> String {
    match units {
        [] => String::new(),
        [only] => only.record.source.clone(),
        [first, rest @ ..] => format!("{} and {} more", first.record.source, rest.len()),
    }
}

/// Tells how a code object differs from what a host object registers under a name, if it does.
pub(crate) type Check<'a> = Box<dyn Fn(&str, &Registered) -> Option<Mismatch> + 'a>;

pub(crate) enum Mismatch {
    Missing,
    Size { host: u64, device: u64 },
}

/// The error for a tool's output that is no code object. `problem` says why not.
pub(crate) fn no_code_object(tools: &Tools, target: &Target, problem: impl ToString) -> Error {
    let (toolchain, target) = (tools.name.clone(), target.to_string());
    Error::of(LinkCause::NoCodeObject { toolchain, target, problem: problem.to_string() })
}
