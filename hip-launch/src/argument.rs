//! The arguments of a launch by name, whose types are compared with the parameters at run time.

use std::any::TypeId;
use std::ffi::c_void;
use std::fmt;

use crate::boolean::Bool;
use crate::buffer::Buffer;
use crate::pointer::Passed;
use crate::slice::{InPlace, Slice, SliceMut};

/// One argument of [`Kernel::launch`](crate::Kernel::launch): a number, a `bool`, a generated struct
/// or enum, anything that a pointer parameter accepts, or any other type in [`ByValue`].
pub trait Argument {
    #[doc(hidden)]
    fn describe(&self) -> (Passed<'_>, Shape);
}

/// Passes the bytes of a type of your own, such as one from `bind_type`.
#[derive(Clone, Copy, Debug)]
pub struct ByValue<T>(pub T);

/// All the arguments of [`Kernel::launch`](crate::Kernel::launch): a tuple of up to 16, or a
/// `&[&dyn Argument]` of any length.
pub trait Arguments {
    #[doc(hidden)]
    fn with_list<R>(&self, work: impl FnOnce(&[&dyn Argument]) -> R) -> R;
}

/// What is compared of a parameter or an argument: how it is passed, and the kind and size of the
/// value or of what it points to. The size is 0 for what is unknown, such as `void`.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape(pub Passing, pub Kind, pub usize);

/// By value, or as a pointer that the kernel reads or may write through.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "it is hidden")]
pub enum Passing {
    Value,
    Const,
    Mut,
}

#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "it is hidden")]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
    Boolean,
    /// A struct, an enum, an array or a pointer.
    Other,
}

impl Shape {
    #[inline]
    fn of<T: 'static>(passing: Passing) -> Self {
        macro_rules! is {
            ($($type:ty),*) => { $(TypeId::of::<T>() == TypeId::of::<$type>())||* };
        }
        let kind = match () {
            () if is!(i8, i16, i32, i64, i128, isize) => Kind::Signed,
            () if is!(u8, u16, u32, u64, u128, usize) => Kind::Unsigned,
            () if is!(f32, f64) => Kind::Float,
            () if is!(bool, Bool) => Kind::Boolean,
            () => Kind::Other,
        };
        Self(passing, kind, if is!(c_void) { 0 } else { size_of::<T>() })
    }

    /// Whether a parameter of this shape can take `argument`.
    #[inline]
    pub(crate) fn accepts(self, argument: Self) -> bool {
        let (Self(passing, kind, size), Self(given_passing, given_kind, given_size)) =
            (self, argument);
        let is_untyped = size == 0 || given_size == 0;
        // A 16-bit float has no type of its own in Rust, and often travels as its bits.
        let is_half = size == 2 && [kind, given_kind] == [Kind::Other, Kind::Unsigned];
        let is_alike = size == given_size && (kind == given_kind || is_half);
        match (passing, given_passing) {
            (Passing::Value, Passing::Value) => is_alike,
            (Passing::Const, Passing::Const) | (Passing::Const | Passing::Mut, Passing::Mut) => {
                is_alike || is_untyped
            }
            _ => false,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let &Self(passing, kind, size) = self;
        f.write_str(match passing {
            Passing::Value => "",
            Passing::Const => "a read-only pointer to ",
            Passing::Mut => "a writable pointer to ",
        })?;
        match kind {
            Kind::Signed => write!(f, "i{}", size * 8),
            Kind::Unsigned => write!(f, "u{}", size * 8),
            Kind::Float => write!(f, "f{}", size * 8),
            Kind::Boolean => f.write_str("bool"),
            Kind::Other if size == 0 => f.write_str("anything"),
            Kind::Other => write!(f, "a type of {size} bytes"),
        }
    }
}

impl<T: Copy + 'static> Argument for ByValue<T> {
    fn describe(&self) -> (Passed<'_>, Shape) {
        by_value(&self.0)
    }
}

/// Describes an argument whose own bytes the kernel gets.
#[inline]
pub fn by_value<T: 'static>(value: &T) -> (Passed<'_>, Shape) {
    (Passed::copies(value), Shape::of::<T>(Passing::Value))
}

macro_rules! values {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            #[inline]
            fn describe(&self) -> (Passed<'_>, Shape) {
                by_value(self)
            }
        }
    )*};
}
values!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64, bool);

macro_rules! pointers {
    ($passing:ident, $pass:ident, [$($bound:tt)*]: $first:ty $(, $rest:ty)*) => {
        impl<T: $($bound)*> Argument for $first {
            #[inline]
            fn describe(&self) -> (Passed<'_>, Shape) {
                (Passed::$pass(self), Shape::of::<T>(Passing::$passing))
            }
        }
        pointers!($passing, $pass, [$($bound)*]: $($rest),*);
    };
    ($passing:ident, $pass:ident, $bounds:tt:) => {};
}
pointers!(Const, reads, ['static]: *const T);
pointers!(Mut, writes, ['static]: *mut T);
pointers!(Const, reads, [Copy + 'static]:
    &Buffer<T>, Option<&Buffer<T>>, Slice<'_, T>, &Slice<'_, T>, &SliceMut<'_, T>);
pointers!(Mut, writes, [Copy + 'static]:
    &mut Buffer<T>, Option<&mut Buffer<T>>, SliceMut<'_, T>, &mut SliceMut<'_, T>, InPlace<'_, T>);

impl Arguments for &[&dyn Argument] {
    fn with_list<R>(&self, work: impl FnOnce(&[&dyn Argument]) -> R) -> R {
        work(self)
    }
}

/// The tuple of these types, and each shorter one.
macro_rules! tuples {
    ($($type:ident)*) => {
        impl<$($type: Argument),*> Arguments for ($($type,)*) {
            #[allow(non_snake_case)]
            fn with_list<R>(&self, work: impl FnOnce(&[&dyn Argument]) -> R) -> R {
                let ($($type,)*) = self;
                work(&[$($type),*])
            }
        }
        tuples!(@shorter $($type)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
}
tuples!(A B C D E F G H I J K L M N O P);
