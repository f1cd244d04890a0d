//! What nvcc puts into a host object: its device code, and the function that registers that code's
//! kernels and variables with the CUDA runtime.

use std::collections::HashMap;
use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, Rela64};
use object::read::elf::Sym;
use object::{Architecture, BinaryFormat, Endianness, Object, ObjectSection, SectionKind, write};

use super::edit::{Editor, Place, Symbol};
use super::registered::{Address, Registered, Registrations, extent};
use crate::error::{Error, FormatCause, Result};
use crate::formats::host_symbols;

/// The section with the fat binary of an ordinary source, and of a relocatable one.
pub(crate) const LINKED_CODE: &str = ".nv_fatbin";
pub(crate) const RELOCATABLE_CODE: &str = "__nv_relfatbin";
/// The section that points the runtime to the fat binary, and its relocations.
const POINTER: &str = ".nvFatBinSegment";
const POINTER_RELOCATIONS: &str = ".rela.nvFatBinSegment";

/// The first word of that section: a magic number, and the version 1.
pub(crate) const POINTER_MAGIC: u64 = 1 << 32 | 0x4662_43b1;

/// The function that makes one call of the runtime for each kernel and variable.
const REGISTRAR: &[u8] = b"_ZL31__nv_cudaEntityRegisterCallbackPPv";
/// The constructor. In an ordinary object, the host compiler may have inlined the registrar into it.
const CONSTRUCTOR: &[u8] = b"_ZL24__sti____cudaRegisterAllv";
const REGISTER: &[u8] = b"__cudaRegister";
const REGISTER_KERNEL: &[u8] = b"__cudaRegisterFunction";
const REGISTER_MANAGED: &[u8] = b"__cudaRegisterManagedVar";
/// A relocatable object's constructor calls the first with the address of the second. Each name
/// ends in the object's own id.
const START: &str = "__cudaRegisterLinkedBinary";
const OWN_CODE: &str = "__fatbinwrap";

/// One kernel or variable that an object registers.
pub(crate) struct Call<'e> {
    /// In the image.
    pub name: String,
    /// The host's function or variable by whose address the runtime knows it.
    pub(super) stand_in: Option<&'e Symbol<'e>>,
    callee: &'e [u8],
}

impl Call<'_> {
    pub fn is_kernel(&self) -> bool {
        self.callee == REGISTER_KERNEL
    }

    pub fn is_managed(&self) -> bool {
        self.callee == REGISTER_MANAGED
    }

    pub fn stand_in_name(&self) -> Option<&[u8]> {
        Some(self.stand_in?.name)
    }
}

impl Editor<'_> {
    pub(crate) fn section_contents(&self, name: &str) -> Option<&[u8]> {
        Some(&self.sections[self.sections_named(name).first()?.0].contents)
    }

    fn registrar(&self) -> Option<&Symbol<'_>> {
        self.symbols.iter().find(|symbol| symbol.name == REGISTRAR)
    }

    pub(super) fn registering_code(&self) -> Vec<Range<Address>> {
        let functions =
            self.symbols.iter().filter(|it| [REGISTRAR, CONSTRUCTOR].contains(&it.name));
        functions.filter_map(extent).collect()
    }

    pub(crate) fn cuda_calls(&self) -> Vec<Call<'_>> {
        self.registering_code().into_iter().flat_map(|code| self.calls_in(code)).collect()
    }

    /// The code before each call loads a string, which is the name, and then the stand-in's address
    /// or the other way round.
    fn calls_in(&self, code: Range<Address>) -> Vec<Call<'_>> {
        let is_named = |it: &&Symbol| matches!(it.entry.st_type(), elf::STT_FUNC | elf::STT_OBJECT);
        let named = self.symbols.iter().filter(is_named);
        let by_address: HashMap<_, _> =
            named.filter_map(|it| Some((extent(it)?.start, it))).collect();
        let offset = |relocation: &Rela64<LE>| relocation.r_offset.get(LE);
        let mut relocations: Vec<_> = self.relocations_of(code.start.section).collect();
        relocations.retain(|it| (code.start.offset..code.end.offset).contains(&offset(it)));
        relocations.sort_by_key(|it| offset(it));

        let (mut calls, mut name, mut stand_in) = (Vec::new(), None, None);
        for relocation in relocations {
            let Some(target) = self.symbols.get(relocation.r_sym(LE, false) as usize) else {
                continue;
            };
            let from = Address { section: code.start.section, offset: offset(relocation) };
            let is_call = relocation.r_type(LE, false) == elf::R_X86_64_PLT32;
            if target.name.starts_with(REGISTER) {
                let (callee, stand_in) = (target.name, stand_in.take());
                calls.extend(name.take().map(|name| Call { name, stand_in, callee }));
            } else if !is_call && !self.is_access(relocation, from) {
                // The symbol itself is preferred, since an optimiser may give two the same address.
                let at_address = || by_address.get(&self.address_of(relocation)?).copied();
                match Some(target).filter(is_named).or_else(at_address) {
                    Some(symbol) => stand_in = Some(symbol),
                    None => name = self.string_at(relocation).or(name),
                }
            }
        }
        calls
    }

    pub(crate) fn cuda_registrations(&self) -> Registrations {
        let mentions = self.addresses_mentioned_outside(&self.registering_code());
        let describe = |Call { name, stand_in, callee }: Call| {
            // A managed variable's stand-in is only a pointer to it.
            let variable =
                stand_in.filter(|_| ![REGISTER_KERNEL, REGISTER_MANAGED].contains(&callee));
            let registered = Registered {
                size: variable
                    .filter(|_| !self.has_padded_variables())
                    .map(|it| it.entry.st_size(LE)),
                managed: callee == REGISTER_MANAGED,
                writable: variable.is_none_or(|symbol| self.is_writable(symbol)),
                unused: variable
                    .and_then(extent)
                    .is_some_and(|it| mentions.range(it).next().is_none()),
                is_public: stand_in.is_some_and(|symbol| !symbol.entry.is_local()),
            };
            (name, registered)
        };
        self.cuda_calls().into_iter().map(describe).collect()
    }

    /// Has an ordinary object register the fat binary at the symbol `image` in place of its own.
    pub(crate) fn use_linked_image(&mut self, image: &str) -> Option<()> {
        let [(section, _)] = self.sections_named(POINTER_RELOCATIONS)[..] else { return None };
        let [(pointer, _)] = self.sections_named(POINTER)[..] else { return None };
        let [mut relocation] = *self.sections[section].relocations() else { return None };
        relocation.set_r_info(LE, false, self.symbols.len() as u32, elf::R_X86_64_64);
        relocation.r_addend.set(LE, 0);
        self.sections[section].contents = object::bytes_of(&relocation).to_vec().into();
        self.add(image, Place::Undefined);
        // Under its own name, CUDA's tools would follow the pointer, and fail on the whole archive.
        let name = &mut self.sections[pointer].header.sh_name;
        name.set(LE, name.get(LE) + ".nv".len() as u32);
        self.empty_sections(|name| name == LINKED_CODE.as_bytes());
        Some(())
    }

    /// Has a relocatable object's constructor call `register.c`, and lets that call the object's
    /// registrar. An object without an `image` has nothing to register.
    pub(crate) fn use_shared_image(&mut self, image: Option<&str>) -> Option<()> {
        let ([start], [own_code]) = (&self.globals(START)[..], &self.globals(OWN_CODE)[..]) else {
            return None;
        };
        let Address { section, offset } = extent(self.registrar()?)?.start;
        match image {
            Some(image) => {
                self.rename(*start, "hip_build_register_cuda_image");
                self.define(*own_code, &host_symbols::handle(image), Place::Undefined);
                self.add(&host_symbols::registrar(image), Place::In { section, offset });
            }
            None => {
                for symbol in [*start, *own_code] {
                    self.define(symbol, "hip_build_register_nothing", Place::Undefined);
                }
            }
        }
        let unwanted = [RELOCATABLE_CODE, POINTER, POINTER_RELOCATIONS];
        self.empty_sections(|name| unwanted.iter().any(|it| it.as_bytes() == name));
        Some(())
    }
}

/// The fat binary in an object that nvcc compiled with `-rdc=true`.
pub(crate) fn relocatable_code(object: &[u8]) -> Option<&[u8]> {
    let file = object::read::elf::ElfFile64::<LE>::parse(object).ok()?;
    file.section_by_name(RELOCATABLE_CODE)?.data().ok()
}

/// The least that NVIDIA's linker takes for such an object. `id` tells it from the link's others.
pub(crate) fn object_of_relocatable_code(fat_binary: &[u8], id: usize) -> Result<Vec<u8>> {
    let id = format!("_unit_{id}\0");
    let pointer = [POINTER_MAGIC, 0, 0].map(u64::to_le_bytes).concat();
    let mut file = write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    for (name, contents) in
        [(RELOCATABLE_CODE, fat_binary), (POINTER, &pointer), ("__nv_module_id", id.as_bytes())]
    {
        let section = file.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
        file.set_section_data(section, contents, align_of::<u64>() as u64);
    }
    file.write().map_err(|cause| Error::of(FormatCause::UnwritableObject { cause }))
}
