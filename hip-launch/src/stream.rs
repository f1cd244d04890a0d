//! Work that runs beside other work.

use crate::copy::{self, Destination, Source};
use crate::device::Device;
use crate::error::Result;
use crate::event::{Event, Timing};
use crate::queue::Queue;

/// A queue of launches and copies on the device that was current when it was made.
///
/// Its work runs in order, and beside that of other streams unless both use the same bytes of a
/// buffer and one writes them. Dropping it does not wait, and its work goes on.
///
/// ```no_run
/// use hip_launch::{Buffer, Pinned, Stream};
///
/// let (up, down) = (Stream::new()?, Stream::new()?);
/// let (mut host, mut device) = (Pinned::from_slice(&[1, 2, 3])?, Buffer::uncleared(3)?);
/// up.copy(&host, &mut device)?;
/// down.copy(&device, &mut host)?;
/// assert_eq!(host.as_slice()?, [1, 2, 3]);
/// # Ok::<(), hip_launch::Error>(())
/// ```
#[derive(Debug)]
pub struct Stream(pub(crate) Queue);

impl Stream {
    /// A stream of the current device.
    pub fn new() -> Result<Self> {
        Queue::acquire(Device::current()?).map(Self)
    }

    /// Copies all of `from` to `to`, which must have the same length and may be on another device.
    ///
    /// It returns at once, unless one is a plain slice or both are on the host. Then it returns when
    /// it has copied.
    pub fn copy<T>(&self, mut from: impl Source<T>, mut to: impl Destination<T>) -> Result<()> {
        // SAFETY: both have elements of `T`, and every destination is a mutable borrow.
        unsafe { copy::copy(self.0, from.end(), to.end(), size_of::<T>()) }
    }

    /// Waits until its work has finished, and reports a kernel that failed.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// The point after all the work that it has been given so far.
    pub fn record(&self) -> Result<Event> {
        self.0.record(Timing::On)
    }

    /// Makes its later work wait for `event`, which may be of another device. Buffers need none.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.0.wait(event)
    }

    /// The device that it runs on.
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// The `hipStream_t` or `CUstream`, for a library or a host function. Do not destroy it.
    pub fn as_raw<T>(&self) -> *mut T {
        self.0.handle() as *mut T
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.0.release();
    }
}
