//! libc's functions with which the runtime reads the driver's description of the machine.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::mem::MaybeUninit;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use libc::{DIR, FILE};

use crate::driver::topology;
use crate::libraries::Library;
use crate::{Result, or_abort};

type Fopen = unsafe extern "C" fn(*const c_char, *const c_char) -> *mut FILE;
type Opendir = unsafe extern "C" fn(*const c_char) -> *mut DIR;

/// The rest of a path that lies in the topology's folder.
unsafe fn in_topology<'a>(path: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller passes a C string.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) })?;
    path.to_str().ok()?.strip_prefix(topology::FOLDER)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fopen(path: *const c_char, mode: *const c_char) -> *mut FILE {
    // SAFETY: the arguments are those of libc's `fopen`, and the stream takes over the descriptor.
    unsafe {
        match in_topology(path).and_then(topology::file) {
            Some(text) => libc::fdopen(or_abort(file_in_memory(&text)).into_raw_fd(), mode),
            None => or_abort(Library::NEXT.function::<Fopen>(c"fopen"))(path, mode),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opendir(path: *const c_char) -> *mut DIR {
    // SAFETY: the signature is libc's, and both paths are C strings.
    unsafe {
        let opendir: Opendir = or_abort(Library::NEXT.function(c"opendir"));
        match in_topology(path) {
            Some("nodes") => opendir(or_abort(folder_of_nodes()).as_ptr()),
            _ => opendir(path),
        }
    }
}

fn file_in_memory(text: &str) -> Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"topology".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(std::io::Error::last_os_error().into());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file)
}

/// The runtime counts the nodes by listing a folder, so that one has to be real.
fn folder_of_nodes() -> Result<CString> {
    let last = *topology::gpu_nodes().end();
    let folder = own_folder()?.join(format!("nodes-to-{last}"));
    for node in 0..=last {
        fs::create_dir_all(folder.join(node.to_string()))
            .map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
    }
    Ok(CString::new(folder.into_os_string().into_vec())?)
}

/// Where the simulator keeps files between runs: beside the library, so `cargo clean` removes them.
fn own_folder() -> Result<PathBuf> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: on success `dladdr` fills in `info`, with the path of this library as a C string.
    let library = unsafe {
        if libc::dladdr(own_folder as _, info.as_mut_ptr()) == 0 {
            return Err("cannot find the simulator's own library".into());
        }
        CStr::from_ptr(info.assume_init().dli_fname)
    };
    Ok(Path::new(OsStr::from_bytes(library.to_bytes())).with_file_name("gpu-sim-files"))
}
