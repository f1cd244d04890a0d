//! Device code on its way from either vendor's compiler, through the planner, to its linker.

pub(crate) mod code;
pub(crate) mod host_uses;
pub(crate) mod machine_code;
mod on_demand;
pub(crate) mod refusal;
pub(crate) mod visible;
