//! What stands for device code in a host object from nvcc.
//!
//! Its constructor makes one call for each kernel and variable, with the name that the device knows
//! and the address of a symbol on the host. The two names differ, since two compilers mangle them.
//! So we pair them by the relocations that come before each call.

use std::collections::BTreeMap;

use object::LittleEndian as LE;
use object::elf::{self, Rela64};
use object::read::elf::{SectionHeader, Sym};

use super::edit::Editor;
use super::registered::{Address, extent};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Entity {
    Kernel,
    Variable,
    Managed,
}

pub(crate) struct StandIn {
    /// As in device code.
    pub name: String,
    pub entity: Entity,
    /// The number of the host's symbol.
    pub symbol: usize,
}

const CALLS: [(&[u8], Entity); 3] = [
    (b"__cudaRegisterFunction", Entity::Kernel),
    (b"__cudaRegisterVar", Entity::Variable),
    (b"__cudaRegisterManagedVar", Entity::Managed),
];

/// In the names of the variables that the constructor keeps for itself.
const BOOKKEEPING: [&str; 4] =
    ["__nv_dummy_", "__nv_fatbinhandle_", "__cudaFatCubinHandle", "__fatDeviceText"];

impl Editor<'_> {
    pub(crate) fn cuda_stand_ins(&self) -> Vec<StandIn> {
        let is_own = |name| BOOKKEEPING.iter().any(|it| String::from_utf8_lossy(name).contains(it));
        let named = self.symbols.iter().enumerate();
        let named =
            named.filter(|(_, it)| matches!(it.entry.st_type(), elf::STT_FUNC | elf::STT_OBJECT));
        // An empty variable shares its address with the next, which must win.
        let mut named: Vec<_> = named.collect();
        named.sort_by_key(|(_, it)| it.entry.st_size(LE));
        let starts: BTreeMap<_, _> =
            named.iter().filter_map(|&(index, it)| Some((extent(it)?.start, index))).collect();

        let (mut found, mut name, mut symbol) = (Vec::new(), None, None);
        for relocation in self.relocations_in_code().into_values() {
            let index = relocation.r_sym(LE, false) as usize;
            let Some(target) = self.symbols.get(index) else { continue };
            if let Some(&(_, entity)) = CALLS.iter().find(|(call, _)| *call == target.name) {
                let name = name.take().and_then(|it| self.string_at(it));
                found.extend(name.zip(symbol.take()).map(|(name, symbol)| StandIn {
                    name,
                    entity,
                    symbol,
                }));
                continue;
            }
            match self.address_of(relocation).map(|address| starts.get(&address)) {
                Some(Some(&start)) if is_own(self.symbols[start].name) => {}
                Some(Some(_)) if !target.entry.is_local() => symbol = Some(index),
                Some(Some(&start)) => symbol = Some(start),
                Some(None) => name = Some(relocation),
                // It is defined elsewhere, so it is no stand-in of this object.
                None => symbol = None,
            }
        }
        found
    }

    /// nvcc gives each `__device__` function a global namesake on the host, which only calls `exit`.
    pub(super) fn cuda_placeholders(&self) -> Vec<usize> {
        let relocations = self.relocations_in_code();
        let is_placeholder = |&index: &usize| {
            let symbol = &self.symbols[index];
            let within = extent(symbol).into_iter().flat_map(|code| relocations.range(code));
            let mut callees =
                within.filter_map(|(_, it)| self.symbols.get(it.r_sym(LE, false) as usize));
            callees.next().is_some_and(|it| it.name == b"exit") && callees.next().is_none()
        };
        self.globals("").into_iter().filter(is_placeholder).collect()
    }

    fn relocations_in_code(&self) -> BTreeMap<Address, &Rela64<LE>> {
        let mut all = BTreeMap::new();
        for list in &self.sections {
            let section = list.header.sh_info(LE) as usize;
            let flags = self.sections.get(section).map_or(0, |it| it.header.sh_flags(LE));
            if flags & u64::from(elf::SHF_EXECINSTR) != 0 {
                let place = |it: &Rela64<LE>| Address { section, offset: it.r_offset.get(LE) };
                all.extend(list.relocations().iter().map(|it| (place(it), it)));
            }
        }
        all
    }
}
