//! Reads clang's offload bundles, plain or compressed.

use std::borrow::Cow;
use std::io::Read;

const PLAIN_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const TRUNCATED: &str = "a bundle is truncated or damaged";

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

pub fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(PLAIN_MAGIC) || bytes.starts_with(COMPRESSED_MAGIC)
}

impl<'a> Bundle<'a> {
    /// Takes the next bundle off `rest`. A linker joins them with zeros in between.
    pub fn next(rest: &mut &'a [u8], limit: u64) -> Result<Option<Self>, String> {
        let Some(start) = rest.iter().position(|&byte| byte != 0) else { return Ok(None) };
        let bytes = &rest[start..];
        let bundle = if bytes.starts_with(COMPRESSED_MAGIC) {
            decompress(bytes, limit)?
        } else {
            let size = table(bytes)?.1;
            Self { compression: None, size, plain: Cow::Borrowed(&bytes[..size]) }
        };
        *rest = &bytes[bundle.size..];
        Ok(Some(bundle))
    }

    pub fn entries(&self) -> Result<Vec<Entry<'_>>, String> {
        Ok(table(&self.plain)?.0)
    }
}

/// Takes a little-endian number of `width` bytes.
fn number(rest: &mut &[u8], width: usize) -> Result<usize, &'static str> {
    Ok(take(rest, width)?.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte)))
}

fn take<'a>(rest: &mut &'a [u8], size: usize) -> Result<&'a [u8], &'static str> {
    let (taken, after) = rest.split_at_checked(size).ok_or(TRUNCATED)?;
    *rest = after;
    Ok(taken)
}

/// The entries of the plain bundle at the start of `bytes`, and where it ends.
fn table(bytes: &[u8]) -> Result<(Vec<Entry<'_>>, usize), &'static str> {
    let mut rest = bytes.strip_prefix(PLAIN_MAGIC).ok_or("its device code is no offload bundle")?;
    let (mut entries, mut end, mut total) = (Vec::new(), 0, 0_usize);
    for _ in 0..number(&mut rest, 8)? {
        let (offset, size) = (number(&mut rest, 8)?, number(&mut rest, 8)?);
        let id = number(&mut rest, 8).and_then(|length| take(&mut rest, length))?;
        let contents = take(&mut bytes.get(offset..).ok_or(TRUNCATED)?, size)?;
        entries.push(Entry { id: String::from_utf8_lossy(id), contents });
        (end, total) = (end.max(offset + size), total.saturating_add(size));
    }
    // Entries that overlap could make a small file cost any amount of work.
    if total > end {
        return Err("the entries of a bundle overlap");
    }
    Ok((entries, end.max(bytes.len() - rest.len())))
}

fn decompress(bytes: &[u8], limit: u64) -> Result<Bundle<'static>, String> {
    let mut rest = &bytes[COMPRESSED_MAGIC.len()..];
    let (version, method) = (number(&mut rest, 2)?, number(&mut rest, 2)?);
    let (stored_size, plain_size) = match version {
        1 => (None, number(&mut rest, 4)?),
        2 => (Some(number(&mut rest, 4)?), number(&mut rest, 4)?),
        3 => (Some(number(&mut rest, 8)?), number(&mut rest, 8)?),
        _ => return Err(format!("a compressed bundle has version {version}; 1 to 3 are known")),
    };
    if plain_size as u64 > limit {
        return Err(format!(
            "a compressed bundle says that it holds {plain_size} bytes, and the limit is {limit}\n\
             help: if you trust the file, raise the limit with --max-decompressed"
        ));
    }
    let _hash = take(&mut rest, 8)?;
    let header_size = bytes.len() - rest.len();
    let mut stream = bytes.get(header_size..stored_size.unwrap_or(bytes.len())).ok_or(TRUNCATED)?;
    let most = plain_size.saturating_add(1);
    let (name, plain) = match method {
        0 => ("zlib", read_at_most(most, flate2::bufread::ZlibDecoder::new(&mut stream))),
        1 => {
            let decoder = zstd::Decoder::with_buffer(&mut stream).map_err(|it| it.to_string())?;
            ("zstd", read_at_most(most, decoder.single_frame()))
        }
        _ => return Err(format!("a bundle is compressed by the unknown method {method}")),
    };
    let plain = plain.filter(|plain| plain.len() == plain_size);
    Ok(Bundle {
        compression: Some(name),
        // Version 1 ends where its stream does.
        size: stored_size.unwrap_or(bytes.len() - stream.len()),
        plain: plain.ok_or(format!("the {name} data of a bundle is truncated or damaged"))?.into(),
    })
}

fn read_at_most(size: usize, decoder: impl Read) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    decoder.take(size as u64).read_to_end(&mut plain).ok()?;
    Some(plain)
}
