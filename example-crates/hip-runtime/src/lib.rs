//! Errors and device memory: the little of the HIP runtime that the examples need.

use std::ffi::{CStr, c_char, c_void};
use std::{fmt, ptr};

const HOST_TO_DEVICE: u32 = 1;
const DEVICE_TO_HOST: u32 = 2;

unsafe extern "C" {
    safe fn hipGetErrorString(status: Status) -> *const c_char;
    fn hipMalloc(address: *mut *mut c_void, size: usize) -> Status;
    fn hipFree(address: *mut c_void) -> Status;
    fn hipMemcpy(to: *mut c_void, from: *const c_void, size: usize, kind: u32) -> Status;
}

/// A `hipError_t`.
#[must_use]
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Status(u32);

pub type Result<T> = std::result::Result<T, Status>;

impl Status {
    pub fn check(self) -> Result<()> {
        if self.0 == 0 { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: HIP has a static string for every code.
        f.write_str(&unsafe { CStr::from_ptr(hipGetErrorString(*self)) }.to_string_lossy())
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Status {}

/// An array in device memory.
pub struct Buffer<T> {
    address: *mut T,
    len: usize,
}

impl<T: Copy> Buffer<T> {
    pub fn from_slice(values: &[T]) -> Result<Self> {
        let (mut address, size) = (ptr::null_mut(), size_of_val(values));
        // SAFETY: `address` is a place for a pointer.
        unsafe { hipMalloc(&mut address, size) }.check()?;
        let buffer = Buffer { address: address.cast(), len: values.len() };
        // SAFETY: both sides hold `size` bytes.
        unsafe { hipMemcpy(address, values.as_ptr().cast(), size, HOST_TO_DEVICE) }.check()?;
        Ok(buffer)
    }

    /// Waits for running kernels, and copies the array back.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = Vec::<T>::with_capacity(self.len);
        let size = self.len * size_of::<T>();
        // SAFETY: both sides have room for `len` values, and the copy fills them all.
        unsafe {
            hipMemcpy(values.as_mut_ptr().cast(), self.address.cast(), size, DEVICE_TO_HOST)
                .check()?;
            values.set_len(self.len);
        }
        Ok(values)
    }

    /// The address to give to a kernel.
    pub fn address(&self) -> *mut T {
        self.address
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: the address came from `hipMalloc`.
        let _ = unsafe { hipFree(self.address.cast()) };
    }
}
