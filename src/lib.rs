//! Builds HIP code for AMD and NVIDIA GPUs from a `build.rs`, and shares device code between crates.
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
//! says what to change. An edit costs the kernels that it changes, however large the file or the
//! program.
//!
//! There is no default GPU architecture: whoever builds the program sets `HIP_BUILD_ARCH`, unless
//! the machine has a GPU. Start at [`HipBuild`]. The manual is in the package's `docs` folder.

#![warn(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::disallowed_methods)]

mod amd;
mod api;
mod bindings;
mod cache;
mod call;
mod cargo;
mod context;
mod device;
mod error;
mod formats;
mod host;
mod link;
mod nvidia;
mod pipeline;
mod plan;
mod runner;
mod settings;
mod sources;
mod sys;
mod vendor;

pub use amd::toolchain::{Toolchain, local_gpus};
pub use api::artifacts::Artifacts;
pub use api::builder::HipBuild;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use api::{fuzzing, internal};
pub use error::{Error, ErrorKind};
pub use formats::target::Platform;
pub use settings::bindings::Module;
pub use settings::request::Output;

/// Has `cargo test` compile the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/api.md")]
#[doc = include_str!("../docs/calling-kernels.md")]
#[doc = include_str!("../docs/getting-started.md")]
#[doc = include_str!("../docs/migrating.md")]
#[doc = include_str!("../docs/one-source.md")]
#[doc = include_str!("../docs/sharing-device-code.md")]
struct Manual;
