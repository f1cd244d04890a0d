//! Everything that steers a build: what the build script asked for, and the environment.

pub(crate) mod env;
pub(crate) mod request;
