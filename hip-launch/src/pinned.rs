//! Host memory that a device can copy while the host goes on.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::{fmt, slice};

use bytemuck::AnyBitPattern;

use crate::error::Result;
use crate::memory::{Allocation, Origin, Region};

/// An array in page-locked host memory, which every device can reach. A
/// [`Stream::copy`](crate::Stream::copy) between it and a buffer returns at once.
///
/// ```no_run
/// let mut host = hip_launch::Pinned::<f32>::zeroed(1024)?;
/// host.as_mut_slice()?.fill(1.5);
/// # Ok::<(), hip_launch::Error>(())
/// ```
pub struct Pinned<T> {
    allocation: Allocation,
    len: usize,
    element: PhantomData<T>,
}

impl<T: AnyBitPattern> Pinned<T> {
    /// `len` elements whose bytes are all zero.
    pub fn zeroed(len: usize) -> Result<Self> {
        let allocation = Allocation::new::<T>(Origin::Pinned, len)?;
        let pinned = Self { allocation, len, element: PhantomData };
        // SAFETY: the new allocation has room for so many.
        unsafe { pinned.start().write_bytes(0, len) };
        Ok(pinned)
    }

    /// A copy of `values`.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        let mut pinned = Self::zeroed(values.len())?;
        pinned.as_mut_slice()?.copy_from_slice(values);
        Ok(pinned)
    }

    /// Waits for the copies that write it, and gives the elements.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.wait(false)?;
        // SAFETY: no copy writes it now, and to start one takes `&mut self`. Any bytes are valid.
        Ok(unsafe { slice::from_raw_parts(self.start(), self.len) })
    }

    /// Waits for the copies that read or write it, and gives the elements.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.wait(true)?;
        // SAFETY: no copy uses it now, and none can start while it is borrowed.
        Ok(unsafe { slice::from_raw_parts_mut(self.start(), self.len) })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn region(&self) -> Region<'_> {
        self.allocation.whole()
    }

    fn wait(&self, writes: bool) -> Result<()> {
        self.allocation.history.expect_waits();
        self.region().access(writes).wait_on_host()
    }

    /// Even an empty slice needs an address that is not null.
    fn start(&self) -> *mut T {
        NonNull::new(self.region().address.cast()).unwrap_or(NonNull::dangling()).as_ptr()
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Pinned").field("len", &self.len).finish_non_exhaustive()
    }
}
