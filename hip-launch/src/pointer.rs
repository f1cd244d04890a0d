//! What a kernel's pointer parameters accept.

use std::ptr;

use crate::buffer::Buffer;
use crate::memory::Region;
use crate::slice::{InPlace, Slice, SliceMut};

/// An argument for a kernel's `const T*`: `&Buffer<T>`, an `Option` of that, a part of a buffer, or
/// a raw device pointer.
///
/// Implement it, and [`PtrMut`], to pass a buffer type of your own.
#[diagnostic::on_unimplemented(note = "pass `&Buffer<T>`, `buffer.slice(..)?` or a raw pointer")]
pub trait Ptr {
    /// The type of the elements.
    type Target;

    /// The device address of the first element.
    fn address(&self) -> *const Self::Target;

    /// The part of a [`Buffer`] that it points to. A type that wraps one passes this call on, so
    /// that work on it keeps its order across streams.
    fn region(&self) -> Option<Region<'_>> {
        None
    }
}

/// A [`Ptr`] through which a kernel may write: `&mut Buffer<T>`, a part of one, or a raw `*mut T`.
#[diagnostic::on_unimplemented(
    note = "the kernel may write here: pass `&mut Buffer<T>`, `buffer.slice_mut(..)?` or `*mut T`"
)]
pub trait PtrMut: Ptr {}

/// An argument for a kernel's `T*`: any [`PtrMut`], or an `Option<&mut Buffer<T>>`.
// If that `Option` were a `Ptr` too, Rust could not tell the type of a bare `None`.
#[diagnostic::on_unimplemented(
    note = "the kernel may write here: pass `&mut Buffer<T>`, `buffer.slice_mut(..)?` or `*mut T`"
)]
pub trait PtrMutOrNone {
    /// The type of the elements.
    type Target;

    #[doc(hidden)]
    fn address_and_region(&self) -> (*const Self::Target, Option<Region<'_>>);
}

impl<P: PtrMut> PtrMutOrNone for P {
    type Target = P::Target;

    fn address_and_region(&self) -> (*const P::Target, Option<Region<'_>>) {
        (self.address(), self.region())
    }
}

impl<T: Copy> PtrMutOrNone for Option<&mut Buffer<T>> {
    type Target = T;

    fn address_and_region(&self) -> (*const T, Option<Region<'_>>) {
        self.as_ref().map_or((ptr::null(), None), PtrMutOrNone::address_and_region)
    }
}

macro_rules! pointers {
    ($($type:ty, $this:ident => $region:expr;)*) => {$(
        impl<T: Copy> Ptr for $type {
            type Target = T;

            fn address(&self) -> *const T {
                self.region().map_or(ptr::null(), |region| region.address.cast_const().cast())
            }

            fn region(&self) -> Option<Region<'_>> {
                let $this = self;
                $region
            }
        }
    )*};
}

pointers! {
    &Buffer<T>, buffer => Some(buffer.whole().region);
    &mut Buffer<T>, buffer => Some(buffer.whole().region);
    Option<&Buffer<T>>, buffer => buffer.map(|buffer| buffer.whole().region);
    Slice<'_, T>, part => Some(part.region);
    &Slice<'_, T>, part => Some(part.region);
    SliceMut<'_, T>, part => Some(part.0.region);
    &SliceMut<'_, T>, part => Some(part.0.region);
    &mut SliceMut<'_, T>, part => Some(part.0.region);
    InPlace<'_, T>, part => Some(part.slice.region);
}

impl<T> Ptr for *const T {
    type Target = T;

    fn address(&self) -> *const T {
        *self
    }
}

impl<T> Ptr for *mut T {
    type Target = T;

    fn address(&self) -> *const T {
        *self
    }
}

impl<T: Copy> PtrMut for &mut Buffer<T> {}
impl<T: Copy> PtrMut for SliceMut<'_, T> {}
impl<T: Copy> PtrMut for &mut SliceMut<'_, T> {}
impl<T: Copy> PtrMut for InPlace<'_, T> {}
impl<T> PtrMut for *mut T {}

/// One argument on its way to the runtime.
#[derive(Clone, Copy)]
pub struct Passed<'a> {
    /// A pointer's value, or where any other argument lies.
    address: *const u8,
    is_pointer: bool,
    pub(crate) region: Option<Region<'a>>,
    pub(crate) writes: bool,
}

#[allow(missing_docs, reason = "it is hidden")]
impl<'a> Passed<'a> {
    pub fn copies<T>(value: &'a T) -> Self {
        Self {
            address: ptr::from_ref(value).cast(),
            is_pointer: false,
            region: None,
            writes: false,
        }
    }

    pub fn reads(pointer: &'a impl Ptr) -> Self {
        let (address, region) = (pointer.address().cast(), pointer.region());
        Self { address, is_pointer: true, region, writes: false }
    }

    pub fn writes(pointer: &'a impl PtrMutOrNone) -> Self {
        let (address, region) = pointer.address_and_region();
        Self { address: address.cast(), is_pointer: true, region, writes: true }
    }

    /// Where the bytes lie that the kernel gets.
    #[inline]
    pub(crate) fn bytes(&self) -> *mut std::ffi::c_void {
        let bytes = if self.is_pointer { (&raw const self.address).cast() } else { self.address };
        bytes.cast_mut().cast()
    }
}
