//! A code object as the runtime has loaded it. Its first segment holds the ELF headers and the
//! dynamic symbols, which say where the code is and what the kernels are called.

use std::ops::Range;

use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64, Sym64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian as LE, ReadRef};

use crate::Result;
use crate::isa::Program;
use crate::memory::Memory;

pub struct Image {
    base: u64,
    size: usize,
    read_only: Vec<Range<u64>>,
    pub program: Program,
}

impl Image {
    /// Lends `body` the image that holds `address`.
    pub fn with(
        address: u64,
        memory: &mut Memory,
        body: impl FnOnce(&mut Image, &mut Memory) -> Result,
    ) -> Result {
        let missing =
            || format!("a packet names a kernel at {address:#x}, where nothing is loaded");
        let (base, region) = memory.region(address).ok_or_else(missing)?;
        let (size, known) = (region.size, region.image.take());
        let mut image = known.map_or_else(|| Image::read(base, size, memory), Ok)?;
        memory.read_only.clone_from(&image.read_only);
        let outcome = body(&mut image, memory);
        memory.read_only.clear();
        memory.region(address).ok_or_else(missing)?.1.image = Some(image);
        outcome
    }

    /// Finds the code, and the segments that are not writable.
    fn read(base: u64, size: usize, memory: &mut Memory) -> Result<Image> {
        let Some(segments) = segments(memory.read(base, size)?) else {
            // The runtime's own copy and fill kernels are bare machine code.
            let program = Program::new(base, base..base + size as u64);
            return Ok(Image { base, size, read_only: Vec::new(), program });
        };
        let loaded = segments.iter().filter(|it| it.p_type(LE) == elf::PT_LOAD);
        let addresses = |segment: &ProgramHeader64<LE>| -> Range<u64> {
            let start = base + segment.p_vaddr(LE);
            start..start + segment.p_memsz(LE)
        };
        let code = loaded.clone().find(|it| it.p_flags(LE) & elf::PF_X != 0).map(addresses);
        let read_only =
            loaded.filter(|it| it.p_flags(LE) & elf::PF_W == 0).map(addresses).collect();
        let program = Program::new(base, code.ok_or("an image has no code")?);
        Ok(Image { base, size, read_only, program })
    }

    /// The name of the kernel whose descriptor is at `address`.
    pub fn kernel_name(&self, address: u64, memory: &mut Memory) -> Option<String> {
        let bytes = memory.read(self.base, self.size).ok()?;
        let dynamic = segments(bytes)?.iter().find(|it| it.p_type(LE) == elf::PT_DYNAMIC)?;
        let count = dynamic.p_memsz(LE) as usize / size_of::<Dyn64<LE>>();
        let entries: &[Dyn64<LE>] = bytes.read_slice_at(dynamic.p_vaddr(LE), count).ok()?;
        let table = |tag: u32| {
            entries.iter().find(|it| it.d_tag.get(LE) == tag.into()).map(|it| it.d_val.get(LE))
        };
        // Nothing gives the table's length, but the runtime found the kernel in it.
        let symbol = (table(elf::DT_SYMTAB)?..)
            .step_by(size_of::<Sym64<LE>>())
            .map_while(|at| bytes.read_at::<Sym64<LE>>(at).ok())
            .find(|symbol| symbol.st_value.get(LE) == address - self.base)?;
        let start = table(elf::DT_STRTAB)? + u64::from(symbol.st_name.get(LE));
        let name = bytes.read_bytes_at_until(start..self.size as u64, 0).ok()?;
        Some(String::from_utf8_lossy(name).trim_end_matches(".kd").to_owned())
    }
}

fn segments(bytes: &[u8]) -> Option<&[ProgramHeader64<LE>]> {
    FileHeader64::<LE>::parse(bytes).ok()?.program_headers(LE, bytes).ok()
}
