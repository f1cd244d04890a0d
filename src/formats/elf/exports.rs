//! What Rust code can refer to in a host object.
//!
//! The runtime knows a kernel or a variable by the address of its stand-in on the host. That may be
//! a local symbol, or have a name that another crate uses too, so we give it a *twin*: a name of
//! its own in the whole program.

use std::collections::{BTreeMap, BTreeSet};

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::Sym;
use serde::{Deserialize, Serialize};

use super::edit::{Editor, Place, Symbol};
use super::registered::{Address, extent};

#[derive(Serialize, Deserialize)]
pub(crate) struct Exports {
    /// Whether it defines any `extern "C"` function of the user's.
    pub has_c_functions: bool,
    /// Each kernel and variable that it registers, by its name in device code.
    pub registered: BTreeMap<String, Export>,
    /// The global symbols that now begin with the library's prefix.
    pub renamed: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Export {
    /// The symbol by which Rust reaches it.
    pub symbol: String,
    /// If it is a kernel, then the source declares it `static`.
    pub is_static: bool,
}

/// The prefixes that make twins' names unique: the library's, and for local symbols the source's.
pub(crate) struct Prefixes<'a> {
    pub library: &'a str,
    pub source: &'a str,
}

/// In the names of the functions that launch a kernel, from either compiler.
const STUB: &str = "__device_stub_";

impl Editor<'_> {
    /// An ordinary source shares no device code, so its kernels become its library's own. The names
    /// of a relocatable one belong to the whole program, and only its local symbols get twins.
    pub(crate) fn export(&mut self, prefixes: &Prefixes, is_ordinary: bool) -> Exports {
        let text = |symbol: &Symbol| String::from_utf8_lossy(symbol.name).into_owned();
        let defined = self.symbols.iter().enumerate().filter(|(_, it)| it.section.is_some());
        let defined: BTreeMap<_, _> = defined.map(|(index, it)| (text(it), index)).collect();
        let is_cuda = !self.registering_code().is_empty();
        let stand_ins: Vec<_> = match is_cuda {
            true => self
                .cuda_calls()
                .into_iter()
                .filter_map(|it| Some((text(it.stand_in?), it.name)))
                .collect(),
            false => self.registrations().into_keys().map(|name| (name.clone(), name)).collect(),
        };
        let stand_ins: BTreeMap<_, _> = stand_ins
            .into_iter()
            .filter_map(|(symbol, name)| Some((name, *defined.get(&symbol)?)))
            .collect();
        let is_global = |index: usize| !self.symbols[index].entry.is_local();
        let has_c_functions = !self.c_functions().is_empty();
        let stubs = defined.iter().filter(|(name, _)| name.contains(STUB)).map(|(_, index)| index);
        let own: BTreeSet<_> = stubs
            .chain(stand_ins.values())
            .copied()
            .filter(|&it| is_ordinary && is_global(it))
            .collect();

        let mut registered = BTreeMap::new();
        for (name, index) in stand_ins {
            let stand_in = self.symbols[index].clone();
            let is_local = stand_in.entry.is_local();
            let symbol = match stand_in.entry.st_type() {
                _ if own.contains(&index) => prefixes.library.to_owned() + &text(&stand_in),
                _ if !is_local => text(&stand_in),
                // nvcc gives each source its own stub for a template's instance. Any of them serves.
                elf::STT_FUNC if is_cuda => {
                    self.alias(&stand_in, prefixes.library.to_owned() + &name, elf::STB_WEAK)
                }
                _ => self.alias(&stand_in, prefixes.source.to_owned() + &name, elf::STB_GLOBAL),
            };
            registered.insert(name, Export { symbol, is_static: is_local && !is_cuda });
        }
        let mut renamed = BTreeSet::new();
        for index in own {
            let (before, name) = (self.symbols[index].clone(), text(&self.symbols[index]));
            // A template's instance lies in a group, which takes the new name from the symbol.
            self.rename(index, &format!("{}{name}", prefixes.library));
            // Other crates' host code may launch the kernel by its old name, so that name stays
            // too. A template's instance loses it, because another crate's instance of the same
            // name would be registered in its place.
            if before.entry.st_bind() == elf::STB_GLOBAL {
                self.alias(&before, name.clone(), elf::STB_WEAK);
                self.symbols.last_mut().expect("the alias").entry.st_other = before.entry.st_other;
            }
            renamed.insert(name);
        }
        if is_ordinary && is_cuda {
            self.cuda_placeholders().into_iter().for_each(|it| self.bind(it, elf::STB_WEAK));
        }
        Exports { has_c_functions, registered, renamed }
    }

    /// Has an object use what [`export`](Self::export) renamed in another of its library.
    pub(crate) fn follow_renames(&mut self, renamed: &BTreeSet<String>, prefix: &str) {
        for index in self.globals("") {
            let name = String::from_utf8_lossy(self.symbols[index].name).into_owned();
            if !self.is_defined(index) && renamed.contains(&name) {
                self.rename(index, &format!("{prefix}{name}"));
            }
        }
    }

    /// nvcc gives each `__device__` function a global namesake on the host, which only calls `exit`.
    fn cuda_placeholders(&self) -> Vec<usize> {
        let mut callees = BTreeMap::new();
        for list in &self.sections {
            let section = list.header.sh_info.get(LE) as usize;
            for relocation in list.relocations() {
                let place = Address { section, offset: relocation.r_offset.get(LE) };
                callees.insert(
                    place,
                    self.symbols.get(relocation.r_sym(LE, false) as usize).map(|it| it.name),
                );
            }
        }
        let is_placeholder = |&index: &usize| {
            let within =
                extent(&self.symbols[index]).into_iter().flat_map(|code| callees.range(code));
            within.map(|(_, callee)| *callee).eq([Some(&b"exit"[..])])
        };
        self.globals("").into_iter().filter(is_placeholder).collect()
    }

    /// The `extern "C"` functions that the user has defined in it.
    fn c_functions(&self) -> Vec<(String, usize)> {
        // nvcc's stand-in for a kernel is a function of the kernel's name.
        let calls = self.cuda_calls().into_iter();
        let kernels = Vec::from_iter(calls.filter_map(|it| Some(it.stand_in?.name)));
        let function = |index: usize| {
            let Symbol { entry, name, section } = &self.symbols[index];
            let is_kernel = kernels.contains(name);
            let name = String::from_utf8_lossy(name).into_owned();
            let is_generated = is_kernel
                || ["_Z", STUB, "__hip_", "__clang_"].iter().any(|it| name.starts_with(it));
            let is_function = section.is_some() && entry.st_type() == elf::STT_FUNC;
            (is_function && !is_generated).then_some((name, index))
        };
        self.globals("").into_iter().filter_map(function).collect()
    }

    /// Gives each `extern "C"` function that is not hidden a second name, which ends in `suffix`.
    pub(crate) fn alias_c_functions(&mut self, suffix: &str) {
        for (name, index) in self.c_functions() {
            let function = self.symbols[index].clone();
            if function.entry.st_visibility() != elf::STV_HIDDEN {
                self.alias(&function, name + suffix, function.entry.st_bind());
                self.symbols.last_mut().expect("the alias").entry.st_other =
                    function.entry.st_other;
            }
        }
    }

    fn alias(&mut self, of: &Symbol, name: String, binding: u8) -> String {
        let (section, offset) = (of.section.unwrap_or_default(), of.entry.st_value(LE));
        self.add(&name, Place::In { section, offset });
        let index = self.symbols.len() - 1;
        let entry = &mut self.symbols[index].entry;
        (entry.st_info, entry.st_size, entry.st_shndx) =
            (of.entry.st_info, of.entry.st_size, of.entry.st_shndx);
        self.bind(index, binding);
        name
    }

    fn bind(&mut self, symbol: usize, binding: u8) {
        let entry = &mut self.symbols[symbol].entry;
        entry.set_st_info(binding, entry.st_type());
    }
}
