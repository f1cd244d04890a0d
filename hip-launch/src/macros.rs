//! The macro that includes bindings, and those that keep generated code short.
//!
//! None of them can do anything unsafe unless its caller writes `unsafe`. The names that they bind
//! start with `__`, because a C++ variable of the same name would be a static in scope.

/// Includes the bindings of the library that `build.rs` compiled under this name.
///
/// ```ignore
/// mod gpu {
///     hip_launch::bindings!("scale");
/// }
/// ```
#[macro_export]
macro_rules! bindings {
    ($name:literal) => {
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/", $name, ".rs"));
    };
}

/// The body of a kernel's function, within an `unsafe` block.
#[doc(hidden)]
#[macro_export]
macro_rules! launch {
    (
        kernel: ($library:path, $index:expr),
        launch: $launch:ident,
        arguments: [$($passing:ident $argument:ident),* $(,)?],
    ) => {
        $crate::Kernel::numbered(&$library, $index)?
            .launch_typed($launch, [$($crate::internal::Passed::$passing(&$argument)),*])
    };
}

/// A host function. A Rust `dylib` exports only what Rust defines, so its dependents reach the C
/// function through a Rust one, or through a pointer where Rust cannot pass `...` on.
#[doc(hidden)]
#[macro_export]
macro_rules! host_function {
    (
        #[link_name = $symbol:literal]
        $(#[$docs:meta])*
        pub fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)?;
    ) => {
        $(#[$docs])*
        #[allow(unused, nonstandard_style, clippy::all, rustdoc::all, improper_ctypes_definitions)]
        #[inline(never)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? {
            #[allow(clashing_extern_declarations, improper_ctypes)]
            unsafe extern "C" {
                #[link_name = $symbol]
                fn __function($($parameter: $type),*) $(-> $result)?;
            }
            // SAFETY: the promise of this unsafe function's caller.
            unsafe { __function($($parameter),*) }
        }
    };
    (
        #[link_name = $symbol:literal]
        $(#[$docs:meta])*
        pub fn $name:ident($($parameter:ident: $type:ty,)* ...) $(-> $result:ty)?;
    ) => {
        $(#[$docs])*
        #[allow(unused, nonstandard_style, clippy::all, rustdoc::all, improper_ctypes_definitions)]
        pub static $name: unsafe extern "C" fn($($parameter: $type,)* ...) $(-> $result)? = {
            #[allow(clashing_extern_declarations, improper_ctypes)]
            unsafe extern "C" {
                #[link_name = $symbol]
                fn __function($($parameter: $type,)* ...) $(-> $result)?;
            }
            __function
        };
    };
}

/// The functions of CUDA's runtime, which the calling crate links.
#[doc(hidden)]
#[macro_export]
macro_rules! cudart {
    () => {{
        use ::core::ffi::{c_char, c_int, c_void};
        #[allow(clashing_extern_declarations)]
        unsafe extern "C" {
            fn cudaGetFuncBySymbol(_: *mut usize, _: usize) -> c_int;
            fn cudaGetSymbolAddress(_: *mut *mut c_void, _: usize) -> c_int;
            fn cudaGetSymbolSize(_: *mut usize, _: usize) -> c_int;
            fn cudaGetErrorName(_: c_int) -> *const c_char;
            fn cudaGetErrorString(_: c_int) -> *const c_char;
            fn cudaGetLastError() -> c_int;
        }
        $crate::internal::Cudart {
            function: cudaGetFuncBySymbol,
            symbol_address: cudaGetSymbolAddress,
            symbol_size: cudaGetSymbolSize,
            statuses: $crate::internal::Statuses::Runtime {
                name_and_text: [cudaGetErrorName, cudaGetErrorString],
                take_last: cudaGetLastError,
            },
        }
    }};
}

/// The traits of a type that consists of numbers, `bool` and raw pointers, and of the listed types
/// from `bind_type`, which must have each trait too. With `any_bytes`, it has no `bool`.
///
/// `$unsafe` is the caller's own keyword, with which it vouches for that.
#[doc(hidden)]
#[macro_export]
macro_rules! plain_data {
    ($unsafe:ident $type:ty: zeros $(, if $bound:ty)*) => {
        // `for<'a>` makes a condition that does not hold leave the trait out, and not be an error.
        $unsafe impl $crate::bytemuck::Zeroable for $type
        where
            $(for<'a> $bound: $crate::bytemuck::Zeroable,)*
        {}

        // Whoever reads through a raw pointer answers for the thread.
        $unsafe impl ::core::marker::Send for $type where $(for<'a> $bound: ::core::marker::Send,)* {}
        $unsafe impl ::core::marker::Sync for $type where $(for<'a> $bound: ::core::marker::Sync,)* {}

        impl ::core::default::Default for $type
        where
            $(for<'a> $bound: $crate::bytemuck::Zeroable,)*
        {
            fn default() -> Self {
                $crate::bytemuck::Zeroable::zeroed()
            }
        }

        impl $crate::Argument for $type {
            #[inline]
            fn describe(&self) -> ($crate::internal::Passed<'_>, $crate::internal::Shape) {
                $crate::internal::by_value(self)
            }
        }
    };
    ($unsafe:ident $type:ty: any_bytes $(, if $bound:ty)*) => {
        $crate::plain_data!($unsafe $type: zeros $(, if $bound)*);

        $unsafe impl $crate::bytemuck::AnyBitPattern for $type
        where
            $(for<'a> $bound: $crate::bytemuck::AnyBitPattern,)*
        {}
    };
}

/// Lets an enum be a status for `Error::from_status`, and a field of a type from `bind_type`.
#[doc(hidden)]
#[macro_export]
macro_rules! enumeration {
    ($type:ident($integer:ty)) => {
        impl $crate::internal::StandsFor<$integer> for $type {}

        impl ::core::convert::From<$type> for i128 {
            fn from(__value: $type) -> Self {
                __value.0 as Self
            }
        }
    };
}

/// `PartialEq` where a derived one would compare padding, or demand it of a type from `bind_type`.
#[doc(hidden)]
#[macro_export]
macro_rules! compare_fields {
    ($type:ty: [$($field:ident),*] $(, if $bound:ty)*) => {
        impl ::core::cmp::PartialEq for $type
        where
            $(for<'a> $bound: ::core::cmp::PartialEq,)*
        {
            fn eq(&self, __other: &Self) -> bool {
                // The braces copy each field, which may be packed.
                true $(&& { self.$field } == { __other.$field })*
            }
        }
    };
}

/// `Debug` for a union, of which nobody knows which field is set.
#[doc(hidden)]
#[macro_export]
macro_rules! debug_union {
    ($type:ident) => {
        impl ::core::fmt::Debug for $type {
            fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                __f.debug_struct(::core::stringify!($type)).finish_non_exhaustive()
            }
        }
    };
}

/// Within an `unsafe` block of a constant, asserts the type and the offset of one field of `$type`.
#[doc(hidden)]
#[macro_export]
macro_rules! field {
    ($type:ty, [$($path:tt)*], $wanted:ty, $offset:literal) => {{
        let __value = &::core::mem::MaybeUninit::<$type>::uninit();
        let __field = &raw const (*__value.as_ptr()) $($path)*;
        $crate::internal::assert_stands_for::<$wanted, _>(__field);
        ::core::assert!(
            __field.byte_offset_from(__value.as_ptr()) == $offset,
            ::core::concat!(
                "C++ has `", ::core::stringify!($($path)*), "` of `", ::core::stringify!($type),
                "` at byte ", $offset, ": give the Rust type `#[repr(C)]` and the same order, or ",
                "match other names with `bind_field`",
            ),
        );
    }};
}

/// Within an `unsafe` block of a constant, asserts the value of one constant of an enum.
#[doc(hidden)]
#[macro_export]
macro_rules! constant {
    ($constant:expr, $integer:ty, $value:literal) => {
        ::core::assert!(
            ::core::mem::transmute::<_, $integer>($constant) == $value,
            ::core::concat!("C++ gives `", ::core::stringify!($constant), "` the value ", $value),
        )
    };
}
