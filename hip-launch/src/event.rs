//! Points in a stream's work.

use std::ffi::c_uint;
use std::time::Duration;

use crate::device::Device;
use crate::error::{Result, fail};
use crate::runtime::Handle;

/// The point that a stream's work had reached when [`Stream::record`](crate::Stream::record) was
/// called.
#[derive(Debug)]
pub struct Event {
    device: Device,
    pub(crate) handle: Handle,
}

/// The flags of an event. One that keeps no time is quicker to record.
#[derive(Clone, Copy)]
pub(crate) enum Timing {
    On = 0,
    Off = 2,
}

impl Event {
    /// # Safety
    ///
    /// `stream` is a stream of `device`.
    pub(crate) unsafe fn record(device: Device, stream: Handle, timing: Timing) -> Result<Self> {
        device.enter(|runtime| {
            let mut handle = 0;
            // SAFETY: it only writes the handle.
            unsafe { runtime.create_event(&mut handle, timing as c_uint)? };
            let event = Self { device, handle };
            // SAFETY: the event and the stream are of one device.
            unsafe { runtime.record_event(handle, stream) }.map(|()| event)
        })
    }

    /// Waits until the stream has passed this point.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event exists.
        self.device.enter(|runtime| unsafe { runtime.synchronize_event(self.handle) })
    }

    /// Waits for both events, and gives the time on the device from `earlier` to this one. That is
    /// zero if `earlier` came later.
    pub fn elapsed_since(&self, earlier: &Event) -> Result<Duration> {
        let (start, end) = (earlier.device, self.device);
        if start != end {
            fail!(WrongDevice, "the events are of {start:?} and {end:?}, whose clocks differ");
        }
        earlier.synchronize().and_then(|()| self.synchronize())?;
        let mut milliseconds = 0.0;
        // SAFETY: both events exist, and it only writes the number.
        end.enter(|it| unsafe { it.time_between(&mut milliseconds, earlier.handle, self.handle) })?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }

    /// The `hipEvent_t` or `CUevent`, for another crate. It is valid until the event is dropped.
    pub fn as_raw<T>(&self) -> *mut T {
        self.handle as *mut T
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours. The runtime keeps it for as long as a stream waits for it.
        self.device.enter(|runtime| unsafe { runtime.destroy_event(self.handle) }).ok();
    }
}
