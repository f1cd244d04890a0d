//! Summarises a relocatable *cubin*: the ELF file with one unit's machine code for an NVIDIA GPU.
//!
//! Each function has a section of its own, whose relocations name all that the function uses.

use std::collections::{BTreeSet, HashMap};

use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex};

use super::digest::Digest;
use super::elf::Registrations;
use super::ir::{Binding, Escape, Kind, Summary, Symbol, SymbolId, name_of};

/// The type of a variable's symbol before the link. Afterwards it is `STT_OBJECT`.
const STT_VARIABLE: u8 = 13;
/// Marks in a symbol's `st_other`.
pub(crate) const KERNEL: u8 = 0x10;
#[cfg(feature = "cli")]
pub(super) const GLOBAL_MEMORY: u8 = 0x20;
pub(crate) const SHARED_MEMORY: u8 = 0x40;
pub(super) const CONSTANT_MEMORY: u8 = 0x80;

/// A section of pairs of symbol numbers. A pair that begins with zero starts a list, and names it.
const CALL_GRAPH: &[u8] = b".nv.callgraph";
const DIRECT_CALLS: u32 = u32::MAX;
const ADDRESSES_TAKEN: u32 = u32::MAX - 1;
const INDIRECT_CALLERS: u32 = u32::MAX - 2;
const ADDRESSES_LOADED: u32 = u32::MAX - 3;

/// The starts of the names of the compiler's own constant data: strings, the tables of its maths,
/// initialisers and virtual tables. For any other data, nothing in a cubin says whether it is
/// written.
const CONSTANT_DATA: [&str; 5] = ["$str", "__unnamed_", "__cudart_", "__const", "_ZT"];
/// The starts of the names by which the linker lays out its own tables.
const LINKERS_OWN: [&str; 3] = ["__UFT", "__UDT", ".nv."];

type Result<T> = std::result::Result<T, object::Error>;

struct Cubin<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, FileHeader64<LE>>,
    symbols: SymbolTable<'a, FileHeader64<LE>>,
}

/// The sizes of the kernels and variables in a linked cubin.
pub(crate) fn definitions(bytes: &[u8]) -> Result<HashMap<String, u64>> {
    let cubin = Cubin::parse(bytes)?;
    let defined = cubin.symbols.iter().filter(|symbol| !symbol.is_undefined(LE));
    defined.map(|symbol| Ok((cubin.name(symbol)?, symbol.st_size(LE)))).collect()
}

/// The records in a `.nv.info` section that have data, each with the number of what it tells.
pub(crate) fn info_records(mut rest: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    const FORMAT_WITH_DATA: u8 = 4;
    let records = std::iter::from_fn(move || {
        let (&[format, what, low, high], after) = rest.split_first_chunk()?;
        let size = if format == FORMAT_WITH_DATA { u16::from_le_bytes([low, high]) } else { 0 };
        let data;
        (data, rest) = after.split_at_checked(size.into())?;
        Some((what, data))
    });
    records.filter(|(_, data)| !data.is_empty())
}

/// `registered` is what the unit's host object registers, if it has one. Every symbol is taken to
/// show the host each address that it can.
pub(crate) fn summarise(bytes: &[u8], registered: Option<&Registrations>) -> Result<Summary> {
    let cubin = Cubin::parse(bytes)?;
    // By the symbol's number in the cubin.
    let (mut ids, mut symbols) = (HashMap::new(), Vec::new());
    for (index, entry) in cubin.symbols.enumerate() {
        if let Some(symbol) = describe(entry, cubin.name(entry)?, registered) {
            ids.insert(index.0 as u32, symbols.len());
            symbols.push(symbol);
        }
    }
    let graph = cubin.call_graph()?;
    for (user, used) in cubin.mentions()? {
        let (Some(&from), Some(&to)) = (ids.get(&user), ids.get(&used)) else { continue };
        let is_function = matches!(symbols[to].kind, Kind::Function | Kind::Kernel);
        symbols[from].takes_address |= is_function && !graph.only_calls(user, used);
        symbols[from].uses.push(SymbolId(to));
    }
    for (&number, &id) in &ids {
        symbols[id].calls_indirectly = graph.calls_indirectly(number);
    }
    Ok(Summary { symbols, ..Summary::default() })
}

fn describe(entry: &Sym64<LE>, name: String, registered: Option<&Registrations>) -> Option<Symbol> {
    let registration = registered.and_then(|all| all.get(&name));
    let kind = match entry.st_type() {
        _ if LINKERS_OWN.iter().any(|start| name.starts_with(start)) => return None,
        elf::STT_FUNC if entry.st_other() & KERNEL != 0 => Kind::Kernel,
        elf::STT_FUNC => Kind::Function,
        STT_VARIABLE | elf::STT_OBJECT => match registration {
            _ if entry.st_other() & SHARED_MEMORY != 0 => Kind::Transient,
            Some(it) if !it.writable && it.unused => Kind::Constant,
            None if registered.is_none() && entry.st_other() & CONSTANT_MEMORY != 0 => {
                Kind::Constant
            }
            None if CONSTANT_DATA.iter().any(|start| name.starts_with(start)) => Kind::Constant,
            _ => Kind::Variable,
        },
        _ => return None,
    };
    let binding = match entry.st_bind() {
        _ if entry.is_undefined(LE) => Binding::Undefined,
        elf::STB_LOCAL => Binding::Local,
        // A cubin does not tell an inline function from a weak default.
        elf::STB_WEAK if kind == Kind::Function => Binding::Weak,
        elf::STB_WEAK => Binding::Inline,
        _ => Binding::Strong,
    };
    // Without a host object, whoever loads the code may look up any variable that has a public name.
    let is_public = registered.is_none()
        && matches!(kind, Kind::Variable | Kind::Constant)
        && binding.is_exported()
        && !name.starts_with("_ZT");
    Some(Symbol {
        entry: binding.is_defined()
            && (kind == Kind::Kernel || registration.is_some() || is_public),
        // nvcc takes all weak definitions of a name to be equal.
        body: (binding == Binding::Weak).then(Digest::default),
        weight: entry.st_size(LE) as u32,
        // Only the source that defines a variable shows whether it is `const`.
        address_matters: match kind {
            Kind::Constant => !CONSTANT_DATA.iter().any(|start| name.starts_with(start)),
            _ => kind == Kind::Variable && !binding.is_defined(),
        },
        constants: Escape::Shown,
        shows_received: binding.is_defined() && matches!(kind, Kind::Function | Kind::Kernel),
        name,
        kind,
        binding,
        ..Symbol::default()
    })
}

/// The lists of the section [`CALL_GRAPH`], as triples of a list's name and a pair.
struct CallGraph {
    lists: BTreeSet<(u32, u32, u32)>,
    /// Whether we knew every list in the section. If not, every function is assumed to do the
    /// worst.
    is_understood: bool,
}

impl CallGraph {
    fn lists_first(&self, list: u32, symbol: u32) -> bool {
        self.lists.range((list, symbol, 0)..=(list, symbol, u32::MAX)).next().is_some()
    }

    fn only_calls(&self, user: u32, function: u32) -> bool {
        self.is_understood
            && self.lists.contains(&(DIRECT_CALLS, user, function))
            && !self.lists.contains(&(ADDRESSES_LOADED, user, function))
            && !self.lists_first(ADDRESSES_TAKEN, function)
    }

    fn calls_indirectly(&self, function: u32) -> bool {
        !self.is_understood || self.lists_first(INDIRECT_CALLERS, function)
    }
}

impl<'a> Cubin<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self> {
        let sections = FileHeader64::<LE>::parse(bytes)?.sections(LE, bytes)?;
        Ok(Self { bytes, symbols: sections.symbols(LE, bytes, elf::SHT_SYMTAB)?, sections })
    }

    fn name(&self, symbol: &Sym64<LE>) -> Result<String> {
        symbol.name(LE, self.symbols.strings()).map(name_of)
    }

    fn call_graph(&self) -> Result<CallGraph> {
        let section = self.sections.section_by_name(LE, CALL_GRAPH).map(|(_, section)| section);
        let bytes = section.map_or(Ok(&[][..]), |section| section.data(LE, self.bytes))?;
        let word = |bytes: &[u8]| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        let (mut lists, mut list) = (BTreeSet::new(), 0);
        for pair in bytes.chunks_exact(8) {
            match (word(pair), word(&pair[4..])) {
                (0, name) => list = name,
                (first, second) => _ = lists.insert((list, first, second)),
            }
        }
        let is_known = |&(list, ..): &(u32, u32, u32)| list >= ADDRESSES_LOADED;
        Ok(CallGraph { is_understood: section.is_some() && lists.iter().all(is_known), lists })
    }

    /// Each symbol's number with that of another symbol which its code or value mentions.
    fn mentions(&self) -> Result<BTreeSet<(u32, u32)>> {
        let mut by_section = HashMap::<usize, Vec<_>>::new();
        for (index, symbol) in self.symbols.enumerate() {
            let section = self.symbols.symbol_section(LE, symbol, index)?;
            if let Some(section) = section.filter(|_| symbol.st_type() != elf::STT_SECTION) {
                by_section.entry(section.0).or_default().push((index.0 as u32, symbol));
            }
        }
        let within = |section: usize| by_section.get(&section).into_iter().flatten();
        let mut mentions = BTreeSet::new();
        for list in self.sections.iter() {
            let relocations = self.relocations(list)?;
            if relocations.is_empty() {
                continue;
            }
            let (number, section) =
                (list.info_link(LE).0, self.sections.section(list.info_link(LE))?);
            if section.sh_flags(LE) & u64::from(elf::SHF_ALLOC) == 0 {
                continue;
            }
            for (offset, target) in relocations {
                let covers = |it: &&(u32, &Sym64<LE>)| {
                    offset.checked_sub(it.1.st_value(LE)).is_some_and(|at| at < it.1.st_size(LE))
                };
                let mut users: Vec<_> = within(number).filter(covers).collect();
                // Data without a name, such as a `switch`'s table, belongs to its section's function.
                if users.is_empty() && section.has_info_link(LE) {
                    users.extend(within(section.info_link(LE).0));
                }
                if users.is_empty() {
                    users.extend(by_section.values().flatten());
                }
                let symbol = self.symbols.symbol(SymbolIndex(target as usize))?;
                let used = match symbol.st_type() {
                    elf::STT_SECTION => within(symbol.st_shndx(LE).into()).map(|it| it.0).collect(),
                    _ => vec![target],
                };
                for &(user, _) in users {
                    // A function names itself to work out where its calls return to.
                    mentions.extend(used.iter().filter(|&&it| it != user).map(|&it| (user, it)));
                }
            }
        }
        Ok(mentions)
    }

    /// The offset and the symbol's number of each relocation in `section`, if it is a list of them.
    fn relocations(&self, section: &SectionHeader64<LE>) -> Result<Vec<(u64, u32)>> {
        let plain = section.rel(LE, self.bytes)?.map_or(&[][..], |(list, _)| list).iter();
        let with_addends = section.rela(LE, self.bytes)?.map_or(&[][..], |(list, _)| list).iter();
        let plain = plain.map(|it| (it.r_offset(LE), it.r_sym(LE)));
        Ok(plain.chain(with_addends.map(|it| (it.r_offset(LE), it.r_sym(LE, false)))).collect())
    }
}
