//! `__device__`, `__constant__` and `__managed__` variables.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{fmt, ops, ptr};

use bytemuck::AnyBitPattern;

use crate::error::{Cause, Result};
use crate::module::Module;
use crate::runtime::{Raw, Runtime};

/// Where the runtime finds a variable.
pub enum Location {
    /// The host symbol under which the program registered it.
    Linked(*const u8),
    /// The host symbol in which the runtime stores a `__managed__` variable's address.
    Managed(*const u8),
    /// Its name in a module.
    InModule(&'static Module, &'static CStr),
}

// SAFETY: the symbols are statics. We read only a managed one, after the runtime has set it.
unsafe impl Sync for Location {}

/// Fails to compile if a type from `bind_type` cannot be read back from the device.
pub const fn assert_any_bytes_are_valid<T: AnyBitPattern>() {}

/// A `const` variable on the device.
pub struct Constant<T> {
    name: &'static str,
    location: Location,
    value: PhantomData<fn(T) -> T>,
}

impl<T: Copy> Constant<T> {
    /// # Safety
    ///
    /// `location` is that of a device variable, and any bytes are a valid `T`.
    #[doc(hidden)]
    pub const unsafe fn new(name: &'static str, location: Location) -> Self {
        Self { name, location, value: PhantomData }
    }

    /// Waits for the kernels that were launched before, and gives the current device's value.
    pub fn read(&self) -> Result<T> {
        let mut value = MaybeUninit::uninit();
        self.access(|runtime, address| {
            // SAFETY: `access` has checked that the variable has the size of one `T`.
            unsafe { runtime.copy(address, value.as_mut_ptr(), 1) }
        })?;
        // SAFETY: the copy filled it, and by the promise of `new` any bytes are valid.
        Ok(unsafe { value.assume_init() })
    }

    /// Its address on the current device.
    pub fn as_ptr(&self) -> Result<*const T> {
        self.access(|_, address| Ok(address.cast_const()))
    }

    fn access<R>(&self, work: impl FnOnce(&Runtime, *mut T) -> Result<R>) -> Result<R> {
        let result = Runtime::get().and_then(|runtime| work(runtime, self.find(runtime)?.cast()));
        result.map_err(|error| error.about(self.name))
    }

    fn find(&self, runtime: &Runtime) -> Result<Raw> {
        let (mut address, mut bytes) = (ptr::null_mut(), size_of::<T>());
        match self.location {
            // SAFETY: the runtime only looks the symbol up, and writes the two results.
            Location::Linked(symbol) => unsafe {
                runtime.hipGetSymbolAddress(&mut address, symbol)?;
                runtime.hipGetSymbolSize(&mut bytes, symbol)?;
            },
            Location::Managed(symbol) => {
                // The host's memory is copied without waiting for the kernels that write it.
                runtime.synchronize()?;
                // SAFETY: the symbol is a pointer, which the runtime set as the program started.
                address = unsafe { *symbol.cast::<Raw>() };
            }
            Location::InModule(module, symbol) => {
                let module = module.load(runtime, runtime.device()?)?;
                // SAFETY: the module is loaded, and the name is a C string.
                unsafe {
                    runtime.hipModuleGetGlobal(
                        &mut address,
                        &mut bytes,
                        module,
                        symbol.as_ptr(),
                    )?;
                    // It may be a managed variable too.
                    runtime.hipStreamSynchronize(ptr::null_mut())?;
                }
            }
        }
        if bytes != size_of::<T>() {
            return Err(Cause::VariableSize { device: bytes, rust: size_of::<T>() }.into());
        }
        Ok(address)
    }
}

/// A variable on the device. It has the methods of [`Constant`] too.
#[derive(Debug)]
pub struct Variable<T>(Constant<T>);

impl<T: Copy> Variable<T> {
    /// # Safety
    ///
    /// As for [`Constant::new`], and the variable is not `const`.
    #[doc(hidden)]
    pub const unsafe fn new(name: &'static str, location: Location) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Constant::new(name, location) })
    }

    /// Waits for the kernels that were launched before, and sets the current device's value.
    pub fn write(&self, value: &T) -> Result<()> {
        // SAFETY: `access` has checked the size, and no Rust reference points to the variable.
        self.0.access(|runtime, address| unsafe { runtime.copy(value, address, 1) })
    }
}

impl<T> ops::Deref for Variable<T> {
    type Target = Constant<T>;

    fn deref(&self) -> &Constant<T> {
        &self.0
    }
}

impl<T> fmt::Debug for Constant<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
