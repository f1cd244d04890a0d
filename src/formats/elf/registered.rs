//! What a host object tells the HIP runtime about its kernels and variables.
//!
//! When a program starts, each host object *registers* them: it gives the runtime the name that
//! each has in the image. The runtime aborts if the image lacks such a variable. We read these
//! names from the object itself, because no rule about what clang registers holds for all versions.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, Rela64};
use object::read::elf::{SectionHeader, Sym};
use serde::{Deserialize, Serialize};

use super::edit::{Editor, Symbol};
use crate::formats::ir::name_of;

/// The section in which the new offload driver lists what to register. `register.c` has the layout
/// of an entry, from which the constants below are taken.
pub(crate) const ENTRIES: &str = "llvm_offload_entries";
pub(crate) const ENTRY_SIZE: usize = 56;
const LANGUAGE_AT: usize = 10;
const FLAGS_AT: usize = 12;
const NAME_AT: usize = 24;
const SIZE_AT: usize = 32;
const LANGUAGE_OPENMP: u8 = 1;
const KIND_MASK: u8 = 7;
const KIND_GLOBAL: u8 = 0;
const KIND_MANAGED: u8 = 1;
const FLAG_EXTERN: u8 = 1 << 3;

/// Older drivers make the calls in one of these functions, depending on what was inlined.
const CONSTRUCTORS: [&[u8]; 2] = [b"__hip_module_ctor", b"__hip_register_globals"];

/// Ends the name of the symbol that holds a `__managed__` variable's first value.
pub(crate) const MANAGED_SUFFIX: &str = ".managed";

/// The kinds of relocation that hold a distance from the instruction to a symbol or to its slot.
const RELATIVE: [u32; 5] = [
    elf::R_X86_64_PC32,
    elf::R_X86_64_PLT32,
    elf::R_X86_64_GOTPCREL,
    elf::R_X86_64_GOTPCRELX,
    elf::R_X86_64_REX_GOTPCRELX,
];
/// The opcode of x86's `lea`, which stands two bytes before its distance.
const LOAD_ADDRESS: u8 = 0x8d;

/// What is registered under one name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Registered {
    /// A variable's size in bytes, where the object shows it. It means nothing for a kernel.
    pub size: Option<u64>,
    pub managed: bool,
    /// Whether host code sees it as anything but `const`.
    pub writable: bool,
    /// Nothing in this object but the registration has its address.
    #[serde(default)]
    pub unused: bool,
    /// Other objects can name it too.
    #[serde(default)]
    pub is_public: bool,
}

/// A byte of the object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Address {
    pub section: usize,
    pub offset: u64,
}

/// By the name in the image.
pub type Registrations = BTreeMap<String, Registered>;

impl Editor<'_> {
    pub(crate) fn registrations(&self) -> Registrations {
        // The host has a stand-in for each variable, of the same type and so the same size.
        let stand_ins: HashMap<_, _> = (self.symbols.iter())
            .filter(|symbol| symbol.entry.st_type() == elf::STT_OBJECT && symbol.section.is_some())
            .map(|symbol| (name_of(symbol.name), symbol))
            .collect();
        let padded = self.has_padded_variables();
        let mentions = LazyCell::new(|| self.addresses_mentioned_outside(&self.constructors()));
        let is_unused =
            |symbol: &&Symbol| extent(symbol).is_some_and(|it| mentions.range(it).next().is_none());
        let describe = |name: &str| {
            // On the device, a static variable's name has a suffix.
            let host_name = name.split_once(".static.").map_or(name, |(start, _)| start);
            let value = stand_ins.get(&format!("{host_name}{MANAGED_SUFFIX}"));
            let stand_in = value.or(stand_ins.get(host_name));
            Registered {
                size: stand_in.filter(|_| !padded).map(|symbol| symbol.entry.st_size(LE)),
                managed: value.is_some(),
                writable: stand_in.is_none_or(|symbol| self.is_writable(symbol)),
                unused: value.is_none() && stand_in.is_some_and(is_unused),
                is_public: stand_in.is_some_and(|symbol| !symbol.entry.is_local()),
            }
        };
        let mut found = Registrations::new();
        for name in self.names_in_constructor() {
            found.insert(name.clone(), describe(&name));
        }
        for (name, entry) in self.table_entries() {
            let kind = entry[FLAGS_AT] & KIND_MASK;
            let only_declared = kind == KIND_MANAGED && entry[FLAGS_AT] & FLAG_EXTERN != 0;
            if entry[LANGUAGE_AT] != LANGUAGE_OPENMP && !only_declared {
                let size = entry[SIZE_AT..].first_chunk().map(|bytes| u64::from_le_bytes(*bytes));
                let size = size.filter(|_| matches!(kind, KIND_GLOBAL | KIND_MANAGED));
                let registered =
                    Registered { size, managed: kind == KIND_MANAGED, ..describe(&name) };
                found.insert(name, registered);
            }
        }
        found
    }

    /// A sanitiser puts guard bytes after each variable, and counts them in its symbol.
    pub(super) fn has_padded_variables(&self) -> bool {
        !self.globals("__asan_").is_empty() || !self.globals("__hwasan_").is_empty()
    }

    pub(super) fn is_writable(&self, symbol: &Symbol) -> bool {
        let section = symbol.section.and_then(|index| self.sections.get(index));
        section.is_none_or(|it| crate::formats::is_writable(it.header.sh_flags(LE), it.name))
    }

    pub(super) fn relocations_of(&self, section: usize) -> impl Iterator<Item = &Rela64<LE>> {
        let applies = move |it: &&super::edit::Section| it.header.sh_info(LE) as usize == section;
        self.sections.iter().filter(applies).flat_map(|section| section.relocations())
    }

    fn constructors(&self) -> Vec<Range<Address>> {
        self.symbols
            .iter()
            .filter(|it| CONSTRUCTORS.contains(&it.name))
            .filter_map(extent)
            .collect()
    }

    /// The only strings that the constructor mentions are the names that it registers.
    fn names_in_constructor(&self) -> Vec<String> {
        let mut names = Vec::new();
        for Range { start, end } in self.constructors() {
            let code = start.offset..end.offset;
            let relocations = self.relocations_of(start.section);
            let mentions = relocations.filter(|it| code.contains(&it.r_offset.get(LE)));
            let is_string = |it: &&Rela64<LE>| self.points_to_string(it).unwrap_or(false);
            names.extend(mentions.filter(is_string).filter_map(|it| self.string_at(it)));
        }
        names
    }

    /// Every address that the program's own code and data hold. Debug information does not count.
    pub(super) fn addresses_mentioned_outside(
        &self,
        constructors: &[Range<Address>],
    ) -> BTreeSet<Address> {
        let mut addresses = BTreeSet::new();
        for list in &self.sections {
            let section = list.header.sh_info(LE) as usize;
            let counts = self.sections.get(section).is_some_and(|it| {
                it.header.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0
                    && it.name != ENTRIES.as_bytes()
            });
            for relocation in list.relocations().iter().filter(|_| counts) {
                let from = Address { section, offset: relocation.r_offset.get(LE) };
                let is_outside = !constructors.iter().any(|code| code.contains(&from));
                if is_outside && !self.is_access(relocation, from) {
                    addresses.extend(self.address_of(relocation));
                }
            }
        }
        addresses
    }

    /// Whether the relocation at `from` belongs to an instruction that reads or writes a variable,
    /// and does not take its address. Such an instruction can end in a constant, which makes the
    /// relocation seem to point a few bytes before the variable.
    pub(super) fn is_access(&self, relocation: &Rela64<LE>, from: Address) -> bool {
        let opcode = || {
            let at = usize::try_from(from.offset).ok()?.checked_sub(2)?;
            self.sections.get(from.section)?.contents.get(at).copied()
        };
        relocation.r_type(LE, false) == elf::R_X86_64_PC32 && opcode() != Some(LOAD_ADDRESS)
    }

    /// Each entry of the new driver's table, with the name that it points to.
    fn table_entries(&self) -> Vec<(String, &[u8])> {
        let mut entries = Vec::new();
        for (table, _) in self.sections_named(ENTRIES) {
            entries.extend(self.relocations_of(table).filter_map(|relocation| {
                let start = (relocation.r_offset.get(LE) as usize).checked_sub(NAME_AT)?;
                let entry = self.sections[table].contents.get(start..)?.get(..ENTRY_SIZE)?;
                (start % ENTRY_SIZE == 0).then(|| Some((self.string_at(relocation)?, entry)))?
            }));
        }
        entries
    }

    fn points_to_string(&self, relocation: &Rela64<LE>) -> Option<bool> {
        let symbol = self.symbols.get(relocation.r_sym(LE, false) as usize)?;
        let flags = self.sections.get(symbol.section?)?.header.sh_flags(LE);
        Some(flags & u64::from(elf::SHF_STRINGS) != 0)
    }

    /// What a relocation points to, if this object defines it.
    pub(super) fn address_of(&self, relocation: &Rela64<LE>) -> Option<Address> {
        let symbol = self.symbols.get(relocation.r_sym(LE, false) as usize)?;
        // The processor counts a relative address from the end of its four bytes.
        let bias = if RELATIVE.contains(&relocation.r_type(LE, false)) { 4 } else { 0 };
        let addend = relocation.r_addend.get(LE).checked_add(bias)?;
        let offset = symbol.entry.st_value(LE).checked_add_signed(addend)?;
        Some(Address { section: symbol.section?, offset })
    }

    pub(super) fn string_at(&self, relocation: &Rela64<LE>) -> Option<String> {
        let Address { section, offset } = self.address_of(relocation)?;
        let bytes = self.sections.get(section)?.contents.get(offset as usize..)?;
        Some(name_of(bytes.split(|&byte| byte == 0).next()?))
    }
}

/// The bytes of a defined symbol.
pub(super) fn extent(symbol: &Symbol) -> Option<Range<Address>> {
    let (section, offset) = (symbol.section?, symbol.entry.st_value(LE));
    let end = offset.saturating_add(symbol.entry.st_size(LE));
    Some(Address { section, offset }..Address { section, offset: end })
}
