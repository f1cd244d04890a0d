//! Allocations and their parts, without element types.

use std::ffi::{c_int, c_uint};
use std::ops::{Bound, Range, RangeBounds};
use std::{fmt, ptr};

use crate::device::Device;
use crate::error::{Result, fail};
use crate::order::{Access, History};
use crate::queue::Queue;
use crate::runtime::Raw;

/// Who allocated some memory, and where.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Device,
    Pinned,
    /// Another crate, on a device.
    Foreign,
}

pub(crate) struct Allocation {
    /// Null if we allocated no bytes.
    address: Raw,
    bytes: usize,
    origin: Origin,
    pub device: Device,
    pub history: History,
}

// SAFETY: it owns its memory as a `Vec` does, and any thread may call the runtime.
unsafe impl Send for Allocation {}
// SAFETY: the types around it write only through `&mut`, and the history is behind a lock.
unsafe impl Sync for Allocation {}

fn size_of_array<T>(len: usize) -> Result<usize> {
    let element = size_of::<T>();
    match len.checked_mul(element).filter(|&bytes| isize::try_from(bytes).is_ok()) {
        Some(bytes) => Ok(bytes),
        None => fail!(WrongSize, "{len} elements of {element} bytes are too many for one buffer"),
    }
}

pub(crate) fn check_alignment<T>(address: Raw) -> Result<()> {
    let (name, align) = (std::any::type_name::<T>(), align_of::<T>());
    if address.addr() % align != 0 {
        fail!(
            WrongSize,
            "`{name}` needs an address that is a multiple of {align}, not {address:?}"
        );
    }
    Ok(())
}

impl Allocation {
    /// Room for `len` elements, whose bytes are whatever was there before.
    pub fn new<T>(origin: Origin, len: usize) -> Result<Self> {
        const FOR_ALL_DEVICES: c_uint = 1;
        let (bytes, device, mut address) =
            (size_of_array::<T>(len)?, Device::current()?, ptr::null_mut());
        // SAFETY: each only writes the address.
        device.enter(|runtime| unsafe {
            match origin {
                _ if bytes == 0 => Ok(()),
                Origin::Pinned => runtime.allocate_pinned(&mut address, bytes, FOR_ALL_DEVICES),
                _ => runtime.allocate(&mut address, bytes),
            }
        })?;
        let allocation = Self { address, bytes, origin, device, history: History::new() };
        check_alignment::<T>(address).map(|()| allocation)
    }

    /// # Safety
    ///
    /// There are `len` elements at `address`, which outlive the result and which only it uses.
    pub unsafe fn foreign<T>(address: Raw, len: usize) -> Result<Self> {
        const DEVICE_ORDINAL: c_int = 9;
        check_alignment::<T>(address)?;
        let (bytes, mut device) = (size_of_array::<T>(len)?, Device::current()?);
        if bytes > 0 {
            let mut index = 0;
            // SAFETY: it looks the address up, and writes the number.
            unsafe { device.runtime.pointer_attribute(&mut index, DEVICE_ORDINAL, address)? };
            device = Device::get(index as usize)?;
        }
        Ok(Self { address, bytes, origin: Origin::Foreign, device, history: History::new() })
    }

    pub fn whole(&self) -> Region<'_> {
        Region { address: self.address, bytes: self.bytes, allocation: self }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // If we cannot tell that its work has ended, the memory is better lost than used again.
        if self.whole().access(true).wait_on_host().is_err() || self.bytes == 0 {
            return;
        }
        // SAFETY: the memory is ours, and no work that we know of uses it. For kernels that got a
        // raw pointer, the runtime waits by itself.
        let free = self.device.enter(|runtime| unsafe {
            match self.origin {
                Origin::Device => runtime.free(self.address),
                Origin::Pinned => runtime.free_pinned(self.address),
                Origin::Foreign => Ok(()),
            }
        });
        free.ok();
    }
}

/// Some bytes of a buffer, through which work on them keeps its order.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub(crate) address: Raw,
    pub(crate) bytes: usize,
    pub(crate) allocation: &'a Allocation,
}

// SAFETY: it stands for a reference into an `Allocation`, which is `Sync`.
unsafe impl Send for Region<'_> {}
// SAFETY: the same.
unsafe impl Sync for Region<'_> {}

impl<'a> Region<'a> {
    #[inline]
    pub(crate) fn access(self, writes: bool) -> Access<'a> {
        let start = self.address.addr();
        let (history, is_whole) = (&self.allocation.history, self.bytes == self.allocation.bytes);
        Access { history, addresses: start..start + self.bytes, is_whole, writes }
    }

    pub(crate) fn is_on_host(self) -> bool {
        self.allocation.origin == Origin::Pinned
    }

    /// The elements in `range`, which lies within it.
    pub(crate) fn elements<T>(self, range: &Range<usize>) -> Self {
        let address = self.address.wrapping_byte_add(range.start * size_of::<T>());
        Self { address, bytes: range.len() * size_of::<T>(), ..self }
    }

    /// Waits for earlier work that conflicts, and gives the stream for a blocking method's own.
    pub(crate) fn settle(self, writes: bool) -> Result<Queue> {
        self.access(writes).wait_on_host().map(|()| Queue::default_of(self.allocation.device))
    }
}

impl fmt::Debug for Region<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} bytes at {:?}", self.bytes, self.address)
    }
}

/// `range`, if it lies within `len` elements.
pub(crate) fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start > end || end > len {
        fail!(WrongSize, "{start}..{end} is not a part of {len} elements");
    }
    Ok(start..end)
}
