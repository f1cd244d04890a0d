//! `__device__`, `__constant__` and `__managed__` variables.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::Mutex;
use std::{fmt, ops};

use crate::device::Device;
use crate::error::{Result, fail};
use crate::library::{Library, Place};
use crate::memory::within;
use crate::queue::Queue;
use crate::runtime::Raw;
use crate::sync::lock;

/// The runtime may copy a managed variable with the CPU, where two threads would race.
static ONE_COPY_AT_A_TIME: Mutex<()> = Mutex::new(());

/// A `const` variable on the device. Each device has its own, and the methods use the current one's.
/// They first wait for the kernels that were launched before.
///
/// `R` is what `read` gives: `T`, or `Box<T>` for a variable of more than 256 KiB.
pub struct Constant<T, R = T> {
    library: &'static Library,
    index: usize,
    value: PhantomData<fn(T) -> (T, R)>,
}

impl<T: Copy> Constant<T> {
    /// Its value.
    pub fn read(&self) -> Result<T> {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the copy fills the value, and by the promise of `new` any bytes are valid.
        unsafe { self.copy_out(0, value.as_mut_ptr(), 1).map(|()| value.assume_init()) }
    }
}

impl<T: Copy> Constant<T, Box<T>> {
    /// Its value, which is too large for the stack.
    pub fn read(&self) -> Result<Box<T>> {
        let mut value = Box::<T>::new_uninit();
        // SAFETY: the copy fills the value, and by the promise of `new` any bytes are valid.
        unsafe { self.copy_out(0, value.as_mut_ptr(), 1).map(|()| value.assume_init()) }
    }
}

impl<E: Copy, R, const N: usize> Constant<[E; N], R> {
    /// Fills `values` with the elements from `start` on.
    pub fn read_at(&self, start: usize, values: &mut [E]) -> Result<()> {
        // SAFETY: the slice has so many, and any bytes are a valid element.
        unsafe { self.copy_out(start, values.as_mut_ptr(), values.len()) }
    }
}

impl<T: Copy, R> Constant<T, R> {
    /// # Safety
    ///
    /// The library's variable of this number is a `T`, and any bytes are a valid `T`.
    #[doc(hidden)]
    pub const unsafe fn new(library: &'static Library, index: usize) -> Self {
        Self { library, index, value: PhantomData }
    }

    /// Its address on the current device.
    pub fn as_ptr(&self) -> Result<*const T> {
        self.access::<T, _>(0, 1, |_, address| Ok(address.cast_const().cast()))
    }

    /// `to` has room for `len` elements.
    unsafe fn copy_out<E>(&self, start: usize, to: *mut E, len: usize) -> Result<()> {
        // SAFETY: `access` checks the variable's side, and the other is the caller's promise.
        let copy =
            |queue: Queue, from| unsafe { queue.copy_now(from, to.cast(), len * size_of::<E>()) };
        self.access::<E, _>(start, len, copy)
    }

    /// Gives `work` the address of `len` elements from `start`, when no kernel is using them.
    fn access<E, O>(
        &self,
        start: usize,
        len: usize,
        work: impl FnOnce(Queue, Raw) -> Result<O>,
    ) -> Result<O> {
        let code = Library::entry(self.library.code.variables, self.index)?;
        let on = |device: Device| {
            let elements = size_of::<T>().checked_div(size_of::<E>()).unwrap_or(usize::MAX);
            within(start..start.saturating_add(len), elements)?;
            device.synchronize()?;
            let _alone = lock(&ONE_COPY_AT_A_TIME);
            let (address, bytes) = device.enter(|_| self.library.variable(code.place, device))?;
            let may_be_rounded = matches!(code.place, Place::Managed(_));
            if bytes < size_of::<T>() || bytes > size_of::<T>() && !may_be_rounded {
                fail!(
                    WrongSize,
                    "the variable has {bytes} bytes on the device, but its Rust type has {}; give \
                     all its definitions the same type",
                    size_of::<T>()
                );
            }
            work(Queue::default_of(device), address.wrapping_byte_add(start * size_of::<E>()))
        };
        Device::current().and_then(on).map_err(|error| error.about(code.name))
    }
}

/// A variable on the device. It has the methods of [`Constant`] too.
pub struct Variable<T, R = T>(Constant<T, R>);

impl<T: Copy, R> Variable<T, R> {
    /// # Safety
    ///
    /// As for [`Constant::new`], and the variable is not `const`.
    #[doc(hidden)]
    pub const unsafe fn new(library: &'static Library, index: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Constant::new(library, index) })
    }

    /// Sets its value.
    pub fn write(&self, value: &T) -> Result<()> {
        self.copy_in(0, std::slice::from_ref(value))
    }

    fn copy_in<E>(&self, start: usize, values: &[E]) -> Result<()> {
        let (from, bytes) = (values.as_ptr().cast_mut().cast(), size_of_val(values));
        // SAFETY: `access` checks the size, and no Rust reference points to the variable.
        self.0.access::<E, _>(start, values.len(), |queue, to| unsafe {
            queue.copy_now(from, to, bytes)
        })
    }
}

impl<E: Copy, R, const N: usize> Variable<[E; N], R> {
    /// Sets the elements from `start` on.
    pub fn write_at(&self, start: usize, values: &[E]) -> Result<()> {
        self.copy_in(start, values)
    }
}

impl<T, R> ops::Deref for Variable<T, R> {
    type Target = Constant<T, R>;

    fn deref(&self) -> &Constant<T, R> {
        &self.0
    }
}

impl<T, R> fmt::Debug for Constant<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.library.code.variables.get(self.index).map_or("a variable", |it| it.name))
    }
}

impl<T, R> fmt::Debug for Variable<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
