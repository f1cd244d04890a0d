//! What users call: the builder, and what it gives back.

pub(crate) mod artifacts;
pub(crate) mod builder;
mod builder_bindings;
mod builder_like_cc;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal;
mod leftovers;
mod script;
