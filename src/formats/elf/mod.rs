//! What we do with x86-64 objects: find bitcode in one, rename in one, and write a new one.
//!
//! `llvm-objcopy` is not among the tools that a build may need, and the writer in `object`
//! would double the time that every user spends compiling that crate.

mod edit;
mod embedded;
mod offload_binary;
mod registered;
#[cfg(test)]
mod tests;
mod write;

pub use edit::Editor;
pub(crate) use embedded::{embedded_bitcode, holds_bitcode};
use object::LittleEndian as LE;
use object::elf::{SectionHeader64, Sym64};
use object::endian::{U16, U32, U64};
pub(crate) use registered::{ENTRIES, ENTRY_SIZE, MANAGED_SUFFIX, Registered, Registrations};
pub(crate) use write::{NewObject, NewSection};

/// Where a global symbol is. All of ours are hidden, so that no shared library exports one
/// and none can stay undefined.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Undefined,
    Absolute,
    In { section: usize, offset: u64 },
}

impl Place {
    fn section(self) -> Option<usize> {
        match self {
            Self::In { section, .. } => Some(section),
            Self::Undefined | Self::Absolute => None,
        }
    }
}

fn hidden_symbol(name: u32, binding: u8, place: Place) -> Sym64<LE> {
    let (section, value) = match place {
        Place::Undefined => (object::elf::SHN_UNDEF, 0),
        Place::Absolute => (object::elf::SHN_ABS, 0),
        Place::In { section, offset } => (section as u16, offset),
    };
    Sym64 {
        st_name: U32::new(LE, name),
        st_info: binding << 4,
        st_other: object::elf::STV_HIDDEN,
        st_shndx: U16::new(LE, section),
        st_value: U64::new(LE, value),
        st_size: U64::new(LE, 0),
    }
}

fn add_string(table: &mut Vec<u8>, text: &str) -> u32 {
    let offset = table.len() as u32;
    table.extend_from_slice(text.as_bytes());
    table.push(0);
    offset
}

/// Puts a section's contents at the end of `file`, and points its header there.
fn append(file: &mut Vec<u8>, header: &mut SectionHeader64<LE>, contents: &[u8]) {
    file.resize(file.len().next_multiple_of(8), 0);
    header.sh_offset.set(LE, file.len() as u64);
    header.sh_size.set(LE, contents.len() as u64);
    file.extend_from_slice(contents);
}
