//! Changes the paths in an object's debug information.

use object::elf::Rela64;
use object::read::elf::Sym;
use object::{LittleEndian as LE, pod};

use super::edit::Editor;

/// The tables that hold the strings of debug information, and in DWARF 5 all of its paths.
const STRING_TABLES: [&str; 2] = [".debug_str", ".debug_line_str"];

impl Editor<'_> {
    /// Makes each string that begins with `old` begin with `new`.
    ///
    /// Until the link, every use of such a string is a relocation. So we add the new string to the
    /// end of its table and change those relocations, and need not understand anything else.
    pub(crate) fn replace_debug_prefix(&mut self, old: &str, new: &str) {
        let tables = STRING_TABLES.iter().flat_map(|name| self.sections_named(name));
        let tables: Vec<_> = tables.map(|(section, _size)| section).collect();
        for section in 0..self.sections.len() {
            if !self.sections[section].name.starts_with(b".rela.debug") {
                continue;
            }
            let mut relocations = self.sections[section].relocations().to_vec();
            for relocation in &mut relocations {
                self.redirect(relocation, &tables, old, new);
            }
            self.sections[section].contents = pod::bytes_of_slice(&relocations).to_vec().into();
        }
    }

    /// Points a relocation at a changed copy of its string. `None` if it points to no string that is
    /// in one of the sections `tables` and begins with `old`.
    fn redirect(
        &mut self,
        relocation: &mut Rela64<LE>,
        tables: &[usize],
        old: &str,
        new: &str,
    ) -> Option<()> {
        let symbol = self.symbols.get(relocation.r_sym(LE, false) as usize)?;
        let table = symbol.section.filter(|section| tables.contains(section))?;
        let strings = &mut self.sections[table].contents;
        // A relocation points to its symbol's place plus its addend.
        let symbol_at = symbol.entry.st_value(LE) as i64;
        let start = symbol_at.wrapping_add(relocation.r_addend.get(LE)) as usize;
        let after_prefix = strings.get(start..)?.strip_prefix(old.as_bytes())?;
        let rest = after_prefix.split(|&byte| byte == 0).next()?;
        let replacement = [new.as_bytes(), rest, &[0]].concat();
        relocation.r_addend.set(LE, (strings.len() as i64).wrapping_sub(symbol_at));
        strings.to_mut().extend(replacement);
        Some(())
    }
}
