//! What any program needs of the system: processes, threads, paths and files.

pub(crate) mod command;
pub(crate) mod draft;
pub(crate) mod jobs;
pub(crate) mod once;
pub(crate) mod os;
pub(crate) mod paths;
pub(crate) mod progress;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose data stays valid even if another thread panicked.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
