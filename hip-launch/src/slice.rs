//! Parts of buffers. Any bytes are a valid element of each, as they are of its buffer.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use bytemuck::AnyBitPattern;

use crate::error::{Result, fail};
use crate::memory::{Region, check_alignment, within};

/// A part of a [`Buffer`](crate::Buffer).
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a, T> {
    pub(crate) region: Region<'a>,
    len: usize,
    element: PhantomData<fn(T) -> T>,
}

/// A part of a [`Buffer`](crate::Buffer) that may be written.
#[derive(Debug)]
pub struct SliceMut<'a, T>(pub(crate) Slice<'a, T>);

/// Memory that one launch may take several times, to read and to write. See
/// [`Buffer::in_place`](crate::Buffer::in_place).
#[derive(Clone, Copy, Debug)]
pub struct InPlace<'a, T> {
    pub(crate) slice: Slice<'a, T>,
    /// Copies in two threads could start conflicting work at the same time.
    one_thread: PhantomData<*mut T>,
}

impl<'a, T: Copy> Slice<'a, T> {
    /// `region` has `len` elements.
    pub(crate) fn new(region: Region<'a>, len: usize) -> Self {
        Self { region, len, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device address of the first element.
    pub fn as_ptr(&self) -> *const T {
        self.region.address.cast()
    }

    /// A part of this part.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = within(range, self.len)?;
        Ok(Self::new(self.region.elements::<T>(&range), range.len()))
    }

    /// Like [`Buffer::cast`](crate::Buffer::cast).
    pub fn cast<U: AnyBitPattern>(self) -> Result<Slice<'a, U>> {
        let (bytes, element, name) =
            (self.region.bytes, size_of::<U>(), std::any::type_name::<U>());
        if bytes.checked_rem(element) != Some(0) {
            fail!(WrongSize, "{bytes} bytes are no whole number of `{name}`, which has {element}");
        }
        check_alignment::<U>(self.region.address)?;
        Ok(Slice::new(self.region, bytes / element))
    }

    /// Like [`Buffer::to_vec`](crate::Buffer::to_vec).
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(self.len);
        // SAFETY: the vector has room for the elements, and the copy fills all of them.
        unsafe {
            self.read(values.as_mut_ptr())?;
            values.set_len(self.len);
        }
        Ok(values)
    }

    /// Like [`Buffer::copy_to_slice`](crate::Buffer::copy_to_slice).
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
        self.check_len(values.len())?;
        // SAFETY: the slice has as many elements.
        unsafe { self.read(values.as_mut_ptr()) }
    }

    unsafe fn read(&self, to: *mut T) -> Result<()> {
        let Region { address, bytes, .. } = self.region;
        // SAFETY: the caller has room for the elements, outside our allocation.
        unsafe { self.region.settle(false)?.copy_now(address, to.cast(), bytes) }
    }

    fn check_len(&self, len: usize) -> Result<()> {
        if len != self.len {
            fail!(WrongSize, "the buffer has {} elements, but the slice has {len}", self.len);
        }
        Ok(())
    }
}

impl<'a, T: Copy> SliceMut<'a, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The device address of the first element.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.region.address.cast()
    }

    /// A part of this part, for reading.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.0.slice(range)
    }

    /// A part of this part.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.0.slice(range).map(SliceMut)
    }

    /// Like [`Buffer::split_at_mut`](crate::Buffer::split_at_mut).
    pub fn split_at_mut(self, middle: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.slice(..middle)?), Self(self.0.slice(middle..)?)))
    }

    /// Like [`Buffer::cast_mut`](crate::Buffer::cast_mut).
    pub fn cast<U: AnyBitPattern>(self) -> Result<SliceMut<'a, U>> {
        self.0.cast().map(SliceMut)
    }

    /// Like [`Buffer::in_place`](crate::Buffer::in_place).
    pub fn in_place(self) -> InPlace<'a, T> {
        InPlace { slice: self.0, one_thread: PhantomData }
    }

    /// Like [`Buffer::copy_from_slice`](crate::Buffer::copy_from_slice).
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        self.0.check_len(values.len())?;
        let (region, from) = (self.0.region, values.as_ptr().cast_mut().cast());
        // SAFETY: both have as many elements, and no slice can lie in our allocation.
        unsafe { region.settle(true)?.copy_now(from, region.address, region.bytes) }
    }

    /// Like [`Buffer::fill`](crate::Buffer::fill).
    pub fn fill(&mut self, value: T) -> Result<()> {
        const BYTES_FROM_HOST: usize = 4096;
        let (region, len) = (self.0.region, self.len());
        if region.bytes == 0 {
            return Ok(());
        }
        let queue = region.settle(true)?;
        let first = vec![value; len.min(BYTES_FROM_HOST.div_ceil(size_of::<T>()))];
        self.slice_mut(..first.len())?.copy_from_slice(&first)?;
        // The device doubles what is filled, which works for elements of any size.
        let (mut filled, mut result) = (size_of_val(&first[..]), Ok(()));
        while filled < region.bytes && result.is_ok() {
            let (rest, bytes) = (region.address.wrapping_byte_add(filled), region.bytes - filled);
            // SAFETY: both parts lie in the region, one after the other, and we wait below.
            result = unsafe { queue.copy(region.address, rest, bytes.min(filled)) };
            filled *= 2;
        }
        result.and(queue.synchronize())
    }
}
