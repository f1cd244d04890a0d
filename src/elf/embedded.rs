//! Finds the device bitcode in an object that clang compiled with `-fgpu-rdc`.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};

use crate::arch::Target;

const BUNDLE_SECTION: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__hip";
const NEW_DRIVER_SECTION: &[u8] = b".llvm.offloading";
const NEW_DRIVER_MAGIC: &[u8] = b"\x10\xff\x10\xad\x01\0\0\0";

/// The bitcode for each target; none in a plain object. An error says what is wrong with the file.
pub(crate) fn embedded_bitcode(bytes: &[u8]) -> Result<Vec<(Target, &[u8])>, String> {
    let header = FileHeader64::<LE>::parse(bytes).ok().filter(|header| {
        header.e_type(LE) == elf::ET_REL && header.e_machine(LE) == elf::EM_X86_64
    });
    let header = header.ok_or(if bytes.is_empty() {
        "it is empty"
    } else {
        "it is not an x86-64 ELF object"
    })?;
    let damaged = |cause| format!("it is truncated or damaged ({cause})");
    let sections = header.sections(LE, bytes).map_err(damaged)?;
    let mut found = Vec::new();
    for section in sections.iter() {
        let (name, data) = (
            sections.section_name(LE, section).map_err(damaged)?,
            section.data(LE, bytes).map_err(damaged)?,
        );
        if name.starts_with(BUNDLE_SECTION) {
            let name = String::from_utf8_lossy(name);
            let target = name.find("gfx").and_then(|at| Target::parse(&name[at..]));
            found.push((target.ok_or(format!("its section {name} is for no AMD GPU"))?, data));
        } else if name == NEW_DRIVER_SECTION {
            found.extend(
                offload_binaries(data)
                    .ok_or("its section .llvm.offloading is damaged, or of an unknown version")?,
            );
        }
    }
    Ok(found)
}

/// The new driver's container: binaries one after another, each with one image and named strings.
fn offload_binaries(mut rest: &[u8]) -> Option<Vec<(Target, &[u8])>> {
    let number = |bytes: &[u8], at: usize| {
        usize::try_from(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?)).ok()
    };
    let mut found = Vec::new();
    while !rest.is_empty() {
        let size =
            number(rest, 8).filter(|&size| size > 0 && rest.starts_with(NEW_DRIVER_MAGIC))?;
        let binary = rest.get(..size)?;
        let string = |at: usize| binary.get(at..)?.split(|&byte| byte == 0).next();
        let entry = binary.get(number(binary, 16)?..)?;
        let mut pairs = binary.get(number(entry, 8)?..)?.chunks_exact(16).take(number(entry, 16)?);
        let arch = pairs.find(|pair| number(pair, 0).and_then(string) == Some(b"arch"))?;
        let target = Target::parse(std::str::from_utf8(string(number(arch, 8)?)?).ok()?)?;
        found.push((target, binary.get(number(entry, 24)?..)?.get(..number(entry, 32)?)?));
        rest = rest.get(size.next_multiple_of(8)..).unwrap_or_default();
    }
    Some(found)
}
