//! Changes the paths in an object's debug information.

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
        let tables = STRING_TABLES.map(|name| self.sections_named(name)).concat();
        for user in 0..self.sections.len() {
            if !self.sections[user].name.starts_with(b".rela.debug") {
                continue;
            }
            let mut relocations = self.sections[user].relocations().to_vec();
            for relocation in &mut relocations {
                let Some(symbol) = self.symbols.get(relocation.r_sym(LE, false) as usize) else {
                    continue;
                };
                let Some(&(table, _)) = tables.iter().find(|it| Some(it.0) == symbol.section)
                else {
                    continue;
                };
                let (base, strings) =
                    (symbol.entry.st_value(LE) as i64, &mut self.sections[table].contents);
                let start = base.wrapping_add(relocation.r_addend.get(LE)) as usize;
                let Some(rest) =
                    strings.get(start..).and_then(|it| it.strip_prefix(old.as_bytes()))
                else {
                    continue;
                };
                let rest = rest.split(|&byte| byte == 0).next().unwrap_or_default();
                let replacement = [new.as_bytes(), rest, &[0]].concat();
                relocation.r_addend.set(LE, strings.len() as i64 - base);
                strings.to_mut().extend(replacement);
            }
            self.sections[user].contents = pod::bytes_of_slice(&relocations).to_vec().into();
        }
    }
}
