//! Changes who can see an object's definitions. Only `cargo hip link` needs that.

use object::read::elf::{SectionHeader, Sym};
use object::{LittleEndian as LE, elf, pod};

use super::edit::{Editor, Symbol};

impl Editor<'_> {
    /// Lets another object's definition take the place of each one that `chosen` accepts.
    pub fn weaken(&mut self, chosen: impl Fn(&[u8]) -> bool) {
        self.rebind(elf::STB_WEAK, chosen);
    }

    /// Keeps other objects from seeing each definition that `chosen` accepts.
    pub fn localize(&mut self, chosen: impl Fn(&[u8]) -> bool) {
        self.rebind(elf::STB_LOCAL, chosen);
        // ELF wants the local symbols first, so all that refers to a symbol needs its new number.
        let mut order: Vec<_> = (0..self.symbols.len()).collect();
        order.sort_by_key(|&old| !self.symbols[old].entry.is_local());
        let mut new_numbers = vec![0; order.len()];
        (0..).zip(&order).for_each(|(new, &old)| new_numbers[old] = new);
        let renumber = |old: u32| new_numbers.get(old as usize).copied().unwrap_or_default();
        self.symbols = order.iter().map(|&old| self.symbols[old].clone()).collect();
        for section in &mut self.sections {
            match section.header.sh_type(LE) {
                elf::SHT_GROUP => {
                    section.header.sh_info.set(LE, renumber(section.header.sh_info(LE)))
                }
                elf::SHT_RELA => {
                    let mut relocations = section.relocations().to_vec();
                    for it in &mut relocations {
                        it.set_r_info(
                            LE,
                            false,
                            renumber(it.r_sym(LE, false)),
                            it.r_type(LE, false),
                        );
                    }
                    section.contents = pod::bytes_of_slice(&relocations).to_vec().into();
                }
                _ => {}
            }
        }
        let locals = self.symbols.iter().filter(|symbol| symbol.entry.is_local()).count();
        self.sections[self.symbol_table].header.sh_info.set(LE, locals as u32);
    }

    fn rebind(&mut self, binding: u8, chosen: impl Fn(&[u8]) -> bool) {
        for Symbol { entry, name, .. } in &mut self.symbols {
            if !entry.is_local() && !entry.is_undefined(LE) && chosen(name) {
                entry.set_st_info(binding, entry.st_type());
            }
        }
    }
}
