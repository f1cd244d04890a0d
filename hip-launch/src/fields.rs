//! Compares a type from `bind_type` with the C++ type that it stands for, as the bindings compile.

use bytemuck::AnyBitPattern;

use crate::boolean::Bool;

/// The type of a field that may stand for the C++ member to which the bindings would give `T`.
#[diagnostic::on_unimplemented(
    message = "a type from `bind_type` has `{Self}` where C++ has `{T}`",
    note = "change the Rust type; or, if it is right as it is, call `bind_opaque` in place of \
            `bind_type`, which checks only its size and alignment"
)]
pub trait StandsFor<T> {}

/// A C++ pointer to `T`.
pub struct PointerTo<T>(pub T);

impl<T> StandsFor<T> for T {}
impl StandsFor<bool> for Bool {}
impl StandsFor<bool> for u8 {}
impl StandsFor<u64> for usize {}
impl StandsFor<usize> for u64 {}
impl StandsFor<i64> for isize {}
impl StandsFor<isize> for i64 {}
impl<T> StandsFor<PointerTo<T>> for *const T {}
impl<T> StandsFor<PointerTo<T>> for *mut T {}

/// Fails to compile unless the field may stand for a `T`.
pub const fn assert_stands_for<T, F: StandsFor<T>>(_field: *const F) {}

/// Fails to compile if a type from `bind_type` cannot be read back from the device.
pub const fn assert_any_bytes_are_valid<T: AnyBitPattern>() {}
