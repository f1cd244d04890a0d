//! Precompiled headers, which spare most compiles the parsing of HIP's headers and the user's.

pub(crate) mod choice;
mod common_header;
mod device_variables;
pub(crate) mod directives;
mod initialisers;
pub(crate) mod lost_state;
pub(crate) mod pch;
mod preamble;
mod preamble_check;
mod prelude;
mod preprocessed;
mod shared_headers;
