//! Reads clang's offload bundles, plain or compressed.

use std::borrow::Cow;
use std::io::Read;

use super::MAGIC;
use crate::error::Problem;
use crate::formats;

const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const METHOD_ZLIB: usize = 0;
const METHOD_ZSTD: usize = 1;
const HASH_SIZE: usize = 8;
const TRUNCATED: Problem = Problem::DamagedBundle;

pub struct Bundle<'a> {
    pub compression: Option<&'static str>,
    /// The bytes that it takes in the file.
    pub size: usize,
    plain: Cow<'a, [u8]>,
}

pub struct Entry<'a> {
    /// Such as `hipv4-amdgcn-amd-amdhsa--gfx90a`.
    pub id: Cow<'a, str>,
    pub contents: &'a [u8],
}

/// Whether `bytes` begin with a bundle, plain or compressed.
pub fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(COMPRESSED_MAGIC)
}

impl<'a> Bundle<'a> {
    /// Takes the next bundle off `rest`. A linker joins them with zeros in between.
    pub fn next(rest: &mut &'a [u8], limit: u64) -> Result<Option<Self>, Problem> {
        let Some(start) = rest.iter().position(|&byte| byte != 0) else { return Ok(None) };
        let bytes = &rest[start..];
        let bundle = if bytes.starts_with(COMPRESSED_MAGIC) {
            decompress(bytes, limit)?
        } else {
            let size = table(bytes)?.end;
            Self { compression: None, size, plain: Cow::Borrowed(&bytes[..size]) }
        };
        *rest = &bytes[bundle.size..];
        Ok(Some(bundle))
    }

    pub fn entries(&self) -> Result<Vec<Entry<'_>>, Problem> {
        Ok(table(&self.plain)?.entries)
    }
}

/// Takes a little-endian number that is stored as a `Stored`.
fn number<Stored>(rest: &mut &[u8]) -> Result<usize, Problem> {
    formats::number(take(rest, size_of::<Stored>())?, 0, size_of::<Stored>()).ok_or(TRUNCATED)
}

fn take<'a>(rest: &mut &'a [u8], size: usize) -> Result<&'a [u8], Problem> {
    let (taken, after) = rest.split_at_checked(size).ok_or(TRUNCATED)?;
    *rest = after;
    Ok(taken)
}

struct Table<'a> {
    entries: Vec<Entry<'a>>,
    /// Where the bundle ends.
    end: usize,
}

/// Reads the plain bundle at the start of `bytes`.
fn table(bytes: &[u8]) -> Result<Table<'_>, Problem> {
    let mut rest = bytes.strip_prefix(MAGIC).ok_or(Problem::NotABundle)?;
    let (mut entries, mut end, mut total) = (Vec::new(), 0, 0_usize);
    for _ in 0..number::<u64>(&mut rest)? {
        let (offset, size) = (number::<u64>(&mut rest)?, number::<u64>(&mut rest)?);
        let id = number::<u64>(&mut rest).and_then(|length| take(&mut rest, length))?;
        let contents = take(&mut bytes.get(offset..).ok_or(TRUNCATED)?, size)?;
        entries.push(Entry { id: String::from_utf8_lossy(id), contents });
        (end, total) = (end.max(offset + size), total.saturating_add(size));
    }
    // Entries that overlap could make a small file cost any amount of work.
    if total > end {
        return Err(Problem::OverlappingEntries);
    }
    Ok(Table { entries, end: end.max(bytes.len() - rest.len()) })
}

/// A compressed bundle has its magic, its version, its method, its sizes and a hash, and then a stream
/// that holds a plain bundle. `limit` is the most bytes that it may expand to.
fn decompress(bytes: &[u8], limit: u64) -> Result<Bundle<'static>, Problem> {
    let mut rest = &bytes[COMPRESSED_MAGIC.len()..];
    let (version, method) = (number::<u16>(&mut rest)?, number::<u16>(&mut rest)?);
    let (stored_size, plain_size) = match version {
        1 => (None, number::<u32>(&mut rest)?),
        2 => (Some(number::<u32>(&mut rest)?), number::<u32>(&mut rest)?),
        3 => (Some(number::<u64>(&mut rest)?), number::<u64>(&mut rest)?),
        _ => return Err(Problem::UnknownBundleVersion(version)),
    };
    if plain_size as u64 > limit {
        return Err(Problem::BundleTooLarge { size: plain_size, limit });
    }
    let _hash = take(&mut rest, HASH_SIZE)?;
    let header_size = bytes.len() - rest.len();
    let mut stream = bytes.get(header_size..stored_size.unwrap_or(bytes.len())).ok_or(TRUNCATED)?;
    let most = plain_size.saturating_add(1);
    let (name, plain) = match method {
        METHOD_ZLIB => ("zlib", read_at_most(most, flate2::bufread::ZlibDecoder::new(&mut stream))),
        METHOD_ZSTD => {
            let decoder = zstd::Decoder::with_buffer(&mut stream).ok();
            ("zstd", decoder.and_then(|decoder| read_at_most(most, decoder.single_frame())))
        }
        _ => return Err(Problem::UnknownCompression(method)),
    };
    let plain = plain.filter(|plain| plain.len() == plain_size);
    Ok(Bundle {
        compression: Some(name),
        // Version 1 ends where its stream does.
        size: stored_size.unwrap_or(bytes.len() - stream.len()),
        plain: plain.ok_or(Problem::DamagedCompression { method: name })?.into(),
    })
}

fn read_at_most(size: usize, decoder: impl Read) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    decoder.take(size as u64).read_to_end(&mut plain).ok()?;
    Some(plain)
}
