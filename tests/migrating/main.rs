//! What people do with hipcc and with `cc` works here too.

mod diagnostics;
mod drawn_flags;
mod flags;
mod host_sources;
mod like_cc;
mod reading_code;
mod runtimes;
#[path = "../standalone/mod.rs"]
mod standalone;
#[path = "../support/mod.rs"]
mod support;
