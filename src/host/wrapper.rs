//! Writes the x86-64 object that carries an image, the linked GPU code of some sources, into a program.
//!
//! No build script sees the whole program, so the object also gives two jobs to the host's linker.
//!
//! - **Choosing.** The object's sections form a COMDAT group, and of all groups with one name a
//!   linker keeps the first. To replace a dependency's image, the object has an almost empty group
//!   of that image's name. Dependents come first on the link line, so the old image is dropped.
//! - **Checking.** A *claim* is something that the image assumes of a device symbol, such as that it
//!   holds the only copy. Each becomes a host symbol, in such a way that the link fails if two
//!   images that stay in the program disagree.

use std::collections::BTreeMap;

use object::elf::{self, SHF_ALLOC, SHF_GROUP, SHF_WRITE, STB_GLOBAL, STB_LOCAL, STB_WEAK};
use object::write::{Comdat, Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, ComdatKind, Endianness, RelocationFlags};
use object::{SectionFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope};

use crate::error::{Error, FormatCause, Result};
use crate::formats::bundle::ALIGNMENT;
use crate::formats::digest::Digest;
use crate::formats::elf::{LINKED_CODE, POINTER_MAGIC};
use crate::formats::host_symbols;
use crate::formats::target::{Platform, Target};
use crate::plan::{Claim, Claims};

/// Each replaced image takes two sections, and not every tool reads an object with more sections
/// than the plain ELF header can count.
const MOST_REPLACED: usize = 32_000;

/// An ELF symbol has its binding and its type in one byte, with the type in this many low bits.
const SYMBOL_TYPE_BITS: u8 = 4;

/// The size of an address on the host.
const WORD: usize = 8;

/// Claims by the name of their host symbol.
#[derive(Default)]
pub(crate) struct HostClaims(BTreeMap<String, Claim>);

impl HostClaims {
    pub fn add(&mut self, target: &Target, claims: &Claims) {
        for (symbol, claim) in claims {
            self.0.entry(host_symbols::claim(symbol, target.processor())).or_insert(*claim);
        }
    }
}

#[derive(Default)]
pub(crate) struct Wrapper {
    /// Names the COMDAT group, in which everything else lies.
    pub name: Option<Digest>,
    /// The image: its vendor, and a code object for each GPU target.
    pub bundle: Option<(Platform, Vec<u8>)>,
    /// The symbols by which the host objects of its sources refer to the image.
    pub image_symbols: Vec<String>,
    /// Images that the linker must drop when it has seen this one first.
    pub replaces: Vec<Digest>,
    pub claims: HostClaims,
    /// Symbols of objects that must be linked with it, even from a lazily read archive.
    pub needs: Vec<String>,
    /// A symbol that other objects have among their `needs`, to bring this one in.
    pub provides: Option<String>,
}

impl Wrapper {
    pub fn write(self) -> Result<Vec<u8>> {
        if self.replaces.len() > MOST_REPLACED {
            return Err(Error::of(FormatCause::TooManyReplacedImages {
                count: self.replaces.len(),
            }));
        }
        let mut writer = Writer::new(self.name.is_some());
        // The first word is the handle, in which host code keeps what the runtime calls the image.
        let data = writer.section(".data.hip_build", SHF_WRITE, WORD, vec![0; WORD]);
        let in_data = SymbolSection::Section(data);
        let mut sections = vec![data];
        if let Some((platform, bundle)) = self.bundle {
            let fat_binary = match platform {
                Platform::Amd => writer.section(".hip_fatbin", 0, ALIGNMENT, bundle),
                Platform::Nvidia => {
                    let fat_binary = writer.section(LINKED_CODE, 0, WORD, bundle);
                    writer.cuda_image(data, fat_binary, &self.image_symbols)?;
                    fat_binary
                }
            };
            sections.push(fat_binary);
            writer.checked_symbol(
                host_symbols::VENDOR,
                STB_WEAK,
                data,
                Digest::of(platform.to_string()),
            )?;
            for name in &self.image_symbols {
                writer.symbol(name, STB_GLOBAL, SymbolSection::Section(fat_binary), 0);
                writer.symbol(&host_symbols::handle(name), STB_GLOBAL, in_data, 0);
            }
        }
        if let Some(name) = &self.provides {
            writer.symbol(name, STB_GLOBAL, in_data, 0);
        }
        for name in &self.needs {
            let symbol = writer.symbol(name, STB_GLOBAL, SymbolSection::Undefined, 0);
            writer.refer(data, symbol, elf::R_X86_64_64, 0)?;
        }
        for (name, claim) in &self.claims.0 {
            match (*claim, self.name) {
                (Claim::Choice(choice), _) => {
                    writer.checked_symbol(name, STB_WEAK, data, choice)?
                }
                // Most linkers refuse a second strong definition, but wild lets one pass inside a
                // COMDAT group. So we also check that the definition which won is this image's.
                (Claim::Sole, Some(image)) => {
                    writer.checked_symbol(name, STB_GLOBAL, data, image)?
                }
                (Claim::Sole, None) => _ = writer.symbol(name, STB_GLOBAL, in_data, 0),
            }
        }
        if let Some(name) = self.name {
            writer.group(name, sections);
            // A linker keeps the first group of each name, so these stand-ins displace the images.
            for &replaced in self.replaces.iter().filter(|&&replaced| replaced != name) {
                let stand_in = writer.section(".rodata.hip_build", 0, 1, vec![0]);
                writer.group(replaced, vec![stand_in]);
            }
        }
        writer.object.write().map_err(unwritable)
    }
}

/// How far from its section a checked symbol lies. Two different values differ by more than a
/// 32-bit relocation can span, and none is zero. Other versions of hip-build must agree on this.
fn distance(value: Digest) -> u64 {
    /// Distances are multiples of 8 GiB, and a relocation reaches 2 GiB in each direction.
    const STEP_BITS: u32 = 33;
    /// Leaves the two highest bits clear, so that no linker's sum wraps around.
    const VALUE_BITS: u32 = 29;
    (value.short() >> (u64::BITS - VALUE_BITS) | 1) << STEP_BITS
}

fn unwritable(cause: object::write::Error) -> Error {
    Error::of(FormatCause::UnwritableObject { cause })
}

struct Writer {
    object: Object<'static>,
    /// The flags that every section gets.
    flags: u32,
}

impl Writer {
    fn new(grouped: bool) -> Self {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        // Without this section, a linker would make the program's stack executable.
        object.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Metadata);
        Self { object, flags: SHF_ALLOC | if grouped { SHF_GROUP } else { 0 } }
    }

    fn section(&mut self, name: &str, flags: u32, align: usize, contents: Vec<u8>) -> SectionId {
        let id = self.object.add_section(Vec::new(), name.into(), SectionKind::Data);
        let section = self.object.section_mut(id);
        section.flags = SectionFlags::Elf { sh_flags: (self.flags | flags).into() };
        section.set_data(contents, align as u64);
        id
    }

    /// Every symbol is hidden, so that no shared library exports one and none can stay undefined.
    fn symbol(&mut self, name: &str, binding: u8, section: SymbolSection, offset: u64) -> SymbolId {
        self.object.add_symbol(Symbol {
            name: name.into(),
            value: offset,
            size: 0,
            kind: SymbolKind::Label,
            scope: if binding == STB_LOCAL {
                SymbolScope::Compilation
            } else {
                SymbolScope::Linkage
            },
            weak: binding == STB_WEAK,
            section,
            flags: SymbolFlags::Elf {
                st_info: binding << SYMBOL_TYPE_BITS | elf::STT_NOTYPE,
                st_other: elf::STV_HIDDEN,
            },
        })
    }

    /// Completes the `struct image` of nvidia/compile/register.c, which begins with the handle.
    fn cuda_image(
        &mut self,
        data: SectionId,
        fat_binary: SectionId,
        images: &[String],
    ) -> Result<()> {
        let word = |writer: &mut Self, value: u64| {
            writer.object.append_section_data(data, &value.to_le_bytes(), WORD as u64)
        };
        word(self, POINTER_MAGIC);
        let code = self.object.section_symbol(fat_binary);
        self.refer(data, code, elf::R_X86_64_64, 0)?;
        word(self, 0);
        word(self, images.len() as u64);
        // A host object is missing from a program whose Rust code never names its crate.
        images.iter().try_for_each(|image| {
            let registrar = host_symbols::registrar(image);
            let registrar = self.symbol(&registrar, STB_WEAK, SymbolSection::Undefined, 0);
            self.refer(data, registrar, elf::R_X86_64_64, 0)
        })
    }

    /// Defines a symbol so that the link fails if a definition with another `value` wins.
    ///
    /// The symbol lies far outside its section, by a distance that encodes the value, and a 32-bit
    /// relocation subtracts that distance again. With any other distance, the relocation overflows.
    fn checked_symbol(
        &mut self,
        name: &str,
        binding: u8,
        data: SectionId,
        value: Digest,
    ) -> Result<()> {
        let distance = distance(value);
        let symbol = self.symbol(name, binding, SymbolSection::Section(data), distance);
        self.refer(data, symbol, elf::R_X86_64_PC32, -(distance as i64))
    }

    /// Adds a word to `section`, which the linker must fill in from `symbol`.
    fn refer(
        &mut self,
        section: SectionId,
        symbol: SymbolId,
        r_type: u32,
        addend: i64,
    ) -> Result<()> {
        let offset = self.object.append_section_data(section, &[0; WORD], WORD as u64);
        let relocation =
            Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } };
        self.object.add_relocation(section, relocation).map_err(unwritable)
    }

    fn group(&mut self, image: Digest, sections: Vec<SectionId>) {
        let first = SymbolSection::Section(sections[0]);
        let symbol = self.symbol(&host_symbols::group(image), STB_LOCAL, first, 0);
        self.object.add_comdat(Comdat { kind: ComdatKind::Any, symbol, sections });
    }
}
