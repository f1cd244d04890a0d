//! Renames and adds symbols in an object. New tables go at its end, so nothing else moves.

use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, pod};

use super::{Place, add_string, append, hidden_symbol};

pub(crate) struct Editor<'a> {
    original: &'a [u8],
    headers_at: usize,
    sections: Vec<SectionHeader64<LE>>,
    section_names: Vec<&'a [u8]>,
    symbol_table: usize,
    symbols: Vec<Sym64<LE>>,
    names: Vec<&'a [u8]>,
    string_table: usize,
    strings: Vec<u8>,
}

impl<'a> Editor<'a> {
    /// `None` if this is not a relocatable x86-64 object with symbols.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let header = FileHeader64::<LE>::parse(bytes).ok()?;
        let sections = header.sections(LE, bytes).ok()?;
        let symbols = sections.symbols(LE, bytes, elf::SHT_SYMTAB).ok()?;
        let strings = sections.section(symbols.string_section()).ok()?.data(LE, bytes).ok()?;
        let usable = header.e_type(LE) == elf::ET_REL && header.e_machine(LE) == elf::EM_X86_64;
        usable.then_some(Self {
            original: bytes,
            headers_at: header.e_shoff(LE) as usize,
            sections: sections.iter().copied().collect(),
            section_names: sections
                .iter()
                .map(|section| sections.section_name(LE, section).ok())
                .collect::<Option<_>>()?,
            symbol_table: symbols.section().0,
            symbols: symbols.iter().copied().collect(),
            names: symbols
                .iter()
                .map(|symbol| symbol.name(LE, symbols.strings()).ok())
                .collect::<Option<_>>()?,
            string_table: symbols.string_section().0,
            strings: strings.to_vec(),
        })
    }

    /// The numbers and sizes of the sections of this name.
    pub fn sections_named(&self, name: &str) -> Vec<(usize, u64)> {
        let named =
            (0..self.sections.len()).filter(|&index| self.section_names[index] == name.as_bytes());
        named.map(|index| (index, self.sections[index].sh_size(LE))).collect()
    }

    /// The global symbols whose names begin with `prefix`.
    pub fn globals(&self, prefix: &str) -> Vec<usize> {
        let matches = |&index: &usize| {
            !self.symbols[index].is_local() && self.names[index].starts_with(prefix.as_bytes())
        };
        (0..self.names.len()).filter(matches).collect()
    }

    /// Whether it defines a symbol, of any binding, with `text` in its name.
    pub fn defines_any(&self, text: &str) -> bool {
        let has_text = |symbol: &usize| String::from_utf8_lossy(self.names[*symbol]).contains(text);
        (0..self.names.len())
            .filter(|&symbol| self.is_defined(symbol))
            .any(|symbol| has_text(&symbol))
    }

    pub fn is_defined(&self, symbol: usize) -> bool {
        !self.symbols[symbol].is_undefined(LE)
    }

    /// The variables that it defines, each with whether it can be written.
    pub fn variables(&self) -> impl Iterator<Item = (String, bool)> {
        let objects = self.symbols.iter().zip(&self.names);
        objects
            .filter(|(symbol, _)| symbol.st_type() == elf::STT_OBJECT && !symbol.is_undefined(LE))
            .map(|(symbol, name)| {
                let index = usize::from(symbol.st_shndx(LE));
                // A section whose number is too large for this field counts as writable.
                let read_only = index < usize::from(elf::SHN_LORESERVE)
                    && self.sections.get(index).is_some_and(|section| {
                        section.sh_flags(LE) & u64::from(elf::SHF_WRITE) == 0
                            || self.section_names[index].starts_with(b".data.rel.ro")
                    });
                (String::from_utf8_lossy(name).into_owned(), !read_only)
            })
    }

    /// Renames a symbol and hides it.
    pub fn rename(&mut self, symbol: usize, name: &str) {
        self.symbols[symbol].st_name.set(LE, add_string(&mut self.strings, name));
        self.symbols[symbol].st_other = elf::STV_HIDDEN;
    }

    /// Gives an existing symbol a new name and a definition.
    pub fn define(&mut self, symbol: usize, name: &str, place: Place) {
        self.symbols[symbol] =
            hidden_symbol(add_string(&mut self.strings, name), elf::STB_GLOBAL, place);
    }

    pub fn add(&mut self, name: &str, place: Place) {
        self.symbols.push(hidden_symbol(
            add_string(&mut self.strings, name),
            elf::STB_GLOBAL,
            place,
        ));
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut file = self.original.to_vec();
        append(&mut file, &mut self.sections[self.string_table], &self.strings);
        append(
            &mut file,
            &mut self.sections[self.symbol_table],
            pod::bytes_of_slice(&self.symbols),
        );
        // An object with very many sections has a second table that runs beside the symbols.
        for section in
            self.sections.iter_mut().filter(|section| section.sh_type(LE) == elf::SHT_SYMTAB_SHNDX)
        {
            let mut numbers = section.data(LE, self.original).unwrap_or_default().to_vec();
            numbers.resize(self.symbols.len() * 4, 0);
            append(&mut file, section, &numbers);
        }
        let headers = pod::bytes_of_slice(&self.sections);
        file[self.headers_at..][..headers.len()].copy_from_slice(headers);
        file
    }
}
