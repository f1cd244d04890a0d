//! Device memory that Rust owns.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::{fmt, ptr};

use bytemuck::AnyBitPattern;

use crate::error::{Cause, Result};
use crate::runtime::Runtime;

/// An array in the memory of the device that was current when it was made. It is freed on drop.
///
/// A kernel may write any bytes, so any bytes must be a valid `T`. That holds for numbers, arrays
/// of them, and the generated types that kernels point to.
///
/// ```no_run
/// let buffer = hip_launch::Buffer::from_slice(&[1.0f32, 2.0])?;
/// assert_eq!(buffer.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), hip_launch::Error>(())
/// ```
///
/// ```compile_fail
/// hip_launch::Buffer::from_slice(&[true]);
/// ```
pub struct Buffer<T: AnyBitPattern> {
    /// From `hipMalloc`, with room for `len` elements. It is null if they have no bytes.
    address: *mut T,
    len: usize,
}

// SAFETY: a buffer owns its memory as a `Vec` does, and any thread may call the runtime.
unsafe impl<T: AnyBitPattern + Send> Send for Buffer<T> {}
// SAFETY: no safe function writes through `&Buffer`.
unsafe impl<T: AnyBitPattern + Sync> Sync for Buffer<T> {}

impl<T: AnyBitPattern> Buffer<T> {
    /// The callers fill it before anyone can read it.
    fn allocate(len: usize) -> Result<Self> {
        let element = size_of::<T>();
        let bytes = len.checked_mul(element).filter(|&bytes| isize::try_from(bytes).is_ok());
        let bytes = bytes.ok_or(Cause::BufferTooLarge { len, element })?;
        let (runtime, mut address) = (Runtime::get()?, ptr::null_mut());
        if bytes > 0 {
            // SAFETY: it only writes the address.
            unsafe { runtime.hipMalloc(&mut address, bytes)? };
        }
        Ok(Self { address: address.cast(), len })
    }

    /// A copy of `values`.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        let mut buffer = Self::allocate(values.len())?;
        buffer.copy_from_slice(values).map(|()| buffer)
    }

    /// `len` elements whose bytes are all zero.
    pub fn zeroed(len: usize) -> Result<Self> {
        let (buffer, runtime) = (Self::allocate(len)?, Runtime::get()?);
        if !buffer.address.is_null() {
            // SAFETY: the allocation has this size, and null is the default stream.
            unsafe {
                runtime.hipMemset(buffer.address.cast(), 0, len * size_of::<T>())?;
                // Otherwise a kernel on another stream could start before the zeros are there.
                runtime.hipStreamSynchronize(ptr::null_mut())?;
            }
        }
        Ok(buffer)
    }

    /// Overwrites all elements. The lengths must be equal.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        if values.len() != self.len {
            return Err(Cause::LengthsDiffer { buffer: self.len, slice: values.len() }.into());
        }
        // SAFETY: both have `len` elements, and no slice can lie in our allocation.
        unsafe { Runtime::get()?.copy(values.as_ptr(), self.address, self.len) }
    }

    /// Waits for the kernels that were launched before, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.slice(..)?.to_vec()
    }

    /// A part, for a kernel's `const T*`.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        if start > end || end > self.len {
            return Err(Cause::OutOfRange { range: start..end, len: self.len }.into());
        }
        let address = self.address.wrapping_add(start);
        Ok(Slice { address, len: end - start, buffer: PhantomData })
    }

    /// A part, for a kernel's `T*`.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        Ok(SliceMut { address: self.slice(range)?.address.cast_mut(), buffer: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device address, for a struct's field or another crate. The host cannot read through it.
    pub fn as_ptr(&self) -> *const T {
        self.address
    }

    /// The device address, for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.address
    }
}

impl<T: AnyBitPattern> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Ok(runtime) = Runtime::get() {
            // SAFETY: the address is null or our own. `hipFree` first waits for running kernels.
            unsafe { runtime.hipFree(self.address.cast()).ok() };
        }
    }
}

impl<T: AnyBitPattern> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Buffer").field("address", &self.address).field("len", &self.len).finish()
    }
}

/// A part of a [`Buffer`].
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a, T> {
    pub(crate) address: *const T,
    len: usize,
    buffer: PhantomData<&'a [T]>,
}

impl<T: AnyBitPattern> Slice<'_, T> {
    /// Like [`Buffer::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(self.len);
        // SAFETY: the borrowed buffer and the new vector both have room for `len` elements. The
        // copy fills all of them before it returns, and any bytes are a valid `T`.
        unsafe {
            Runtime::get()?.copy(self.address, values.as_mut_ptr(), self.len)?;
            values.set_len(self.len);
        }
        Ok(values)
    }
}

/// A part of a [`Buffer`] that a kernel may write.
#[derive(Debug)]
pub struct SliceMut<'a, T> {
    pub(crate) address: *mut T,
    buffer: PhantomData<&'a mut [T]>,
}
