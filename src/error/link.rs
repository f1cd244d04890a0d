//! Errors of the link stage.

use super::ErrorKind;

#[derive(Debug, thiserror::Error)]
pub enum LinkCause {}

impl LinkCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match *self {}
    }
}
