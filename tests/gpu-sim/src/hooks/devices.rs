//! libc's functions for the driver's two device files.
//!
//! C declares these with `...`. Linux passes such arguments like named ones, so they are named here.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::sync::atomic::{AtomicI32, Ordering};

use crate::driver::topology::{gpu_nodes, render_minor};
use crate::driver::{self, Errno};

/// The second byte of each of the driver's requests.
const DRIVER_REQUESTS: u8 = b'K';

/// The descriptor that the runtime takes for `/dev/kfd`.
static DRIVER: AtomicI32 = AtomicI32::new(-1);

/// The runtime maps the devices to get memory, and mapping `/dev/zero` gives just that.
pub fn open_stand_in() -> c_int {
    // SAFETY: the path is a C string.
    unsafe { libc::openat(libc::AT_FDCWD, c"/dev/zero".as_ptr(), libc::O_RDWR | libc::O_CLOEXEC) }
}

fn is_render_node(path: &CStr) -> bool {
    let minor = path.to_str().ok().and_then(|path| path.strip_prefix("/dev/dri/renderD"));
    minor.is_some_and(|minor| gpu_nodes().any(|node| minor.parse() == Ok(render_minor(node))))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: libc::mode_t) -> c_int {
    // SAFETY: the caller passes a C string.
    match (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }) {
        Some(path) if path == c"/dev/kfd" => {
            let descriptor = open_stand_in();
            DRIVER.store(descriptor, Ordering::SeqCst);
            descriptor
        }
        Some(path) if is_render_node(path) => open_stand_in(),
        // SAFETY: this is the caller's own call under another name. Looking up libc's `open` would
        // allocate, and some allocators open files as they start.
        _ => unsafe { libc::openat(libc::AT_FDCWD, path, flags, mode) },
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(descriptor: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    let [number, family, ..] = request.to_le_bytes();
    if family != DRIVER_REQUESTS || descriptor != DRIVER.load(Ordering::SeqCst) {
        // SAFETY: this is the system call that the caller asked for.
        return unsafe { libc::syscall(libc::SYS_ioctl, descriptor, request, argument) } as c_int;
    }
    // SAFETY: the caller passes what the real driver would need.
    let Err(Errno(error)) = (unsafe { driver::answer(number, argument) }) else { return 0 };
    // SAFETY: every thread has an `errno`.
    unsafe { *libc::__errno_location() = error };
    -1
}
