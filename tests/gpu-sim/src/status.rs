//! The `hipError_t` values that the simulator returns.

use std::ffi::CStr;
use std::fmt;

/// An error that the program receives as a code. Every other error aborts it.
#[derive(Clone, Copy, Debug)]
pub enum Status {
    InvalidValue = 1,
    OutOfMemory = 2,
    InvalidConfiguration = 9,
    InvalidSymbol = 13,
    InvalidDeviceFunction = 98,
    InvalidDevice = 101,
    InvalidImage = 200,
    NoBinaryForGpu = 209,
    InvalidHandle = 400,
    NotFound = 500,
}

pub fn name(code: i32) -> &'static CStr {
    match code {
        0 => c"hipSuccess",
        1 => c"hipErrorInvalidValue",
        2 => c"hipErrorOutOfMemory",
        9 => c"hipErrorInvalidConfiguration",
        13 => c"hipErrorInvalidSymbol",
        98 => c"hipErrorInvalidDeviceFunction",
        101 => c"hipErrorInvalidDevice",
        200 => c"hipErrorInvalidImage",
        209 => c"hipErrorNoBinaryForGpu",
        400 => c"hipErrorInvalidHandle",
        500 => c"hipErrorNotFound",
        _ => c"hipErrorUnknown",
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&name(*self as i32).to_string_lossy())
    }
}

impl std::error::Error for Status {}
