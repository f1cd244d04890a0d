//! Reads the section `.llvm.offloading`, in which clang's new offload driver keeps device code.
//!
//! It holds *binaries*, one after another. Each has a header, entries, and for each entry an image
//! and a table of named strings. All offsets count from the start of their binary. The layout is
//! that of LLVM's `OffloadBinary.h`.

use std::slice::ChunksExact;
use std::str;

use crate::error::Problem;
use crate::formats::{self, target::Target};

const MAGIC: &[u8] = b"\x10\xff\x10\xad";
const ALIGNMENT: usize = 8;
const DAMAGED: Problem = Problem::DamagedOffloading;

// Offsets in the header. Version 1 has one entry, and no count.
const VERSION_AT: usize = 4;
const SIZE_AT: usize = 8;
const ENTRIES_AT: usize = 16;
const ENTRY_COUNT_AT: usize = 24;

// Offsets in an entry.
const FLAGS_AT: usize = 4;
const STRINGS_AT: usize = 8;
const STRING_COUNT_AT: usize = 16;
const IMAGE_AT: usize = 24;
const IMAGE_SIZE_AT: usize = 32;
const ENTRY_SIZE: usize = 40;
const FLAG_NO_IMAGE: u8 = 1;

// Offsets in a named string. Version 1 ends a value with a zero byte, and has no size.
const KEY_AT: usize = 0;
const VALUE_AT: usize = 8;
const VALUE_SIZE_AT: usize = 16;
const STRING_SIZE_IN_ONE: usize = 16;
const STRING_SIZE_IN_TWO: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    /// From clang 23.
    Two,
}

struct Binary<'a> {
    bytes: &'a [u8],
    version: Version,
}

/// The image for each target. An error says what is wrong with the section.
pub(super) fn images(mut rest: &[u8]) -> Result<Vec<(Target, &[u8])>, Problem> {
    let mut found = Vec::new();
    while !rest.is_empty() {
        let version = rest.get(VERSION_AT..).and_then(<[u8]>::first_chunk);
        let version = match version.filter(|_| rest.starts_with(MAGIC)).ok_or(DAMAGED)? {
            [1, 0, 0, 0] => Version::One,
            [2, 0, 0, 0] => Version::Two,
            other => return Err(Problem::UnknownOffloadingVersion(u32::from_le_bytes(*other))),
        };
        let size = number(rest, SIZE_AT).filter(|&size| size > 0).ok_or(DAMAGED)?;
        let binary = Binary { bytes: rest.get(..size).ok_or(DAMAGED)?, version };
        found.extend(binary.images().ok_or(DAMAGED)?);
        rest = rest.get(size.next_multiple_of(ALIGNMENT)..).unwrap_or_default();
    }
    Ok(found)
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    formats::number(bytes, at, size_of::<u64>())
}

impl<'a> Binary<'a> {
    fn images(&self) -> Option<Vec<(Target, &'a [u8])>> {
        let count = match self.version {
            Version::One => 1,
            Version::Two => number(self.bytes, ENTRY_COUNT_AT)?,
        };
        let entries = self.table(number(self.bytes, ENTRIES_AT)?, count, ENTRY_SIZE)?;
        let image = |entry: &[u8]| {
            let target = Target::parse(str::from_utf8(self.string(entry, b"arch")?).ok()?)?;
            Some((target, self.slice(number(entry, IMAGE_AT)?, number(entry, IMAGE_SIZE_AT)?)?))
        };
        entries.filter(|entry| entry[FLAGS_AT] & FLAG_NO_IMAGE == 0).map(image).collect()
    }

    fn string(&self, entry: &[u8], key: &[u8]) -> Option<&'a [u8]> {
        let row_size = match self.version {
            Version::One => STRING_SIZE_IN_ONE,
            Version::Two => STRING_SIZE_IN_TWO,
        };
        let (start, count) = (number(entry, STRINGS_AT)?, number(entry, STRING_COUNT_AT)?);
        let until_zero = |at| self.bytes.get(at..)?.split(|&byte| byte == 0).next();
        let has_key = |row: &&[u8]| number(row, KEY_AT).and_then(until_zero) == Some(key);
        let row = self.table(start, count, row_size)?.find(has_key)?;
        match self.version {
            Version::One => until_zero(number(row, VALUE_AT)?),
            Version::Two => self.slice(number(row, VALUE_AT)?, number(row, VALUE_SIZE_AT)?),
        }
    }

    fn table(&self, start: usize, rows: usize, row_size: usize) -> Option<ChunksExact<'a, u8>> {
        Some(self.slice(start, rows.checked_mul(row_size)?)?.chunks_exact(row_size))
    }

    fn slice(&self, start: usize, size: usize) -> Option<&'a [u8]> {
        self.bytes.get(start..)?.get(..size)
    }
}
