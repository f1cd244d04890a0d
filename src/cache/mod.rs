//! Remembers the result of every step under a hash of its inputs.
//!
//! Each library has a [`Store`] of its own in `OUT_DIR`. `HIP_BUILD_CACHE_DIR` adds a second cache
//! behind it, which is shared between profiles and checkouts.

mod files;
mod index;
pub(crate) mod shared;
mod step;
mod store;

pub(crate) use files::{Files, Stamp};
pub(crate) use step::Step;
pub(crate) use store::*;
