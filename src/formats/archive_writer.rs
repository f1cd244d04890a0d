//! Writes static archives in GNU's format, with the index of symbols that linkers need.
//!
//! The crate `ar_archive_writer` does this too, but it turns on every format of `object`, which
//! each user would then have to compile. The tests compare our archives with its own.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use object::read::elf::{FileHeader, Sym};
use object::{LittleEndian as LE, archive, elf};

use crate::error::{IoContext, Result};

const HEADER_SIZE: usize = 60;
/// A longer name does not fit in a member's header, and goes into a table.
const LONGEST_NAME: usize = 15;

/// Gives the content of the member with this number.
type Content<'a> = &'a dyn Fn(usize) -> io::Result<Vec<u8>>;

/// Holds only one member in memory at a time. Each is read twice, because the index comes first.
pub fn write_archive(path: &Path, names: &[String], content: Content) -> Result<()> {
    let write_file = || {
        let mut file = BufWriter::new(File::create(path)?);
        write(&mut file, names, content, u32::MAX as usize)?;
        file.flush()
    };
    write_file().cannot("write", path)
}

/// The index has numbers of 8 bytes, and not 4, if the archive could be larger than `small_size`.
fn write(
    file: &mut dyn Write,
    members: &[String],
    content: Content,
    small_size: usize,
) -> io::Result<()> {
    let (mut names, mut long_names) = (Vec::new(), String::new());
    // For each symbol: its name, and where its member begins, counted from the first member.
    let (mut symbols, mut places, mut size) = (Vec::new(), Vec::new(), 0);
    for (number, name) in members.iter().enumerate() {
        let bytes = &content(number)?;
        if name.len() > LONGEST_NAME {
            names.push(format!("/{}", long_names.len()));
            long_names += &format!("{name}/\n");
        } else {
            names.push(format!("{name}/"));
        }
        for symbol in defined_symbols(bytes).unwrap_or_default() {
            symbols.extend_from_slice(symbol);
            symbols.push(0);
            places.push(size);
        }
        size += stored_size(bytes.len());
    }
    let table_size = if long_names.is_empty() { 0 } else { stored_size(long_names.len()) };
    let first_member = |width: usize| {
        archive::MAGIC.len() + stored_size(width * (1 + places.len()) + symbols.len()) + table_size
    };
    let (index_name, width) =
        if first_member(4) + size > small_size { ("/SYM64/", 8) } else { ("/", 4) };
    let (mut index, first_member) = (Vec::new(), first_member(width));
    for number in [places.len()].into_iter().chain(places.iter().map(|it| first_member + it)) {
        index.extend_from_slice(&(number as u64).to_be_bytes()[8 - width..]);
    }
    index.append(&mut symbols);
    index.resize(index.len().next_multiple_of(2), 0);
    if long_names.len() % 2 == 1 {
        long_names.push('\n');
    }

    file.write_all(&archive::MAGIC)?;
    let mut add = |name: &str, [zero, mode]: [&str; 2], bytes: &[u8]| {
        // The time, owner and group are zero, so that equal members give an equal archive.
        writeln!(file, "{name:16}{zero:12}{zero:6}{zero:6}{mode:8}{:<10}`", bytes.len())?;
        file.write_all(bytes)?;
        file.write_all(&b"\n"[..bytes.len() % 2])
    };
    if !members.is_empty() {
        add(index_name, ["0", "0"], &index)?;
    }
    if !long_names.is_empty() {
        add("//", ["", ""], long_names.as_bytes())?;
    }
    (0..names.len()).try_for_each(|number| add(&names[number], ["0", "644"], &content(number)?))
}

/// Each member begins at an even offset.
fn stored_size(content: usize) -> usize {
    HEADER_SIZE + content.next_multiple_of(2)
}

/// The names that an ELF object offers to others.
fn defined_symbols(object: &[u8]) -> object::Result<Vec<&[u8]>> {
    let sections = elf::FileHeader64::<LE>::parse(object)?.sections(LE, object)?;
    let table = sections.symbols(LE, object, elf::SHT_SYMTAB)?;
    let offered = table.iter().filter(|symbol| !symbol.is_local() && !symbol.is_undefined(LE));
    offered.map(|symbol| table.symbol_name(LE, symbol)).collect()
}

#[cfg(test)]
mod tests {
    use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
    use object::write::{Object, Symbol, SymbolSection};
    use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

    fn random_member(random: &mut fastrand::Rng) -> (String, Vec<u8>) {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        for number in 0..random.usize(1..9) {
            let (scope, section) = [
                (SymbolScope::Linkage, SymbolSection::Absolute),
                (SymbolScope::Dynamic, SymbolSection::Common),
                (SymbolScope::Dynamic, SymbolSection::Undefined),
                (SymbolScope::Compilation, SymbolSection::Absolute),
            ][number % 4];
            let (name, weak) = (vec![b'a'; random.usize(1..9)], number > 3 && number % 4 != 3);
            let (kind, flags) = (SymbolKind::Data, SymbolFlags::None);
            object.add_symbol(Symbol {
                name,
                value: 1,
                size: 1,
                kind,
                scope,
                weak,
                section,
                flags,
            });
        }
        let mut bytes = object.write().unwrap();
        bytes.extend(random.bool().then_some(0));
        (format!("{}{}", random.u16(..), "n".repeat(random.usize(5..15))), bytes)
    }

    #[test]
    fn archives_equal_those_of_llvms_writer() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let members =
                Vec::from_iter((0..random.usize(..5)).map(|_| random_member(&mut random)));
            let member = |(name, bytes)| NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name);
            let theirs = Vec::from_iter(members.iter().cloned().map(member));
            for (kind, small_size) in [(ArchiveKind::Gnu, usize::MAX), (ArchiveKind::Gnu64, 0)] {
                let (mut ours, mut expected) = (Vec::new(), std::io::Cursor::new(Vec::new()));
                let names = Vec::from_iter(members.iter().map(|(name, _)| name.clone()));
                super::write(&mut ours, &names, &|at| Ok(members[at].1.clone()), small_size)
                    .unwrap();
                ar_archive_writer::write_archive_to_stream(
                    &mut expected,
                    &theirs,
                    kind,
                    false,
                    false,
                )
                .unwrap();
                assert_eq!(
                    ours.escape_ascii().to_string(),
                    expected.get_ref().escape_ascii().to_string()
                );
            }
        }
    }
}
