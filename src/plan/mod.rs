//! Decides which images to make, and what goes into each. It reads only summaries, and touches
//! neither files nor processes. `docs/design.md` explains the model and its words.

mod checks;
mod explain;
mod image;
mod packing;
mod planner;
mod pointers;
mod program;
mod reach;
mod sets;
mod slices;
#[cfg(test)]
mod tests;
mod ties;
mod uncut;
mod unit;

pub(crate) use explain::{Problem, Reason, Undefined};
pub(crate) use image::{Claim, Claims, HeldVariable, Image, Part, Slice, Uncut};
pub(crate) use planner::{Request, definitions, plan, self_contained, standalone};
pub(crate) use unit::{LiveImage, Unit};
