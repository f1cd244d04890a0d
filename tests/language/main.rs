//! C++ that is spread over files and crates behaves as it does after clang's own link.
//!
//! - `cases` has programs that were once built wrongly, each with its right values.
//! - `differential` generates programs from `features`, and compares them with clang's.
//!
//! Neither runs Cargo, which would take most of their time: see `building`.

#![allow(clippy::disallowed_methods, reason = "tests read variables and start processes")]

mod building;
mod cases;
mod differential;
mod features;
mod generate;
mod program;
#[path = "../differential/random.rs"]
mod random;
mod running;
#[path = "../support/mod.rs"]
mod support;
