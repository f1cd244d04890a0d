//! What differs between operating systems. Real builds run on Linux only, but skipped and disabled
//! ones must work wherever Rust does.

#![cfg_attr(not(unix), allow(unused_variables))]

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

#[cfg(unix)]
use std::os::unix::{fs::MetadataExt, io::AsRawFd, process::ExitStatusExt};

/// A file's inode, and when it last changed in any way. No program can set that time back.
pub(crate) fn inode_and_change_time(metadata: &Metadata) -> (u64, Duration) {
    #[cfg(unix)]
    return (metadata.ino(), Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32));
    #[cfg(not(unix))]
    (0, Duration::ZERO)
}

/// Waits until no other process holds the file. `File::lock` needs a newer Rust than we support.
pub(crate) fn lock(file: &File) {
    // SAFETY: the descriptor is open.
    #[cfg(unix)]
    unsafe {
        libc::flock(file.as_raw_fd(), libc::LOCK_EX);
    }
}

pub(crate) fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(original, link);
    #[cfg(not(unix))]
    Err(io::ErrorKind::Unsupported.into())
}

/// The signal that ended a process.
pub(crate) fn signal(status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    return status.signal();
    #[cfg(not(unix))]
    None
}

/// A killed build script cannot clean up, so the kernel has to stop its children.
#[cfg(target_os = "linux")]
pub(crate) fn die_with_parent(process: &mut Command) {
    let parent = std::process::id() as libc::pid_t;
    // SAFETY: the closure makes only system calls that are safe between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(process, move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            if libc::getppid() != parent {
                libc::_exit(1);
            }
            Ok(())
        });
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn die_with_parent(_: &mut Command) {}
