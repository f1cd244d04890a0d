//! A stream of any origin: a device's default one, one of ours, or another crate's.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::device::Device;
use crate::error::Result;
use crate::event::{Event, Timing};
use crate::runtime::{Handle, Raw};
use crate::sync::lock;

/// Our streams are used again and never destroyed. So a buffer may remember one, and a `Launch` may
/// name one, without keeping it alive.
static IDLE: Mutex<Vec<Queue>> = Mutex::new(Vec::new());
static IN_USE: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Queue {
    pub device: Device,
    handle: Handle,
    /// Another crate may destroy its stream, so we use one only during the call that names it.
    is_foreign: bool,
}

impl Queue {
    pub fn default_of(device: Device) -> Self {
        Self { device, handle: 0, is_foreign: false }
    }

    /// # Safety
    ///
    /// `handle` is a stream of `device`, for as long as this value is used.
    pub unsafe fn foreign(device: Device, handle: Handle) -> Self {
        Self { device, handle, is_foreign: handle != 0 }
    }

    /// A stream that nothing else has, until [`release`](Self::release).
    pub fn acquire(device: Device) -> Result<Self> {
        // Without flags a stream keeps order with the default stream, on which C++ code, variables
        // and the blocking methods of buffers work.
        const FLAGS: u32 = 0;
        let (mut idle, mut handle) = (lock(&IDLE), 0);
        match idle.iter().position(|queue| queue.device == device) {
            Some(at) => handle = idle.remove(at).handle,
            // SAFETY: it only writes the handle.
            None => device.enter(|runtime| unsafe { runtime.create_stream(&mut handle, FLAGS) })?,
        }
        IN_USE.fetch_add(1, Ordering::Relaxed);
        Ok(Self { device, handle, is_foreign: false })
    }

    pub fn release(self) {
        IN_USE.fetch_sub(1, Ordering::Relaxed);
        lock(&IDLE).push(self);
    }

    pub fn several_are_in_use() -> bool {
        IN_USE.load(Ordering::Relaxed) > 1
    }

    pub fn handle(self) -> Handle {
        self.handle
    }

    pub fn is_foreign(self) -> bool {
        self.is_foreign
    }

    /// An even number above 0 that no other stream has. Another crate's has none, since one handle
    /// may mean a different stream in each thread.
    #[inline]
    pub fn key(self) -> Option<usize> {
        let default = 2 * (self.device.index() + 1);
        (!self.is_foreign).then_some(if self.handle == 0 { default } else { self.handle })
    }

    pub fn is_surely(self, other: Self) -> bool {
        self.key().is_some() && self.key() == other.key()
    }

    /// Whether another crate is making a graph of its work, which then does not run yet.
    pub fn is_capturing(self) -> Result<bool> {
        let mut status = 0;
        if self.is_foreign {
            // SAFETY: the stream exists, and it only writes the number.
            self.device.enter(|it| unsafe { it.is_capturing(self.handle, &mut status) })?;
        }
        Ok(status != 0)
    }

    pub fn record(self, timing: Timing) -> Result<Event> {
        // SAFETY: the stream is the device's.
        unsafe { Event::record(self.device, self.handle, timing) }
    }

    pub fn wait(self, event: &Event) -> Result<()> {
        // SAFETY: both exist, and they may be of different devices.
        self.device.enter(|runtime| unsafe { runtime.wait_for_event(self.handle, event.handle, 0) })
    }

    pub fn synchronize(self) -> Result<()> {
        // SAFETY: the stream exists.
        self.device.enter(|runtime| unsafe { runtime.synchronize_stream(self.handle) })
    }

    /// Starts a copy.
    ///
    /// # Safety
    ///
    /// Both pointers are to so many bytes, which do not overlap and outlive the copy.
    pub unsafe fn copy(self, from: Raw, to: Raw, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.device.enter(|runtime| unsafe { runtime.copy(from, to, bytes, self.handle) })
    }

    /// Copies after the stream's earlier work, and returns when it has copied.
    ///
    /// # Safety
    ///
    /// Both pointers are to so many bytes, which do not overlap.
    pub unsafe fn copy_now(self, from: Raw, to: Raw, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise, and the copy ends before we return.
        unsafe { self.copy(from, to, bytes) }.and(self.synchronize())
    }
}
