//! What a kernel's pointer parameters accept.

use bytemuck::AnyBitPattern;

use crate::buffer::{Buffer, Slice, SliceMut};

/// An argument for a kernel's `const T*`: `&Buffer<T>`, a part of one, or a raw device pointer.
///
/// Implement it, and [`PtrMut`], to pass a buffer type of your own.
#[diagnostic::on_unimplemented(note = "pass `&Buffer<T>`, `buffer.slice(..)?` or a raw pointer")]
pub trait Ptr {
    /// The type of the elements.
    type Target;

    /// The device address of the first element.
    fn address(&self) -> *const Self::Target;
}

/// An argument for a kernel's `T*`: `&mut Buffer<T>`, a part of one, or a raw `*mut T`.
#[diagnostic::on_unimplemented(
    note = "the kernel may write here: pass `&mut Buffer<T>`, `buffer.slice_mut(..)?` or `*mut T`"
)]
pub trait PtrMut: Ptr {}

macro_rules! pointers {
    ($($type:ty, [$($bound:tt)*], $this:ident => $address:expr;)*) => {$(
        impl<T: $($bound)*> Ptr for $type {
            type Target = T;

            fn address(&self) -> *const T {
                let $this = self;
                $address
            }
        }
    )*};
}

pointers! {
    &Buffer<T>, [AnyBitPattern], buffer => buffer.as_ptr();
    &mut Buffer<T>, [AnyBitPattern], buffer => buffer.as_ptr();
    Slice<'_, T>, [], part => part.address;
    SliceMut<'_, T>, [], part => part.address;
    *const T, [], raw => *raw;
    *mut T, [], raw => *raw;
}

impl<T: AnyBitPattern> PtrMut for &mut Buffer<T> {}
impl<T> PtrMut for SliceMut<'_, T> {}
impl<T> PtrMut for *mut T {}
