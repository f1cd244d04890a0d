//! NVIDIA's fat binaries: a header, and then entries that each hold one kind of code for one GPU.
//!
//! NVIDIA does not document the layout. We read only the few fields below, which have not moved
//! since CUDA 10, and leave the making of entries to its own `fatbinary`.

use super::number;
use super::target::Target;

pub(super) const MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
const VERSION: u16 = 1;
const HEADER_SIZE: usize = 16;
const SIZE_AT: usize = 8;

const ENTRY_HEADER_SIZE_AT: usize = 4;
const STORED_SIZE_AT: usize = 16;
const ARCHITECTURE_AT: usize = 28;
const FLAGS_AT: usize = 40;
const UNPACKED_SIZE_AT: usize = 56;

const LZ4: usize = 1 << 13;
const ZSTD: usize = 1 << 15;
/// The `a` of `sm_90a`, and the `f` of `sm_100f`.
const SUFFIXES: [(usize, &str); 2] = [(1 << 20, "a"), (1 << 21, "f")];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Assembly, which the driver compiles for the GPU that it finds.
    Ptx,
    /// A *cubin*: an ELF file of machine code.
    Machine,
    /// What `nvlink` optimises across files.
    LtoIr,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Packing {
    None,
    Lz4 { unpacked_size: usize },
    Zstd { unpacked_size: usize },
}

pub struct Entry<'a> {
    pub kind: Kind,
    /// `sm_…`, whatever the kind.
    pub target: Target,
    pub packing: Packing,
    pub code: &'a [u8],
    /// With its header.
    whole: &'a [u8],
}

/// The entries of the fat binary with which `bytes` begin, and all that follows it.
pub fn read(bytes: &[u8]) -> Option<(Vec<Entry<'_>>, &[u8])> {
    let size = number(bytes, SIZE_AT, 8).filter(|_| bytes.starts_with(&MAGIC))?;
    let (mut rest, after) = bytes.get(HEADER_SIZE..)?.split_at_checked(size)?;
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let entry = Entry::read(rest)?;
        rest = &rest[entry.whole.len()..];
        entries.push(entry);
    }
    Some((entries, after))
}

/// One kind of code in a fat binary, unless that is missing or compressed.
pub(crate) fn code_of_kind(fat_binary: &[u8], kind: Kind) -> Option<&[u8]> {
    let is_wanted = |entry: &Entry| entry.kind == kind && entry.packing == Packing::None;
    Some(read(fat_binary)?.0.into_iter().find(is_wanted)?.code)
}

/// A fat binary of entries that others had.
pub(crate) fn of_entries<'a>(entries: impl Iterator<Item = &'a Entry<'a>>) -> Vec<u8> {
    let body = Vec::from_iter(entries.map(|entry| entry.whole)).concat();
    let (header_size, size) =
        ((HEADER_SIZE as u16).to_le_bytes(), (body.len() as u64).to_le_bytes());
    [&MAGIC[..], &VERSION.to_le_bytes(), &header_size, &size, &body].concat()
}

impl<'a> Entry<'a> {
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let header = bytes.get(..number(bytes, ENTRY_HEADER_SIZE_AT, 4)?)?;
        let size = number(header, SIZE_AT, 8)?;
        let whole = bytes.get(..header.len().checked_add(size)?)?;
        let (flags, unpacked_size) =
            (number(header, FLAGS_AT, 8)?, number(header, UNPACKED_SIZE_AT, 8)?);
        let kind = match number(header, 0, 2)? {
            1 => Kind::Ptx,
            2 => Kind::Machine,
            8 => Kind::LtoIr,
            _ => Kind::Other,
        };
        let packing = match flags {
            _ if flags & ZSTD != 0 => Packing::Zstd { unpacked_size },
            _ if flags & LZ4 != 0 => Packing::Lz4 { unpacked_size },
            _ => Packing::None,
        };
        let padded = &whole[header.len()..];
        let code = match (packing, kind) {
            (Packing::None, Kind::Ptx) => padded.split(|&byte| byte == 0).next()?,
            (Packing::None, _) => padded,
            _ => padded.get(..number(header, STORED_SIZE_AT, 4)?)?,
        };
        let suffix = SUFFIXES.iter().find(|(flag, _)| flags & flag != 0).map_or("", |it| it.1);
        let target = Target::parse(&format!("sm_{}{suffix}", number(header, ARCHITECTURE_AT, 4)?))?;
        Some(Self { kind, target, packing, code, whole })
    }
}
