//! Turns sources into host objects and device code.
//!
//! clang reads a HIP source several times: once for the host, and once for each GPU target. We run
//! each of these *passes* as a command of its own, so that they run in parallel and are cached apart.

mod assembler_files;
mod candidates;
mod clang;
mod code;
mod common_header;
mod compiler;
mod configuration;
mod database;
mod debug_ir;
mod device_libs;
pub(crate) mod directives;
mod driver;
mod dry_run;
mod flag_reader;
mod flags;
pub(crate) mod has_include;
mod headers;
mod host;
mod host_link;
mod host_optimiser;
mod host_sources;
mod incremental;
mod initialisers;
mod ir_store;
mod language;
pub(crate) mod lost_state;
mod modules;
mod once;
mod pass;
mod pch;
mod preamble;
mod preamble_check;
mod prebuilt;
mod precompiled;
mod prelude;
mod preprocessed;
mod search;
mod shared_headers;
mod source_paths;
mod sources;
mod temporaries;
mod unity;
mod unity_statics;
mod user_flags;

pub(crate) use clang::HOST;
pub(crate) use code::{DeviceCode, HostCode, ModuleCode, OrdinaryCode, OrdinaryForm};
pub(crate) use compiler::Compiler;
pub(crate) use debug_ir::{DebugPass, Subject};
pub(crate) use driver::LinkFlags;
pub(crate) use flags::{definition, include_dirs};
pub(crate) use host_link::{HostLibrary, host_link};
pub(crate) use incremental::optimising_flag;
pub(crate) use ir_store::IrStore;
pub(crate) use temporaries::folder as temporaries_folder;
