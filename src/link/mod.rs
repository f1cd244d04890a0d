//! Carries out the planner's decisions with either vendor's linker, and checks the results.

mod emit;
mod images;
mod linker;
mod loadable;
mod modules;
mod ordinary;
mod verify;

pub(crate) use emit::{Emitted, check_outputs, emit, emit_placeholders};
pub(crate) use linker::plan_and_link;
pub(crate) use modules::{ModuleFile, link_modules, module_placeholders};
pub(crate) use verify::verify;
