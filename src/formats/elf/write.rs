//! Writes a small object that holds only data.

use object::elf::{self, FileHeader64, Ident, Rela64, SectionHeader64, Sym64};
use object::endian::{I64, U16, U32, U64};
use object::{LittleEndian as LE, pod};

use super::{Place, add_string, append, hidden_symbol};

const SYMBOLS: usize = 1;
const STRINGS: usize = 2;

pub(crate) struct NewSection {
    pub name: &'static str,
    pub flags: u32,
    pub align: u64,
    pub contents: Vec<u8>,
}

pub(crate) struct NewObject {
    headers: Vec<SectionHeader64<LE>>,
    contents: Vec<Vec<u8>>,
    strings: Vec<u8>,
    symbols: Vec<Sym64<LE>>,
    /// The first global symbol. Groups have local ones, so they are all begun before it.
    first_global: usize,
}

impl NewObject {
    pub fn new() -> Self {
        let null = Sym64 { st_other: 0, ..hidden_symbol(0, elf::STB_LOCAL, Place::Undefined) };
        let mut object = Self {
            headers: Vec::new(),
            contents: Vec::new(),
            strings: vec![0],
            symbols: vec![null],
            first_global: 1,
        };
        object.header("", elf::SHT_NULL, 0, 0);
        object.header(".symtab", elf::SHT_SYMTAB, 8, size_of::<Sym64<LE>>());
        object.header(".strtab", elf::SHT_STRTAB, 1, 0);
        object.header(".note.GNU-stack", elf::SHT_PROGBITS, 1, 0);
        object
    }

    fn header(&mut self, name: &str, kind: u32, align: u64, entry_size: usize) -> usize {
        let link = match kind {
            elf::SHT_SYMTAB => STRINGS,
            elf::SHT_GROUP | elf::SHT_RELA => SYMBOLS,
            _ => 0,
        };
        self.headers.push(SectionHeader64 {
            sh_name: U32::new(
                LE,
                if name.is_empty() { 0 } else { add_string(&mut self.strings, name) },
            ),
            sh_type: U32::new(LE, kind),
            sh_flags: U64::default(),
            sh_addr: U64::default(),
            sh_offset: U64::default(),
            sh_size: U64::default(),
            sh_link: U32::new(LE, link as u32),
            sh_info: U32::default(),
            sh_addralign: U64::new(LE, align),
            sh_entsize: U64::new(LE, entry_size as u64),
        });
        self.contents.push(Vec::new());
        self.headers.len() - 1
    }

    /// Begins a COMDAT group. Of all the groups with one name, the linker keeps the first.
    pub fn group(&mut self, name: &str) -> usize {
        assert_eq!(self.first_global, self.symbols.len(), "groups come before global symbols");
        let group = self.header(".group", elf::SHT_GROUP, 4, 4);
        self.headers[group].sh_info.set(LE, self.symbols.len() as u32);
        self.contents[group].extend(elf::GRP_COMDAT.to_le_bytes());
        let place = Place::In { section: group, offset: 0 };
        self.symbols.push(hidden_symbol(
            add_string(&mut self.strings, name),
            elf::STB_LOCAL,
            place,
        ));
        self.first_global += 1;
        group
    }

    fn set_flags(&mut self, section: usize, flags: u32, group: Option<usize>) {
        self.headers[section]
            .sh_flags
            .set(LE, u64::from(flags | group.map_or(0, |_| elf::SHF_GROUP)));
        if let Some(group) = group {
            self.contents[group].extend((section as u32).to_le_bytes());
        }
    }

    pub fn section(&mut self, section: NewSection, group: Option<usize>) -> usize {
        let index = self.header(section.name, elf::SHT_PROGBITS, section.align, 0);
        self.set_flags(index, section.flags, group);
        self.contents[index] = section.contents;
        index
    }

    pub fn symbol(&mut self, name: &str, binding: u8, place: Place) -> usize {
        self.symbols.push(hidden_symbol(add_string(&mut self.strings, name), binding, place));
        self.symbols.len() - 1
    }

    /// Each relocation is an offset, a type, a symbol and an addend.
    pub fn relocate(
        &mut self,
        section: usize,
        group: Option<usize>,
        relocations: &[(u64, u32, usize, i64)],
    ) {
        let index = self.header(".rela.data", elf::SHT_RELA, 8, size_of::<Rela64<LE>>());
        self.set_flags(index, elf::SHF_INFO_LINK, group);
        self.headers[index].sh_info.set(LE, section as u32);
        for &(offset, kind, symbol, addend) in relocations {
            let r_info = U64::new(LE, (symbol as u64) << 32 | u64::from(kind));
            let relocation =
                Rela64 { r_offset: U64::new(LE, offset), r_info, r_addend: I64::new(LE, addend) };
            self.contents[index].extend_from_slice(pod::bytes_of(&relocation));
        }
    }

    /// `None` if there are more sections than the plain ELF header can count.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        let count =
            u16::try_from(self.headers.len()).ok().filter(|&count| count < elf::SHN_LORESERVE)?;
        self.headers[SYMBOLS].sh_info.set(LE, self.first_global as u32);
        self.contents[SYMBOLS] = pod::bytes_of_slice(&self.symbols).to_vec();
        self.contents[STRINGS] = self.strings;
        let mut file = vec![0; size_of::<FileHeader64<LE>>()];
        for (header, contents) in self.headers.iter_mut().zip(&self.contents).skip(1) {
            append(&mut file, header, contents);
        }
        file.resize(file.len().next_multiple_of(8), 0);
        let header = file_header(file.len() as u64, count);
        file[..size_of_val(&header)].copy_from_slice(pod::bytes_of(&header));
        file.extend_from_slice(pod::bytes_of_slice(&self.headers));
        Some(file)
    }
}

fn file_header(headers_at: u64, sections: u16) -> FileHeader64<LE> {
    FileHeader64 {
        e_ident: Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(LE, elf::ET_REL),
        e_machine: U16::new(LE, elf::EM_X86_64),
        e_version: U32::new(LE, elf::EV_CURRENT.into()),
        e_entry: U64::default(),
        e_phoff: U64::default(),
        e_shoff: U64::new(LE, headers_at),
        e_flags: U32::default(),
        e_ehsize: U16::new(LE, size_of::<FileHeader64<LE>>() as u16),
        e_phentsize: U16::default(),
        e_phnum: U16::default(),
        e_shentsize: U16::new(LE, size_of::<SectionHeader64<LE>>() as u16),
        e_shnum: U16::new(LE, sections),
        e_shstrndx: U16::new(LE, STRINGS as u16),
    }
}
