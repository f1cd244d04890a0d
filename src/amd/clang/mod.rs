//! Speaks clang's language: words its flags, runs it, and asks what it would do.

pub(crate) mod arguments;
pub(crate) mod configuration;
pub(crate) mod driver;
pub(crate) mod dry_run;
pub(crate) mod flag_reader;
pub(crate) mod flags;
pub(crate) mod ptx;
pub(crate) mod run;
pub(crate) mod search;
pub(crate) mod source_paths;
pub(crate) mod user_flags;
