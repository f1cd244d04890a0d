//! What was written against a release, and what a release stored, still works.

#![allow(clippy::disallowed_methods, reason = "tests start processes")]

#[cfg(feature = "cli")]
mod cache;
mod examples;
mod mixed_graphs;
mod release;
#[path = "../support/mod.rs"]
mod support;
