//! Loads a code object into device memory.

use std::cell::OnceCell;
use std::collections::HashMap;

use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian as LE, Object, ObjectSymbol, ObjectSymbolTable, elf};
use object::{RelocationFlags, RelocationTarget};

use crate::isa::Program;
use crate::kernel::{self, Kernel};
use crate::memory::Memory;
use crate::status::Status;
use crate::{Result, bundle, llvm};

type Elf<'a> = ElfFile64<'a, LE>;

/// The processors that share the modelled instruction set, with their `EF_AMDGPU_MACH`.
const PROCESSORS: [(&str, u32); 4] =
    [("gfx900", 0x2c), ("gfx906", 0x2f), ("gfx908", 0x30), ("gfx90a", 0x3f)];
const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;

#[derive(Clone, Copy)]
pub struct Symbol {
    pub address: u64,
    pub size: usize,
}

pub struct Image {
    pub base: u64,
    pub kernels: Vec<Kernel>,
    /// The dynamic symbols: the runtime sees no others.
    pub symbols: HashMap<String, Symbol>,
    /// Whether a thread's three indices arrive in one register.
    pub packs_thread_index: bool,
    file: Vec<u8>,
    program: OnceCell<Program>,
}

impl Image {
    pub fn load(file: Vec<u8>, memory: &mut Memory) -> Result<Image> {
        let elf = Elf::parse(&*file).map_err(|_| Status::InvalidImage)?;
        let processor = check_processor(&elf)?;
        let base = map_segments(&elf, memory)?;
        relocate(&elf, base, memory)?;

        let mut symbols = HashMap::new();
        for symbol in elf.dynamic_symbols().filter(|symbol| !symbol.is_undefined()) {
            let (address, size) = (base + symbol.address(), symbol.size() as usize);
            symbols.insert(symbol.name()?.to_owned(), Symbol { address, size });
        }
        let kernels = kernels(&elf)?;
        let packs_thread_index = processor == "gfx90a";
        Ok(Image { base, kernels, symbols, packs_thread_index, file, program: OnceCell::new() })
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    pub fn program(&self) -> Result<&Program> {
        if let Some(program) = self.program.get() {
            return Ok(program);
        }
        let listing = String::from_utf8(llvm::run("llvm-objdump", &["-d"], "", &self.file)?)?;
        Ok(self.program.get_or_init(|| Program::parse(&listing, self.base)))
    }
}

fn check_processor(elf: &Elf) -> Result<&'static str> {
    let header = elf.elf_header();
    if header.e_machine(LE) != elf::EM_AMDGPU || header.e_type(LE) != elf::ET_DYN {
        return Err(Status::InvalidImage.into());
    }
    let target = bundle::target();
    match PROCESSORS.into_iter().find(|(name, _)| *name == bundle::processor(&target)) {
        Some((name, machine)) if header.e_flags(LE) & 0xff == machine => Ok(name),
        Some(_) => Err(Status::NoBinaryForGpu.into()),
        None => Err(format!("{target} is not modelled; set GPU_SIM_ARCH to gfx90a").into()),
    }
}

fn map_segments(elf: &Elf, memory: &mut Memory) -> Result<u64> {
    let segments = elf.elf_program_headers().iter().filter(|it| it.p_type(LE) == elf::PT_LOAD);
    let end = segments.clone().map(|it| it.p_vaddr(LE) + it.p_memsz(LE)).max().unwrap_or(0);
    let base = memory.allocate(end as usize, 0)?;
    for segment in segments {
        let start = base + segment.p_vaddr(LE);
        memory.write(start, segment.data(LE, elf.data()).map_err(|()| Status::InvalidImage)?)?;
        if segment.p_flags(LE) & elf::PF_W == 0 {
            memory.protect(base, start..start + segment.p_memsz(LE));
        }
    }
    Ok(base)
}

fn relocate(elf: &Elf, base: u64, memory: &mut Memory) -> Result {
    for (offset, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let target = match (relocation.flags(), relocation.target()) {
            (RelocationFlags::Elf { r_type: R_AMDGPU_RELATIVE64 }, _) => 0,
            (RelocationFlags::Elf { r_type: R_AMDGPU_ABS64 }, RelocationTarget::Symbol(index)) => {
                let table = elf.dynamic_symbol_table().ok_or(Status::InvalidImage)?;
                let symbol = table.symbol_by_index(index)?;
                if symbol.is_undefined() {
                    return Err(format!("an image leaves {} undefined", symbol.name()?).into());
                }
                symbol.address()
            }
            (kind, _) => return Err(format!("the relocation {kind:?} is not modelled").into()),
        };
        let value = (base + target).wrapping_add_signed(relocation.addend());
        memory.write(base + offset, &value.to_le_bytes())?;
    }
    Ok(())
}

/// A code object that was linked from several pieces has a note for each.
fn kernels(elf: &Elf) -> Result<Vec<Kernel>> {
    let mut kernels = Vec::new();
    for segment in elf.elf_program_headers() {
        let Some(mut notes) = segment.notes(LE, elf.data())? else { continue };
        while let Some(note) = notes.next()? {
            if note.name() == b"AMDGPU" && note.n_type(LE) == NT_AMDGPU_METADATA {
                kernels.extend(kernel::parse_note(note.desc())?);
            }
        }
    }
    Ok(kernels)
}
