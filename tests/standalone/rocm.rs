//! Installations of ROCm made of links to the real toolchain's files.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::support::{Scratch, toolchain};

/// Where the parts lie, from one folder.
#[derive(Clone, Copy)]
pub struct Layout {
    pub llvm: &'static str,
    pub include: &'static str,
    pub libraries: &'static str,
    pub bitcode: &'static str,
}

pub const AMD: Layout =
    Layout { llvm: "llvm/bin", include: "include", libraries: "lib", bitcode: "amdgcn/bitcode" };

impl Layout {
    /// Returns the folder. Only this installation has `hip/marker.h`, which defines `MARKER` as 7.
    pub fn install(self, scratch: &Scratch, folder: &str) -> PathBuf {
        let (root, real) = (scratch.path(folder), toolchain());
        link_entries(real.llvm_bin_dir(), &root.join(self.llvm), "");
        link_entries(&real.include_dir().join("hip"), &root.join(self.include).join("hip"), "");
        link_entries(real.library_dir(), &root.join(self.libraries), "libamdhip64");
        link_entries(real.device_library_dir(), &root.join(self.bitcode), "");
        scratch.write(root.join(self.include).join("hip/marker.h"), "#define MARKER 7\n");
        // clang takes a folder for HIP's by one of these files, depending on its version.
        let numbers = ["MAJOR", "MINOR", "PATCH"].iter().zip(real.hip_version().split('.'));
        let version = numbers.map(|(part, number)| format!("HIP_VERSION_{part}={number}\n"));
        let version = version.collect::<Vec<_>>().concat();
        for file in ["bin/.hipVersion", "share/hip/version"] {
            scratch.write(root.join(self.include).with_file_name(file), &version);
        }
        root
    }
}

fn link_entries(from: &Path, to: &Path, prefix: &str) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.file_name().to_string_lossy().starts_with(prefix) {
            symlink(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// Puts a file in a link's place. Writing to the link would change the real toolchain.
pub fn replace_link(link: &Path, content: impl AsRef<[u8]>) {
    fs::remove_file(link).unwrap();
    fs::write(link, content).unwrap();
}

/// Gives the runtime in an installation's `libraries` a name that no other folder has, so a program
/// that links to it starts only if the loader searches this one.
pub fn rename_runtime(libraries: &Path) {
    const NEW_NAME: &str = "libamdhip64.so.X";
    let link = libraries.join("libamdhip64.so");
    let mut library = fs::read(&link).unwrap();
    // The first mention is the name that the library gives itself. Its version is one digit.
    let is_name = |text: &[u8]| text.starts_with(b"libamdhip64.so.");
    let at = library.windows(NEW_NAME.len()).position(is_name).unwrap();
    library[at..][..NEW_NAME.len()].copy_from_slice(NEW_NAME.as_bytes());
    replace_link(&link, library);
    symlink(link, libraries.join(NEW_NAME)).unwrap();
}

/// `PATH` with these folders first.
pub fn path_with<const N: usize>(folders: [PathBuf; N]) -> OsString {
    let outer = std::env::var_os("PATH").unwrap();
    std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&outer))).unwrap()
}
