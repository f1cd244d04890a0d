//! What differs between operating systems. Real builds run on Linux only, but skipped and disabled
//! ones must work wherever Rust does.

#![cfg_attr(not(unix), allow(unused_variables))]

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

#[cfg(unix)]
use std::os::unix::{fs::MetadataExt, io::AsRawFd, process::CommandExt, process::ExitStatusExt};

use crate::error::{IoContext, Result};

/// The value of `work` on Unix, and an error on any other system.
macro_rules! only_on_unix {
    ($work:expr) => {{
        #[cfg(unix)]
        return $work;
        #[cfg(not(unix))]
        Err(io::Error::new(io::ErrorKind::Unsupported, "hip-build can do this only on Unix"))
    }};
}

/// A file's inode, and when it last changed in any way. No program can set that time back.
pub(crate) fn inode_and_change_time(file: &Metadata) -> io::Result<(u64, Duration)> {
    only_on_unix!(Ok((file.ino(), Duration::new(file.ctime() as u64, file.ctime_nsec() as u32))))
}

/// Opens a file and waits until no other process holds it. Closing it lets go.
/// `File::lock` needs a newer Rust than we support.
pub(crate) fn open_locked(path: &Path) -> Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    {
        let file = options.open(path).cannot("open", path)?;
        // SAFETY: the descriptor is open.
        unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX) };
        Ok(file)
    }
    #[cfg(windows)]
    loop {
        const SHARING_VIOLATION: i32 = 32;
        match std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0).open(path) {
            Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => {
                std::thread::sleep(Duration::from_millis(50));
            }
            opened => return opened.cannot("open", path),
        }
    }
}

/// The bytes that can still be written to the disk that holds `folder`, if that is known.
pub(crate) fn free_space(folder: &Path) -> Option<u64> {
    #[cfg(target_os = "linux")]
    {
        let folder = File::open(folder).ok()?;
        // SAFETY: zeros are a valid `statvfs64`.
        let mut disk = unsafe { std::mem::zeroed::<libc::statvfs64>() };
        // SAFETY: the descriptor is open.
        let known = unsafe { libc::fstatvfs64(folder.as_raw_fd(), &mut disk) } == 0;
        known.then(|| disk.f_bavail.saturating_mul(disk.f_frsize as _))
    }
    #[cfg(not(target_os = "linux"))]
    None
}

/// Where `needle` first occurs. Build scripts are not optimised, and there the C library is a
/// hundred times faster than a loop.
pub(crate) fn find_bytes(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    #[cfg(target_os = "linux")]
    {
        let start = haystack.as_ptr();
        // SAFETY: each pointer comes with the length of its slice.
        let found = unsafe {
            libc::memmem(start.cast(), haystack.len(), needle.as_ptr().cast(), needle.len())
        };
        (!found.is_null()).then(|| found.addr() - start.addr())
    }
    #[cfg(not(target_os = "linux"))]
    haystack.windows(needle.len()).position(|window| window == needle)
}

pub(crate) fn contains(text: impl AsRef<[u8]>, word: &str) -> bool {
    find_bytes(text.as_ref(), word.as_bytes()).is_some()
}

/// Each place at which `word` begins.
pub(crate) fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> {
    let find = move |from: usize| {
        find_bytes(&text.as_bytes()[from..], word.as_bytes()).map(|at| from + at)
    };
    std::iter::successors(find(0), move |at| find(at + word.len()))
}

pub(crate) fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    only_on_unix!(std::os::unix::fs::symlink(original, link))
}

/// The signal that ended a process. Only Unix has signals.
pub(crate) fn signal(status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    return status.signal();
    #[cfg(not(unix))]
    None
}

/// Makes a process join a group, or lead a new one if `group` is 0.
pub(crate) fn set_group(process: &mut Command, group: u32) -> io::Result<&mut Command> {
    only_on_unix!(Ok(process.process_group(group as i32)))
}

/// Has `work` done when this process exits with success. Only glibc tells us the status, so
/// elsewhere, where no kernel is built, it is done at any exit. Call this once.
pub(crate) fn after_success(work: fn()) {
    use std::ffi::c_int;
    static WORK: std::sync::OnceLock<fn()> = std::sync::OnceLock::new();
    extern "C" fn run() {
        WORK.get().inspect(|work| work());
    }
    WORK.get_or_init(|| work);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn on_exit(
                function: extern "C" fn(c_int, *const ()),
                argument: *const (),
            ) -> c_int;
        }
        extern "C" fn run_on_success(status: c_int, _: *const ()) {
            (status == 0).then(|| run());
        }
        on_exit(run_on_success, std::ptr::null());
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    {
        unsafe extern "C" {
            safe fn atexit(function: extern "C" fn()) -> c_int;
        }
        atexit(run);
    }
}
