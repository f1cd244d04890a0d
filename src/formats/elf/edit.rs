//! Changes the symbols of an object that a compiler made, and empties its unwanted sections.
//!
//! Sections keep their numbers and contents, so relocations, groups and debug information stay
//! valid without being understood.
//!
//! `object::write` cannot express this. It builds an object anew and numbers the sections itself,
//! and has no way to carry over the links between them, such as those of `.llvm_addrsig` and of
//! sections that must stay in order. `llvm-objcopy` could, but AMD's packages do not all have it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use object::elf::{self, FileHeader64, Rela64, SectionHeader64, Sym64};
use object::endian::{U16, U32, U64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, pod};

use crate::formats::ir::name_of;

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

pub(super) struct Section<'a> {
    pub header: SectionHeader64<LE>,
    pub name: &'a [u8],
    pub contents: Cow<'a, [u8]>,
}

#[derive(Clone)]
pub(super) struct Symbol<'a> {
    pub entry: Sym64<LE>,
    /// As in the original object.
    pub name: &'a [u8],
    /// The number of the section that it lies in.
    pub section: Option<usize>,
}

/// An object whose symbols and sections can be changed.
pub struct Editor<'a> {
    header: FileHeader64<LE>,
    pub(super) sections: Vec<Section<'a>>,
    pub(super) symbols: Vec<Symbol<'a>>,
    pub(super) symbol_table: usize,
    string_table: usize,
}

impl Section<'_> {
    /// The relocations in this section. Empty for any other kind of section.
    pub fn relocations(&self) -> &[Rela64<LE>] {
        let is_relocations = self.header.sh_type(LE) == elf::SHT_RELA;
        pod::slice_from_all_bytes(&self.contents).ok().filter(|_| is_relocations).unwrap_or(&[])
    }
}

impl<'a> Editor<'a> {
    /// `None` if this is not a relocatable x86-64 object with symbols.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let header = FileHeader64::<LE>::parse(bytes).ok()?;
        let table = header.sections(LE, bytes).ok()?;
        let symbols = table.symbols(LE, bytes, elf::SHT_SYMTAB).ok()?;
        let section = |header: &SectionHeader64<LE>| {
            let is_null = header.sh_type(LE) == elf::SHT_NULL;
            let contents = if is_null { &[] } else { header.data(LE, bytes).ok()? };
            let name = table.section_name(LE, header).ok()?;
            Some(Section { header: *header, name, contents: contents.into() })
        };
        let symbol = |(index, entry): (_, &Sym64<LE>)| {
            let name = entry.name(LE, symbols.strings()).ok()?;
            let section = symbols.symbol_section(LE, entry, index).ok()?.map(|index| index.0);
            Some(Symbol { entry: *entry, name, section })
        };
        let sections: Vec<_> = table.iter().map(section).collect::<Option<_>>()?;
        let contents_size: usize = sections.iter().map(|section| section.contents.len()).sum();
        let usable = header.e_type(LE) == elf::ET_REL
            && header.e_machine(LE) == elf::EM_X86_64
            && !symbols.is_empty()
            && contents_size <= bytes.len();
        usable.then_some(Self {
            header: *header,
            sections,
            symbols: symbols.enumerate().map(symbol).collect::<Option<_>>()?,
            symbol_table: symbols.section().0,
            string_table: symbols.string_section().0,
        })
    }

    /// The numbers and sizes of the sections of this name.
    pub(crate) fn sections_named(&self, name: &str) -> Vec<(usize, u64)> {
        let named = self.sections.iter().enumerate().filter(|(_, it)| it.name == name.as_bytes());
        named.map(|(index, section)| (index, section.header.sh_size(LE))).collect()
    }

    /// The global symbols whose names begin with `prefix`.
    pub fn globals(&self, prefix: &str) -> Vec<usize> {
        let matches = |symbol: &Symbol| {
            !symbol.entry.is_local() && symbol.name.starts_with(prefix.as_bytes())
        };
        (0..self.symbols.len()).filter(|&index| matches(&self.symbols[index])).collect()
    }

    pub(crate) fn undefined_names(&self) -> BTreeSet<String> {
        let undefined = self.globals("").into_iter().filter(|&symbol| !self.is_defined(symbol));
        undefined.map(|symbol| name_of(self.symbols[symbol].name)).collect()
    }

    /// Whether it defines a symbol, of any binding, with `text` in its name.
    pub(crate) fn defines_any(&self, text: &str) -> bool {
        let mut defined = self.symbols.iter().filter(|symbol| !symbol.entry.is_undefined(LE));
        defined.any(|symbol| String::from_utf8_lossy(symbol.name).contains(text))
    }

    /// Whether this object defines the symbol with this number.
    pub fn is_defined(&self, symbol: usize) -> bool {
        !self.symbols[symbol].entry.is_undefined(LE)
    }

    fn add_string(&mut self, text: &str) -> u32 {
        add_string(self.sections[self.string_table].contents.to_mut(), text)
    }

    /// Renames a symbol and hides it.
    pub(crate) fn rename(&mut self, symbol: usize, name: &str) {
        let name = self.add_string(name);
        self.symbols[symbol].entry.st_name.set(LE, name);
        self.symbols[symbol].entry.st_other = elf::STV_HIDDEN;
    }

    /// Gives an existing symbol a new name and a definition.
    pub(crate) fn define(&mut self, symbol: usize, name: &str, place: Place) {
        self.symbols[symbol].entry = hidden_symbol(self.add_string(name), place);
        self.symbols[symbol].section = place.section();
    }

    pub(crate) fn add(&mut self, name: &str, place: Place) {
        let entry = hidden_symbol(self.add_string(name), place);
        self.symbols.push(Symbol { entry, name: b"", section: place.section() });
    }

    /// Leaves an empty, nameless section in place of each whose name `chosen` accepts.
    pub fn empty_sections(&mut self, chosen: impl Fn(&[u8]) -> bool) {
        for section in self.sections.iter_mut().filter(|section| chosen(section.name)) {
            section.header.sh_name.set(LE, 0);
            section.header.sh_type.set(LE, elf::SHT_PROGBITS);
            section.header.sh_flags.set(LE, elf::SHF_EXCLUDE.into());
            (section.name, section.contents) = (b"", Cow::default());
        }
    }

    /// The changed object.
    pub fn finish(mut self) -> Vec<u8> {
        let entries: Vec<_> = self.symbols.iter().map(|symbol| symbol.entry).collect();
        self.sections[self.symbol_table].contents = pod::bytes_of_slice(&entries).to_vec().into();
        let mut file = vec![0; size_of::<FileHeader64<LE>>()];
        for Section { header, contents, .. } in &mut self.sections {
            match header.sh_type(LE) {
                elf::SHT_NULL | elf::SHT_NOBITS => {}
                // An object with very many sections gives their numbers in a table of its own.
                elf::SHT_SYMTAB_SHNDX => {
                    let number = |symbol: &Symbol| match symbol.entry.st_shndx(LE) {
                        elf::SHN_XINDEX => symbol.section.unwrap_or_default() as u32,
                        _ => 0,
                    };
                    let numbers = self.symbols.iter().flat_map(|it| number(it).to_le_bytes());
                    append(&mut file, header, &numbers.collect::<Vec<_>>());
                }
                _ => append(&mut file, header, contents),
            }
        }
        file.resize(file.len().next_multiple_of(align_of::<u64>()), 0);
        self.header.e_shoff.set(LE, file.len() as u64);
        file[..size_of::<FileHeader64<LE>>()].copy_from_slice(pod::bytes_of(&self.header));
        self.sections.iter().for_each(|section| file.extend(pod::bytes_of(&section.header)));
        file
    }
}

fn hidden_symbol(name: u32, place: Place) -> Sym64<LE> {
    let (section, value) = match place {
        Place::Undefined => (elf::SHN_UNDEF, 0),
        Place::Absolute => (elf::SHN_ABS, 0),
        Place::In { section, offset } => (section as u16, offset),
    };
    Sym64 {
        st_name: U32::new(LE, name),
        st_info: elf::STB_GLOBAL << 4 | elf::STT_NOTYPE,
        st_other: elf::STV_HIDDEN,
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
