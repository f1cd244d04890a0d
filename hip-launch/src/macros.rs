//! The macro that includes bindings, and those that keep generated code short.
//!
//! They bind no names, because a C++ variable of the same name would be a static in scope.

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

/// The body of a kernel's function.
#[doc(hidden)]
#[macro_export]
macro_rules! launch {
    (
        name: $name:literal,
        $place:ident: ($code:path, $symbol:literal),
        max_threads: $max_threads:literal,
        launch: $launch:ident,
        arguments: [$($argument:expr),* $(,)?],
    ) => {
        // SAFETY: the compiler gave the parameters' types; the rest is the caller's promise.
        unsafe {
            $crate::internal::Kernel::launch(
                {
                    static __KERNEL: $crate::internal::Kernel =
                        $crate::launch!(@$place $name, $max_threads, $code, $symbol);
                    &__KERNEL
                },
                $launch,
                &mut [$($crate::internal::argument(&$argument)),*],
            )
        }
    };
    (@linked $name:literal, $max_threads:literal, $archs:path, $symbol:literal) => {
        $crate::internal::Kernel::linked($name, $max_threads, $crate::symbol!($symbol), $archs)
    };
    (@module $name:literal, $max_threads:literal, $module:path, $symbol:literal) => {
        $crate::internal::Kernel::in_module($name, $max_threads, &$module, $symbol)
    };
}

/// The value of a variable's static.
#[doc(hidden)]
#[macro_export]
macro_rules! variable {
    (kind: $kind:ident, name: $name:literal, $place:ident: $location:tt,) => {
        // SAFETY: the compiler gave the variable's place and type, and generated types that lie in
        // device memory are valid for any bytes.
        unsafe { $crate::$kind::new($name, $crate::variable!(@$place $location)) }
    };
    (@linked $symbol:literal) => {
        $crate::internal::Location::Linked($crate::symbol!($symbol))
    };
    (@managed $symbol:literal) => {
        $crate::internal::Location::Managed($crate::symbol!($symbol))
    };
    (@module ($module:path, $symbol:literal)) => {
        $crate::internal::Location::InModule(&$module, $symbol)
    };
}

/// The value of a module's static. The files lie beside the bindings.
#[doc(hidden)]
#[macro_export]
macro_rules! module {
    (name: $name:literal, file: $file:literal, archs: $archs:path,) => {{
        static __BYTES: &$crate::internal::Aligned<[u8]> =
            &$crate::internal::Aligned(*::core::include_bytes!($file));
        // SAFETY: hip-build made the file for these architectures.
        unsafe { $crate::Module::new($name, &__BYTES.0, $archs) }
    }};
}

/// The address of a host symbol.
#[doc(hidden)]
#[macro_export]
macro_rules! symbol {
    ($symbol:literal) => {{
        unsafe extern "C" {
            #[link_name = $symbol]
            static mut __SYMBOL: u8;
        }
        &raw const __SYMBOL
    }};
}

/// `Default` as all zeros. With `any_bytes`, also the traits that `Buffer` asks for, provided that
/// the listed types from `bind_type` have them.
#[doc(hidden)]
#[macro_export]
macro_rules! plain_data {
    ($type:ty: zeros $(, if $bound:ty)*) => {
        // `for<'a>` makes a condition that does not hold leave the trait out, and not be an error.
        // SAFETY: zeros are valid for numbers, `bool`, pointers, and so for what consists of them.
        unsafe impl $crate::bytemuck::Zeroable for $type
        where
            $(for<'a> $bound: $crate::bytemuck::Zeroable,)*
        {}

        impl ::core::default::Default for $type
        where
            $(for<'a> $bound: $crate::bytemuck::Zeroable,)*
        {
            fn default() -> Self {
                $crate::bytemuck::Zeroable::zeroed()
            }
        }
    };
    ($type:ty: any_bytes $(, if $bound:ty)*) => {
        $crate::plain_data!($type: zeros $(, if $bound)*);

        // SAFETY: it consists of numbers and raw pointers.
        unsafe impl $crate::bytemuck::AnyBitPattern for $type
        where
            $(for<'a> $bound: $crate::bytemuck::AnyBitPattern,)*
        {}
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
