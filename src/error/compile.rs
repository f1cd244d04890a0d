//! Errors of the compile stage.

use super::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub enum CompileCause {}

impl CompileCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match *self {}
    }
}
