//! Device memory that Rust owns.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use bytemuck::AnyBitPattern;

use crate::device::Device;
use crate::error::Result;
use crate::memory::{Allocation, Origin, Region};
use crate::slice::{InPlace, Slice, SliceMut};

/// An array in the memory of the device that was current when it was made.
///
/// Work on it happens in program order, whichever streams it is on. Its own methods wait for that
/// work and return when they are done, and so does `drop`, which frees it.
///
/// A kernel may write any bytes, so any bytes must be a valid `T`. That holds for numbers, arrays
/// of them, and the generated types that kernels point to.
///
/// ```no_run
/// let buffer = hip_launch::Buffer::from_slice(&[1.0f32, 2.0])?;
/// assert_eq!(buffer.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), hip_launch::Error>(())
/// ```
pub struct Buffer<T> {
    allocation: Allocation,
    len: usize,
    /// Any thread could make a `T` of any bytes, so the buffer may cross threads whatever `T` is.
    element: PhantomData<fn(T) -> T>,
}

/// `*const T` or `*mut T`.
pub trait RawPointer: Copy {}
impl<T> RawPointer for *const T {}
impl<T> RawPointer for *mut T {}

impl<T: RawPointer> Buffer<T> {
    /// A copy of device pointers, for a kernel's `T**`. It does not keep their buffers alive, and
    /// only one stream's own order holds for what a kernel reaches through them.
    pub fn from_pointers(pointers: &[T]) -> Result<Self> {
        Self::holding(pointers)
    }
}

impl<T: AnyBitPattern> Buffer<T> {
    /// A copy of `values`.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        Self::holding(values)
    }

    /// `len` elements whose bytes are all zero.
    pub fn zeroed(len: usize) -> Result<Self> {
        let buffer = Self::allocate(len)?;
        let Region { address, bytes, .. } = buffer.allocation.whole();
        if bytes > 0 {
            // SAFETY: the allocation has this size, and 0 is the default stream.
            buffer.device().enter(|runtime| unsafe {
                runtime.set_bytes(address, 0, bytes, 0)?;
                runtime.synchronize_stream(0)
            })?;
        }
        Ok(buffer)
    }

    /// `len` elements with whatever bytes the memory had, for a kernel or a copy to overwrite.
    pub fn uncleared(len: usize) -> Result<Self> {
        Self::allocate(len)
    }

    /// Device memory that another crate owns. Dropping the view waits for its work, and frees nothing.
    ///
    /// # Safety
    ///
    /// There are `len` elements at `address`. They stay allocated, and nothing else uses them, until
    /// the view has been dropped or its work has finished. The owner's earlier work has finished too.
    pub unsafe fn view(address: *mut T, len: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        let allocation = unsafe { Allocation::foreign::<T>(address.cast(), len)? };
        Ok(Self { allocation, len, element: PhantomData })
    }
}

impl<T: Copy> Buffer<T> {
    /// The callers know that any bytes are a valid `T`.
    fn allocate(len: usize) -> Result<Self> {
        Ok(Self {
            allocation: Allocation::new::<T>(Origin::Device, len)?,
            len,
            element: PhantomData,
        })
    }

    fn holding(values: &[T]) -> Result<Self> {
        let mut buffer = Self::allocate(values.len())?;
        buffer.copy_from_slice(values).map(|()| buffer)
    }

    pub(crate) fn whole(&self) -> Slice<'_, T> {
        Slice::new(self.allocation.whole(), self.len)
    }

    fn whole_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut(self.whole())
    }

    /// Overwrites all elements. The lengths must be equal.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        self.whole_mut().copy_from_slice(values)
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.whole_mut().fill(value)
    }

    /// Waits for the kernels that were launched before, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.whole().to_vec()
    }

    /// The same, into a slice of the same length.
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
        self.whole().copy_to_slice(values)
    }

    /// A part, for a kernel's `const T*` or a copy's source.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.whole().slice(range)
    }

    /// A part, for a kernel's `T*` or a copy's destination.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.slice(range).map(SliceMut)
    }

    /// The elements before `middle` and the rest. Work on one does not wait for work on the other.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(SliceMut<'_, T>, SliceMut<'_, T>)> {
        self.whole_mut().split_at_mut(middle)
    }

    /// The same bytes as elements of another type, such as `float4` for `f32`. Their number must be
    /// whole, and their address aligned.
    pub fn cast<U: AnyBitPattern>(&self) -> Result<Slice<'_, U>> {
        self.whole().cast()
    }

    /// The same, for writing.
    pub fn cast_mut<U: AnyBitPattern>(&mut self) -> Result<SliceMut<'_, U>> {
        self.whole_mut().cast()
    }

    /// An argument that one launch may take both as its input and as its output.
    ///
    /// ```ignore
    /// let both = values.in_place();
    /// unsafe { gpu::scale(Launch::over(n), both, both, 2.0)? };
    /// ```
    pub fn in_place(&mut self) -> InPlace<'_, T> {
        self.whole_mut().in_place()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> Device {
        self.allocation.device
    }

    /// The device address, for a struct's field or another crate. The host cannot read through it.
    pub fn as_ptr(&self) -> *const T {
        self.whole().as_ptr()
    }

    /// The device address, for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.as_ptr().cast_mut()
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let address = self.allocation.whole().address;
        f.debug_struct("Buffer").field("address", &address).field("len", &self.len).finish()
    }
}
