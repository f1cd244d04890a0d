//! What we do with x86-64 objects that a compiler made: find the bitcode in one, read what it
//! registers with the runtime, and change its symbols.

mod cuda;
mod debug_paths;
mod edit;
mod embedded;
mod exports;
mod offload_binary;
#[cfg(feature = "cli")]
mod rebind;
mod registered;
#[cfg(test)]
mod tests;

pub(crate) use cuda::{
    LINKED_CODE, POINTER_MAGIC, RELOCATABLE_CODE, object_of_relocatable_code, relocatable_code,
};
pub use edit::Editor;
pub(crate) use edit::Place;
pub use embedded::{embedded_bitcode, holds_bitcode};
pub(crate) use exports::{Exports, Prefixes};
pub(crate) use registered::{ENTRIES, ENTRY_SIZE, MANAGED_SUFFIX, Registered, Registrations};
