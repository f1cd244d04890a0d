//! Reads the textual LLVM IR that clang prints, as far as linking needs it, and cuts it up.
//!
//! We read text and not bitcode, because its top level has barely changed between LLVM versions,
//! and a function's body can be copied without being understood. The reader accepts only what it
//! knows. For anything else it returns [`NotUnderstood`], and the unit is then linked uncut.

mod addresses;
mod bodies;
mod extract;
mod global;
mod listing;
mod mentions;
pub(crate) mod metadata;
mod module;
mod names;
mod outline;
mod scan;
mod summarise;
mod summary;
#[cfg(test)]
mod tests;

pub(crate) use addresses::Fate;
pub(crate) use bodies::add_wordings;
pub(crate) use extract::{Role, extract};
pub(crate) use listing::{Definition, Listing};
pub(crate) use module::{Module, without_source_name};
pub(crate) use names::{name_bytes, name_of};
pub(crate) use outline::outline;
pub(crate) use summarise::summarise;
pub(crate) use summary::{Binding, Escape, Kind, Summary, Symbol, SymbolId, Traffic, Wording};

/// Begins a file of IR that is not text.
pub const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
