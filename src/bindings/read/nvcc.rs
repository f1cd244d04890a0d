//! The functions and variables in what nvcc makes.
//!
//! The host compiler describes types as C++ has them. It sees each kernel as a stub with the same
//! parameters, and each variable as a stand-in of the same type. A cubin shows the device's layouts,
//! the names of kernels' parameters, and their launch bounds.

use std::collections::HashMap;

use object::{Object, ObjectSection, ObjectSymbol, SectionFlags, elf};

use super::dwarf::{self, Elf};
use super::{Files, MAX_THREADS, Reader, Role, Symbol, spelling};
use crate::bindings::model::{Interface, Kind};
use crate::bindings::probe;
use crate::formats::cubin::{KERNEL, SHARED_MEMORY, info_records};
use crate::formats::elf::Editor;
use crate::formats::symbol_name::demangle;

/// A bit of `st_other` in a cubin.
const MANAGED: u8 = 0x04;

/// The record in a kernel's `.nv.info` section that holds the three sides of its largest block.
const LARGEST_BLOCK: u8 = 5;

/// The passes compile relocatable code, in which nvcc renames whatever is private.
fn is_private(name: &str) -> bool {
    name.starts_with("__nv_static_") || name.contains("_GLOBAL__N_")
}

pub(super) fn host_interface(object: &[u8], is_hip: bool, files: Files) -> Option<Interface> {
    let elf = Elf::parse(object).ok()?;
    let translation = dwarf::translate(&elf, false)?;
    let lines: Vec<_> = translation.lines.iter().map(String::as_str).collect();
    let reader = Reader { restores_hip_names: is_hip, ..Reader::new(&lines, files) };
    let described = translation.defined.iter().filter(|it| !it.is_placeholder);
    let nodes: HashMap<_, _> = described.map(|it| (it.address, it.node)).collect();
    let editor = Editor::parse(object)?;
    let calls = editor.cuda_calls();
    let calls: HashMap<_, _> =
        calls.iter().filter_map(|it| Some((it.stand_in_name()?, it))).collect();
    // An inline function lies in a group, and is there only if something uses it.
    let is_inline = |section| {
        let flags = elf.section_by_index(section).map(|it| it.flags());
        matches!(flags, Ok(SectionFlags::Elf { sh_flags }) if sh_flags & u64::from(elf::SHF_GROUP) != 0)
    };
    let symbols = elf.symbols().filter_map(|symbol| {
        let own = symbol.name().ok()?;
        let is_c_export =
            symbol.is_global() && !own.starts_with("_Z") && !is_inline(symbol.section_index()?);
        let (name, role) = match calls.get(own.as_bytes()) {
            Some(it) if it.is_kernel() => (&*it.name, Role::Kernel { max_threads: MAX_THREADS }),
            Some(it) if it.is_managed() => (&*it.name, Role::PointerToManaged),
            Some(it) => (&*it.name, Role::Variable { is_managed: false }),
            None if symbol.elf_symbol().st_type() != elf::STT_FUNC => return None,
            None if is_c_export || own.contains(probe::PREFIX) => (own, Role::HostFunction),
            None => return None,
        };
        let node = reader.metadata.numbered(*nodes.get(&dwarf::address(&symbol)?)?);
        Some(Symbol { name: name.to_owned(), node, role, is_private: is_private(name) })
    });
    let symbols: Vec<_> = symbols.collect();
    let mut interface = reader.read(&symbols)?;
    // GCC leaves the arguments out of a variable template's name.
    for item in interface.items.iter_mut().filter(|it| matches!(it.kind, Kind::Variable { .. })) {
        let (whole, short) = (demangle(&item.symbol), item.name.rest.clone());
        if let Some((_, arguments)) = whole.split_once(&format!("{short}<")) {
            item.name.rest = spelling::canonical(&format!("{short}<{arguments}"));
        }
    }
    Some(interface)
}

pub(super) fn device_interface(cubin: &[u8], files: Files) -> Option<Interface> {
    let elf = Elf::parse(cubin).ok()?;
    let translation = dwarf::translate(&elf, true)?;
    let lines: Vec<_> = translation.lines.iter().map(String::as_str).collect();
    let reader = Reader::new(&lines, files);
    let nodes: HashMap<_, _> =
        translation.defined.iter().map(|it| (&*it.linkage_name, it.node)).collect();
    let symbols =
        elf.symbols().filter(|it| it.is_global() && !it.is_undefined()).filter_map(|symbol| {
            let (name, entry) = (symbol.name().ok()?, symbol.elf_symbol());
            let role = match entry.st_type() {
                elf::STT_FUNC if entry.st_other & KERNEL != 0 => {
                    Role::Kernel { max_threads: max_threads(&elf, name).unwrap_or(MAX_THREADS) }
                }
                elf::STT_FUNC => return None,
                _ if entry.st_other & SHARED_MEMORY != 0 => return None,
                _ => Role::Variable { is_managed: entry.st_other & MANAGED != 0 },
            };
            let node = reader.metadata.numbered(*nodes.get(name)?);
            Some(Symbol { name: name.to_owned(), node, role, is_private: is_private(name) })
        });
    let symbols: Vec<_> = symbols.collect();
    Some(Interface { is_lowered: true, ..reader.read(&symbols)? })
}

fn max_threads(cubin: &Elf, kernel: &str) -> Option<u32> {
    let section = cubin.section_by_name(&format!(".nv.info.{kernel}"))?.data().ok()?;
    let (_, data) = info_records(section).find(|(what, _)| *what == LARGEST_BLOCK)?;
    let mut sides = data.chunks_exact(4).flat_map(<[u8; 4]>::try_from).map(u32::from_le_bytes);
    sides.try_fold(1, u32::checked_mul)
}
