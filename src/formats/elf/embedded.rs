//! Finds the device bitcode in an object that clang compiled with `-fgpu-rdc`.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};

use super::offload_binary;
use crate::error::Problem;
use crate::formats::target::Target;

/// clang's old offload driver makes one section for each target, whose name ends in the target.
const BUNDLE_SECTION: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__hip";
/// Its new driver puts all targets in this one.
const NEW_DRIVER_SECTION: &[u8] = b".llvm.offloading";

/// Whether a section of this name belongs to relocatable device code.
pub fn holds_bitcode(section: &[u8]) -> bool {
    section.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") || section == NEW_DRIVER_SECTION
}

/// The bitcode for each target; none in a plain object. An error says what is wrong with the file.
pub fn embedded_bitcode(bytes: &[u8]) -> Result<Vec<(Target, &[u8])>, Problem> {
    let header = FileHeader64::<LE>::parse(bytes).ok().filter(|header| {
        header.e_type(LE) == elf::ET_REL && header.e_machine(LE) == elf::EM_X86_64
    });
    let header =
        header.ok_or(if bytes.is_empty() { Problem::Empty } else { Problem::NotAHostObject })?;
    let damaged = Problem::DamagedObject;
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
            found.push((target.ok_or_else(|| Problem::SectionForOtherDevice(name.into()))?, data));
        } else if name == NEW_DRIVER_SECTION {
            found.extend(offload_binary::images(data)?);
        }
    }
    Ok(found)
}
