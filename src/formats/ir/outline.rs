//! The summary of a unit whose IR we do not understand, made from its machine code.
//!
//! An ELF object shows which symbols a unit defines and needs, whatever compiler made it. It does
//! not show which symbol uses which, so the outline assumes the worst: that each uses all the
//! others, takes the address of a function, calls through a pointer, and shows the host every address.

use std::collections::HashSet;

use object::elf::{SHF_GROUP, STT_FUNC, STT_NOTYPE, STT_OBJECT, STV_HIDDEN};
use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol};

use super::addresses::{is_toolchains_constant, may_use_function_pointers};
use super::names::{is_c_identifier, name_of};
use super::summary::{
    Binding, Escape, Kind, STRUCTOR_LISTS, Summary, Symbol, SymbolId, is_bookkeeping,
    is_coordinate, is_runtime_function,
};
use crate::formats::digest::Digest;
use crate::formats::is_writable;

/// A made-up symbol that uses all the others, and that they all use. Through it, each symbol
/// reaches every other without a list of all pairs.
const HUB: SymbolId = SymbolId(0);

/// The kernels that LLVM makes to call a unit's constructors and destructors.
const STRUCTOR_KERNELS: [&str; 2] = ["amdgcn.device.init", "amdgcn.device.fini"];

/// `object` is the unit, compiled on its own. `why` is what kept its IR, `text`, from being read.
pub(crate) fn outline(
    object: &[u8],
    text: &str,
    unit_id: &str,
    why: String,
) -> object::Result<Summary> {
    let file = ElfFile64::<LE>::parse(object)?;
    let names = file.symbols().filter_map(|symbol| symbol.name_bytes().ok());
    let kernels: HashSet<_> = names.filter_map(|name| name.strip_suffix(b".kd")).collect();
    let mut symbols = vec![Symbol {
        name: "code that is linked uncut".to_owned(),
        binding: Binding::Local,
        takes_address: true,
        calls_indirectly: true,
        is_guess: !may_use_function_pointers(text),
        constants: Escape::Shown,
        shows_received: true,
        ..Symbol::default()
    }];
    for found in file.symbols() {
        let (name, elf_type) = (name_of(found.name_bytes()?), found.elf_symbol().st_type());
        let is_ours = name.is_empty() || name.ends_with(".kd") || is_bookkeeping(&name);
        if is_ours || ![STT_FUNC, STT_OBJECT, STT_NOTYPE].contains(&elf_type) {
            continue;
        }
        let mut symbol = Symbol { name, ..Symbol::default() };
        let Some(section) = found.section_index() else {
            if found.is_undefined() {
                symbol.binding =
                    if found.is_weak() { Binding::Optional } else { Binding::Undefined };
                symbols.push(symbol);
            }
            continue;
        };
        let section = file.section_by_index(section)?;
        let flags = section.elf_section_header().sh_flags(LE);
        let section_name = name_of(section.name_bytes()?);
        symbol.kind = match elf_type {
            _ if kernels.contains(found.name_bytes()?) => Kind::Kernel,
            _ if is_coordinate(&symbol.name) => Kind::Transient,
            _ if is_writable(flags, section_name.as_bytes()) => Kind::Variable,
            STT_OBJECT => Kind::Constant,
            _ => Kind::Function,
        };
        symbol.binding = match found.is_weak() {
            _ if found.is_local() => Binding::Local,
            true if flags & u64::from(SHF_GROUP) != 0 || symbol.kind == Kind::Transient => {
                Binding::Inline
            }
            true => Binding::Weak,
            false => Binding::Strong,
        };
        if STRUCTOR_KERNELS.contains(&&*symbol.name) || section_name.starts_with(".init_array") {
            (symbol.name, symbol.binding) = (STRUCTOR_LISTS[0].to_owned(), Binding::Local);
            (symbol.kind, symbol.entry) = (Kind::Constant, true);
        }
        symbol.section = Some(section_name).filter(|name| is_c_identifier(name));
        let is_visible = !found.is_local() && found.elf_symbol().st_visibility() != STV_HIDDEN;
        let for_the_host = is_visible && matches!(symbol.kind, Kind::Variable | Kind::Constant);
        symbol.entry |= for_the_host || symbol.kind == Kind::Kernel || symbol.section.is_some();
        if symbol.binding == Binding::Weak {
            let is_equal_everywhere = is_runtime_function(&symbol.name);
            symbol.body =
                Some(if is_equal_everywhere { Digest::default() } else { Digest::of(unit_id) });
        }
        symbol.address_matters = symbol.kind == Kind::Constant
            && !is_toolchains_constant(&symbol.name)
            && !symbol.name.starts_with(".L");
        symbols.push(Symbol { uses: vec![HUB], ..symbol });
    }
    symbols[HUB.0].uses = (1..symbols.len()).map(SymbolId).collect();
    Ok(Summary { symbols, indivisible: true, not_understood: Some(why) })
}
