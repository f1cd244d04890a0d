//! Builds HIP (AMD GPU) code from a `build.rs`, and shares device code between crates.
//!
//! ```no_run
//! // math/build.rs, with `links = "math"` in math/Cargo.toml
//! hip_build::HipBuild::new()
//!     .rdc_sources(["hip/lerp.hip", "hip/table.hip"])
//!     .export_include("include")
//!     .compile("math");
//! ```
//!
//! ```no_run
//! // blur/build.rs: blur depends on math, and its kernels call math's `__device__` functions
//! hip_build::HipBuild::new().rdc_source("hip/blur.hip").compile("blur");
//! ```
//!
//! A program behaves as if one whole-program `-fgpu-rdc` link had made it, or the build fails and
//! says what to change. An edit rebuilds its own file and the kernels that call it.
//!
//! There is no default GPU architecture: whoever builds the program sets `HIP_BUILD_ARCH`, unless
//! the machine has a GPU. Start at [`HipBuild`]. The manual is in the package's `docs` folder.

#![warn(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::disallowed_methods)]
#![allow(clippy::question_mark, reason = "nanoserde's derive trips it")]

mod arch;
mod archive;
mod artifacts;
mod builder;
mod cache;
mod cargo;
mod command;
mod compile;
mod config;
mod context;
mod digest;
mod elf;
mod env;
mod error;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal;
mod ir;
mod jobs;
mod link;
mod manifest;
mod objects;
mod os;
mod package;
mod paths;
mod pipeline;
mod plan;
mod runtime;
mod script;
mod summaries;
mod symbol_name;
mod toolchain;

pub use arch::local_gpus;
pub use artifacts::Artifacts;
pub use builder::HipBuild;
pub use config::Output;
pub use error::{Error, ErrorKind};
pub use toolchain::Toolchain;

/// Has `cargo test` compile the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/api.md")]
#[doc = include_str!("../docs/getting-started.md")]
#[doc = include_str!("../docs/sharing-device-code.md")]
struct Manual;
