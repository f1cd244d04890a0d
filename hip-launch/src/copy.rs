//! What a stream copies between.

use bytemuck::AnyBitPattern;

use crate::buffer::Buffer;
use crate::error::{Result, fail};
use crate::memory::Region;
use crate::order;
use crate::pinned::Pinned;
use crate::queue::Queue;
use crate::runtime::Raw;
use crate::slice::{Slice, SliceMut};

/// What [`Stream::copy`](crate::Stream::copy) reads: a reference to a [`Buffer`], a [`Pinned`], a
/// slice, an array or a `Vec`; or a part of a buffer.
pub trait Source<T>: Elements<T> {}

/// What [`Stream::copy`](crate::Stream::copy) writes: the same as a [`Source`], but mutable.
pub trait Destination<T>: Elements<T> {}

/// Other crates cannot name this trait, so `copy` can trust what it says.
pub trait Elements<T> {
    fn end(&mut self) -> End<'_>;
}

/// One end of a copy.
pub struct End<'a> {
    address: Raw,
    len: usize,
    /// `None` for a plain slice.
    region: Option<Region<'a>>,
}

impl<'a> End<'a> {
    fn tracked(region: Region<'a>, len: usize) -> Self {
        Self { address: region.address, len, region: Some(region) }
    }

    fn plain<T>(address: *const T, len: usize) -> Self {
        Self { address: address.cast_mut().cast(), len, region: None }
    }
}

macro_rules! ends {
    ($([$($generics:tt)*] $type:ty: $role:ident, $this:ident => $end:expr;)*) => {$(
        impl<$($generics)*> $role<T> for $type {}

        impl<$($generics)*> Elements<T> for $type {
            fn end(&mut self) -> End<'_> {
                let $this = self;
                $end
            }
        }
    )*};
}

ends! {
    [T: Copy] &Buffer<T>: Source, it => End::tracked(it.whole().region, it.len());
    [T: Copy] &mut Buffer<T>: Destination, it => End::tracked(it.whole().region, it.len());
    [T: Copy] Slice<'_, T>: Source, it => End::tracked(it.region, it.len());
    [T: Copy] &Slice<'_, T>: Source, it => End::tracked(it.region, it.len());
    [T: Copy] &SliceMut<'_, T>: Source, it => End::tracked(it.0.region, it.len());
    [T: Copy] SliceMut<'_, T>: Destination, it => End::tracked(it.0.region, it.len());
    [T: Copy] &mut SliceMut<'_, T>: Destination, it => End::tracked(it.0.region, it.len());
    [T: AnyBitPattern] &Pinned<T>: Source, it => End::tracked(it.region(), it.len());
    [T: AnyBitPattern] &mut Pinned<T>: Destination, it => End::tracked(it.region(), it.len());
    [T: Copy] &[T]: Source, it => End::plain(it.as_ptr(), it.len());
    [T: Copy] &mut [T]: Destination, it => End::plain(it.as_mut_ptr(), it.len());
    [T: Copy] &Vec<T>: Source, it => End::plain(it.as_ptr(), it.len());
    [T: Copy] &mut Vec<T>: Destination, it => End::plain(it.as_mut_ptr(), it.len());
    [T: Copy, const N: usize] &[T; N]: Source, it => End::plain(it.as_ptr(), N);
    [T: Copy, const N: usize] &mut [T; N]: Destination, it => End::plain(it.as_mut_ptr(), N);
}

/// # Safety
///
/// The ends have elements of one type and of this size. `to` is borrowed mutably.
pub(crate) unsafe fn copy(queue: Queue, from: End, to: End, element: usize) -> Result<()> {
    if from.len != to.len {
        fail!(
            WrongSize,
            "the source has {} elements, but the destination has {}",
            from.len,
            to.len
        );
    }
    let (bytes, regions) = (from.len * element, [from.region, to.region]);
    let accesses = [from.region.map(|it| it.access(false)), to.region.map(|it| it.access(true))];
    let mut accesses = accesses.into_iter().flatten();
    if bytes == 0 {
        return Ok(());
    }
    if regions.into_iter().flatten().all(Region::is_on_host) {
        accesses.try_for_each(|access| access.wait_on_host())?;
        // SAFETY: both are host memory that no device is using, and the borrows keep them apart.
        unsafe { from.address.cast::<u8>().copy_to_nonoverlapping(to.address.cast(), bytes) };
        return Ok(());
    }
    // SAFETY: the borrows keep them apart. An allocation waits for its marks before it is freed,
    // and we wait below for a plain slice.
    let start = || unsafe { queue.copy(from.address, to.address, bytes) };
    let started = order::submit(queue, accesses, start);
    if regions.iter().any(Option::is_none) { started.and(queue.synchronize()) } else { started }
}
