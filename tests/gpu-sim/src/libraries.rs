//! Finds functions in the shared libraries of the program.

use std::ffi::{CStr, CString, c_int, c_void};

use crate::Result;

/// A library that stays loaded for the rest of the program.
#[derive(Clone, Copy)]
pub struct Library(*mut c_void);

impl Library {
    /// The libraries that come after the simulator in the loader's search, such as libc.
    pub const NEXT: Library = Library(libc::RTLD_NEXT);

    /// The loaded library whose file name starts with `prefix`. Unlike [`Self::NEXT`], this finds
    /// one that the program opened privately with `dlopen`.
    pub fn loaded(prefix: &str) -> Result<Library> {
        let has_prefix = |path: &CString| {
            let name = path.to_bytes().rsplit(|&byte| byte == b'/').next();
            name.is_some_and(|name| name.starts_with(prefix.as_bytes()))
        };
        let path = loaded_paths().into_iter().find(has_prefix);
        path.and_then(|path| Library::open(&path))
            .ok_or_else(|| format!("the program has not loaded {prefix}").into())
    }

    pub fn open(name: &CStr) -> Option<Library> {
        // SAFETY: the name is a C string, and the library is one of the HIP runtime's own.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) };
        (!handle.is_null()).then_some(Library(handle))
    }

    /// # Safety
    ///
    /// `F` must be a function pointer with the function's true signature.
    pub unsafe fn function<F: Copy>(self, name: &CStr) -> Result<F> {
        // SAFETY: the handle is never closed, and the name is a C string.
        let address = unsafe { libc::dlsym(self.0, name.as_ptr()) };
        if address.is_null() {
            return Err(format!("cannot find the function {name:?}").into());
        }
        // SAFETY: the caller vouches for the type.
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }
}

fn loaded_paths() -> Vec<CString> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid entry, and the vector that it was given below.
        unsafe { (*paths.cast::<Vec<CString>>()).push(CStr::from_ptr((*info).dlpi_name).into()) };
        0
    }
    let mut paths = Vec::<CString>::new();
    // SAFETY: `add` expects this vector, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut paths).cast()) };
    paths
}
