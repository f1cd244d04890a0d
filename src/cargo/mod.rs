//! What passes between a build script and Cargo: the package, manifests and directives.

pub(crate) mod links;
pub(crate) mod manifest;
pub(crate) mod package;
pub(crate) mod report;
