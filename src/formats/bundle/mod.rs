//! Fat binaries: the code for several GPU targets, in clang's offload bundle format.
//!
//! A bundle begins with [`MAGIC`] and the number of its entries. A table follows, which gives each
//! entry's offset, size and id. All numbers have 64 bits, and are little-endian.

#[cfg(feature = "cli")]
pub(crate) mod read;

use crate::error::{ArchitectureCause, Error, Result};
use crate::formats::target::Target;

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// The id of the entry for the host, which every bundle has and which is empty.
pub(crate) const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";

/// Code objects are aligned to this, and the runtime reads no more than this of the table.
pub(crate) const ALIGNMENT: usize = 4096;

/// What a bundle calls the entry for `target`.
pub(crate) fn id(target: &Target) -> String {
    format!("hipv4-amdgcn-amd-amdhsa--{target}")
}

/// An uncompressed bundle of a code object for each target.
pub(crate) fn write(code_objects: &[(&Target, &[u8])]) -> Result<Vec<u8>> {
    let mut entries = vec![(HOST_ID.to_owned(), &[][..])];
    entries.extend(code_objects.iter().map(|&(target, code)| (id(target), code)));
    let number = |number: usize| (number as u64).to_le_bytes();
    let mut table = [MAGIC, &number(entries.len())].concat();
    let mut bytes = vec![0; ALIGNMENT];
    for (id, code) in entries {
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        table.extend([bytes.len(), code.len(), id.len()].map(number).concat());
        table.extend_from_slice(id.as_bytes());
        bytes.extend_from_slice(code);
    }
    if table.len() > ALIGNMENT {
        return Err(Error::of(ArchitectureCause::TooManyForOneBundle {
            count: code_objects.len(),
        }));
    }
    bytes[..table.len()].copy_from_slice(&table);
    Ok(bytes)
}
