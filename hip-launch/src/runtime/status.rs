//! Turns the number that a C function returned into an error.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use crate::error::{Error, ErrorKind, Result};

/// The functions with which a library explains its own failures.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "it is hidden")]
pub enum Statuses {
    /// HIP's and CUDA's runtimes, which also keep the last failure until `take_last` reads it.
    Runtime {
        name_and_text: [unsafe extern "C" fn(c_int) -> *const c_char; 2],
        take_last: unsafe extern "C" fn() -> c_int,
    },
    /// NVIDIA's driver.
    Driver { name_and_text: [unsafe extern "C" fn(c_int, &mut *const c_char) -> c_int; 2] },
}

impl Statuses {
    #[inline]
    pub(crate) fn check(&self, call: &str, code: c_int) -> Result<()> {
        if code == 0 { Ok(()) } else { Err(self.error(call, code)) }
    }

    #[cold]
    fn error(&self, call: &str, code: c_int) -> Error {
        // SAFETY: these functions take any code, and give a static C string or none.
        let [name, text] = unsafe {
            let words = match *self {
                Self::Runtime { name_and_text, take_last } => {
                    // Otherwise C++ code would meet a failure that Rust has already handled.
                    take_last();
                    name_and_text.map(|describe| describe(code))
                }
                Self::Driver { name_and_text } => name_and_text.map(|describe| {
                    let mut words = ptr::null();
                    describe(code, &mut words);
                    words
                }),
            };
            let read =
                |it: *const c_char| if it.is_null() { c"an error" } else { CStr::from_ptr(it) };
            words.map(|it| read(it).to_string_lossy().into_owned())
        };
        let (kind, advice) = meaning(code);
        let text = if text == name { String::new() } else { format!(": {text}") };
        Error::new(kind, format!("{call} failed with {name} ({code}){text}{advice}"))
            .with_status(code, name)
    }
}

/// HIP, CUDA's runtime and NVIDIA's driver agree on these numbers.
fn meaning(code: c_int) -> (ErrorKind, &'static str) {
    const STUB_LIBRARY: c_int = 34;
    const INSUFFICIENT_DRIVER: c_int = 35;
    const CALL_REQUIRES_NEWER_DRIVER: c_int = 36;
    const NO_DEVICE: c_int = 100;
    const NO_BINARY_FOR_GPU: c_int = 209;
    const UNSUPPORTED_PTX_VERSION: c_int = 222;
    match code {
        STUB_LIBRARY => {
            (ErrorKind::NoRuntime, "; take CUDA's `stubs` folder off the loader's path")
        }
        INSUFFICIENT_DRIVER | CALL_REQUIRES_NEWER_DRIVER | UNSUPPORTED_PTX_VERSION => {
            (ErrorKind::RuntimeTooOld, "; update the driver, or build with an older toolkit")
        }
        NO_DEVICE => (ErrorKind::NoDevice, ""),
        NO_BINARY_FOR_GPU => (ErrorKind::NoCodeForGpu, ""),
        _ => (ErrorKind::Hip, ""),
    }
}
