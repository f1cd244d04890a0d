//! What a source is and what it reads, whichever compiler builds it.

pub(crate) mod assembler_files;
mod candidates;
pub(crate) mod compiled;
pub(crate) mod database;
pub(crate) mod described;
pub(crate) mod flag_files;
pub(crate) mod has_include;
pub(crate) mod headers;
pub(crate) mod inputs;
pub(crate) mod instances;
pub(crate) mod modules;
pub(crate) mod options;
pub(crate) mod prebuilt;
pub(crate) mod search;
pub(crate) mod shipped;
pub(crate) mod source;
pub(crate) mod unity;
