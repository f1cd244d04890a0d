//! Remembers the result of every step under a hash of its inputs.
//!
//! Each library has a [`Store`] of its own in `OUT_DIR`. Behind it are the [`Caches`] that libraries
//! share: one in the target folder, and one in `HIP_BUILD_CACHE_DIR` if that is set.

pub(crate) mod blob;
mod entry;
mod files;
mod index;
mod made;
mod outputs;
pub(crate) mod programs;
mod reading;
pub(crate) mod shared;
mod step;
mod store;
mod target;
mod task;

pub(crate) use files::{Files, Stamp};
pub(crate) use made::{Blobs, Warned, blobs};
pub(crate) use outputs::Outputs;
pub(crate) use reading::read_json;
pub(crate) use shared::Caches;
pub(crate) use step::{Input, Step};
pub(crate) use store::*;
pub(crate) use task::Task;
