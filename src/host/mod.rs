//! The CPU's side of a program: plain C and C++, the objects that carry images, the archives, and
//! the libraries for the host's link.

pub(crate) mod archives;
pub(crate) mod code;
pub(crate) mod compiler;
pub(crate) mod exported;
pub(crate) mod libraries;
pub(crate) mod link_command;
mod loader_path;
mod runtimes;
pub(crate) mod sources;
pub(crate) mod wrapper;
