//! Readers and writers of file formats, which the command line shares: bytes in, values out.

pub(crate) mod archive;
pub(crate) mod archive_writer;
pub(crate) mod arguments;
pub(crate) mod bundle;
pub(crate) mod checksum;
#[cfg(feature = "cli")]
pub(crate) mod code_object;
pub(crate) mod cpp;
pub(crate) mod cubin;
pub(crate) mod depfile;
pub(crate) mod diagnostics;
pub(crate) mod digest;
pub(crate) mod elf;
#[cfg(feature = "cli")]
pub(crate) mod fat_binary_listing;
pub(crate) mod fatbin;
pub(crate) mod host_symbols;
pub(crate) mod ir;
pub(crate) mod kernel_bodies;
#[cfg(feature = "cli")]
pub(crate) mod occupancy;
pub(crate) mod ptx_addresses;
pub(crate) mod symbol_name;
pub(crate) mod target;

/// One of our own records as JSON.
pub(crate) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our records have only text as the keys of their maps")
}

/// The little-endian number in the `size` bytes at `at`.
fn number(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    let digits = bytes.get(at..)?.get(..size)?.iter().rev();
    usize::try_from(digits.fold(0, |sum, &byte| sum << 8 | u64::from(byte))).ok()
}

/// Whether a program can write a section with these flags. The loader alone writes `.data.rel.ro`.
fn is_writable(flags: u64, name: &[u8]) -> bool {
    flags & u64::from(object::elf::SHF_WRITE) != 0 && !name.starts_with(b".data.rel.ro")
}
