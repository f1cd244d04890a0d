//! Carries out the planner's decisions: generates machine code, wraps each image in a host object,
//! and puts all objects into archives.

mod archives;
mod assembly;
mod bundle;
mod codegen;
mod emit;
mod host_libraries;
mod images;
mod linked;
mod linker;
mod loader_path;
mod machine_code;
mod modules;
mod on_demand;
mod ordinary;
mod refusal;
mod remarks;
mod runtimes;
mod verify;
mod visible;
mod wrapper;

pub(crate) use archives::Archives;
pub(crate) use emit::{Emitted, check_outputs, emit_placeholders};
pub(crate) use host_libraries::tell_cargo;
pub(crate) use linker::Linker;
pub(crate) use modules::{ModuleFile, module_placeholders};
pub(crate) use verify::verify;
