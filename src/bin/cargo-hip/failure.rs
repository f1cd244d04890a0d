//! How a command fails.

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A mistake in the command that clap cannot see. It gets clap's exit code.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongUsage(pub String);
