//! Builds with real nvcc. No GPU is needed: `tests/on-gpu` has what runs on one.

#![allow(clippy::disallowed_methods, reason = "tests read variables and start processes")]

mod choosing;
#[cfg(feature = "cli")]
mod command_line;
mod crates;
mod cuda;
mod flags;
mod outputs;
mod rebuilds;
#[path = "../standalone/mod.rs"]
mod standalone;
#[path = "../support/mod.rs"]
mod support;
