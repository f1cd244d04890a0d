//! Turns the planner's slices into machine code with `lld`, and learns what the host's link needs.

pub(crate) mod assembly;
pub(crate) mod bundle;
pub(crate) mod codegen;
pub(crate) mod host_link;
pub(crate) mod machine_code;
mod remarks;
pub(crate) mod symbols;
