//! The counters through which the runtime learns that a packet is complete.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI64, AtomicU64};

use crate::driver::{clock, events};

/// The start of `amd_signal_t`.
#[repr(C)]
struct Fields {
    _kind: i64,
    value: AtomicI64,
    /// Not zero if a thread may sleep on the event below.
    event_mailbox: u64,
    event: u32,
    _reserved: u32,
    started: AtomicU64,
    ended: AtomicU64,
}

/// A signal that a packet names.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Signal(NonNull<Fields>);

impl Signal {
    fn fields(&self) -> &Fields {
        // SAFETY: the runtime keeps a signal until the packets that name it are complete.
        unsafe { self.0.as_ref() }
    }

    pub fn value(self) -> i64 {
        self.fields().value.load(SeqCst)
    }

    /// Reports the end of a packet that began at the time `started`.
    pub fn complete(self, started: u64) {
        let fields = self.fields();
        fields.started.store(started, SeqCst);
        fields.ended.store(clock::now(), SeqCst);
        // The runtime may free the signal as soon as its value changes.
        let event = (fields.event_mailbox != 0).then_some(fields.event);
        fields.value.fetch_sub(1, SeqCst);
        if let Some(event) = event {
            events::set(event);
        }
    }
}
