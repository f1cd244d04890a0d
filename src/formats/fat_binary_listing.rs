//! Lists the kernels and variables in NVIDIA's fat binaries, whoever made them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;

use object::read::elf::ElfFile64;
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol, SymbolFlags};

use super::code_object::{Code, Kernel};
use super::cubin::{self, CONSTANT_MEMORY, GLOBAL_MEMORY, KERNEL};
use super::fatbin::{self, Entry, Kind, Packing};
use super::number;
use crate::error::Problem;

// What a record in the section `.nv.info` tells of a function.
const STACK_SIZE: u8 = 0x12;
const REGISTERS: u8 = 0x2f;
/// A stack of this size is one whose size depends on what the kernel calls at run time.
const UNKNOWN_STACK: u64 = u32::MAX as u64;

pub struct FatBinary {
    /// The bytes that it takes in the file.
    pub size: usize,
    pub compression: Option<&'static str>,
    pub codes: Vec<Code>,
}

impl FatBinary {
    pub fn begins(bytes: &[u8]) -> bool {
        bytes.starts_with(&fatbin::MAGIC)
    }

    /// Takes the next one off `rest`. A linker joins them with zeros in between. `limit` is the most
    /// bytes that its entries may expand to.
    pub fn next(rest: &mut &[u8], limit: u64) -> Result<Option<Self>, Problem> {
        let Some(start) = rest.iter().position(|&byte| byte != 0) else { return Ok(None) };
        let (entries, after) = fatbin::read(&rest[start..]).ok_or(Problem::DamagedFatBinary)?;
        let unpacked_size = |entry: &Entry| match entry.packing {
            Packing::None => 0,
            Packing::Lz4 { unpacked_size } | Packing::Zstd { unpacked_size } => unpacked_size,
        };
        let size = entries.iter().map(unpacked_size).fold(0, usize::saturating_add);
        if size as u64 > limit {
            return Err(Problem::BundleTooLarge { size, limit });
        }
        let size = rest.len() - start - after.len();
        let mut listing = Self { size, compression: None, codes: Vec::new() };
        for entry in entries {
            let (bytes, method) = unpack(&entry)?;
            listing.compression = listing.compression.or(method);
            listing.codes.push(match entry.kind {
                Kind::Machine => Self::cubin(entry.target.as_str(), &bytes)?,
                Kind::Ptx => ptx(entry.target.with_prefix("compute").as_str(), &bytes),
                Kind::LtoIr => Code::unread(entry.target.as_str(), "LTO IR", bytes.len()),
                Kind::Other => Code::unread(entry.target.as_str(), "unknown", bytes.len()),
            });
        }
        *rest = after;
        Ok(Some(listing))
    }

    pub fn cubin(target: &str, bytes: &[u8]) -> Result<Code, Problem> {
        let damaged = |cause: object::Error| Problem::DamagedCodeObject(cause.to_string());
        let file = ElfFile64::<LE>::parse(bytes).map_err(damaged)?;
        let info = file.section_by_name(".nv.info").map(|section| section.data());
        let figures = figures(info.transpose().map_err(damaged)?.unwrap_or_default());
        let sizes: HashMap<_, _> =
            file.sections().filter_map(|it| Some((it.name().ok()?, it.size()))).collect();
        let mut code = Code::unread(target, "cubin", bytes.len());
        // In a crafted file, many symbols could share one long name and so make a huge report.
        let mut allowance = 16 * bytes.len();
        for symbol in file.symbols().filter(|symbol| !symbol.is_undefined()) {
            let SymbolFlags::Elf { st_other, .. } = symbol.flags() else { continue };
            let name = &*String::from_utf8_lossy(symbol.name_bytes().map_err(damaged)?);
            allowance = allowance.checked_sub(name.len()).ok_or(Problem::DamagedFatBinary)?;
            let figure = |what| figures.get(&(what, symbol.index().0)).copied();
            let is_data = symbol.kind() == object::SymbolKind::Data
                || st_other & (GLOBAL_MEMORY | CONSTANT_MEMORY) != 0;
            if st_other & KERNEL != 0 {
                code.add_kernel(Kernel {
                    symbol: name.to_owned(),
                    vgprs: figure(REGISTERS),
                    scratch_bytes: figure(STACK_SIZE).filter(|&size| size != UNKNOWN_STACK),
                    dynamic_stack: figure(STACK_SIZE).map(|size| size == UNKNOWN_STACK),
                    shared_bytes: Some(
                        sizes.get(&*format!(".nv.shared.{name}")).copied().unwrap_or(0),
                    ),
                    ..Kernel::default()
                });
            } else if is_data && symbol.size() > 0 && !name.starts_with(['.', '$']) {
                code.add_variable(name, Some(symbol.size()), None);
            }
        }
        Ok(code)
    }

    /// The GPU that a cubin's own header names. Its place in the flags moved in version 8.
    pub fn target_of_cubin(abi_version: u8, flags: u32) -> String {
        format!("sm_{}", if abi_version < 8 { flags & 0xff } else { flags >> 8 & 0xff })
    }
}

fn unpack<'a>(entry: &Entry<'a>) -> Result<(Cow<'a, [u8]>, Option<&'static str>), Problem> {
    let (method, plain) = match entry.packing {
        Packing::None => return Ok((entry.code.into(), None)),
        Packing::Lz4 { unpacked_size } => {
            ("lz4", lz4_flex::decompress(entry.code, unpacked_size).ok())
        }
        Packing::Zstd { unpacked_size } => {
            let mut plain = Vec::new();
            let decoder = zstd::Decoder::with_buffer(entry.code).map(zstd::Decoder::single_frame);
            let read = decoder.and_then(|it| it.take(unpacked_size as u64).read_to_end(&mut plain));
            ("zstd", read.ok().map(|_| plain))
        }
    };
    Ok((plain.ok_or(Problem::DamagedCompression { method })?.into(), Some(method)))
}

/// The records that give a function a number, by what they tell and the function's symbol.
fn figures(section: &[u8]) -> HashMap<(u8, usize), u64> {
    let figure = |(what, data)| Some(((what, number(data, 0, 4)?), number(data, 4, 4)? as u64));
    cubin::info_records(section).filter_map(figure).collect()
}

fn ptx(target: &str, bytes: &[u8]) -> Code {
    let mut code = Code::unread(target, "PTX", bytes.len());
    for line in String::from_utf8_lossy(bytes).lines().filter(|line| !line.starts_with(".extern")) {
        let name = line.split_once(".entry ").and_then(|(_, rest)| rest.split('(').next());
        if let Some(name) = name {
            code.add_kernel(Kernel { symbol: name.trim().into(), ..Kernel::default() });
        }
    }
    code
}
