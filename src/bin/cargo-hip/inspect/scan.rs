//! Finds the images in a file, by what its bytes are and not by its name.

use hip_build::internal::{self, Bundle, Code, FatBinary, Problem, is_bundle};
use object::elf::{ELFMAG, EM_AMDGPU, EM_CUDA, EM_X86_64, ET_REL};
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian as LE, Object, ObjectSection};
use serde::Serialize;

#[derive(Serialize)]
pub struct Image {
    /// The archive member that holds it.
    pub member: Option<String>,
    /// `fat binary`, `code object`, or `relocatable` for code that still needs a device link.
    pub kind: &'static str,
    pub compression: Option<&'static str>,
    pub size: usize,
    pub targets: Vec<Code>,
}

pub struct Scanner<'a> {
    pub max_decompressed: u64,
    /// Adds the kernels and variables of some bitcode, which takes one of LLVM's tools.
    pub read_bitcode: &'a mut dyn FnMut(&[u8], &mut Code),
}

impl Scanner<'_> {
    /// `None` for a format that never holds device code.
    pub fn images(&mut self, bytes: &[u8]) -> Result<Option<Vec<Image>>, Problem> {
        if is_bundle(bytes) {
            self.bundles(bytes).map(Some)
        } else if FatBinary::begins(bytes) {
            self.fat_binaries(bytes, "fat binary").map(Some)
        } else if bytes.starts_with(&ELFMAG) {
            self.elf(bytes).map(Some)
        } else {
            Ok(None)
        }
    }

    fn elf(&mut self, bytes: &[u8]) -> Result<Vec<Image>, Problem> {
        let damaged = Problem::DamagedElf;
        let file = ElfFile64::<LE>::parse(bytes).map_err(damaged)?;
        let (machine, kind) = (file.elf_header().e_machine(LE), file.elf_header().e_type(LE));
        if machine == EM_AMDGPU {
            return Ok(vec![image("code object", vec![Code::of_code_object(None, bytes)?])]);
        }
        if machine == EM_CUDA {
            let header = file.elf_header();
            let target = FatBinary::target_of_cubin(header.e_ident.abi_version, header.e_flags(LE));
            return Ok(vec![image("code object", vec![FatBinary::cubin(&target, bytes)?])]);
        }
        let fat = file.sections().filter(|section| section.name() == Ok(".hip_fatbin"));
        let fat: Vec<_> = fat.map(|it| it.data().map_err(damaged)).collect::<Result<_, _>>()?;
        let relocatable = match (machine, kind) {
            (EM_X86_64, ET_REL) => internal::embedded_bitcode(bytes)?,
            _ => Vec::new(),
        };
        let parts = fat.iter().chain(relocatable.iter().map(|(_, bitcode)| bitcode));
        if parts.map(|part| part.len()).sum::<usize>() > bytes.len() {
            return Err(Problem::OverlappingSections);
        }
        let mut images = Vec::new();
        for section in fat {
            images.extend(self.bundles(section)?);
        }
        for (name, kind) in [(".nv_fatbin", "fat binary"), ("__nv_relfatbin", "relocatable")] {
            if let Some(section) = file.section_by_name(name) {
                images.extend(self.fat_binaries(section.data().map_err(damaged)?, kind)?);
            }
        }
        if !relocatable.is_empty() {
            let codes = relocatable.iter().map(|(target, code)| self.code(target.as_str(), code));
            images.push(image("relocatable", codes.collect::<Result<_, _>>()?));
        }
        Ok(images)
    }

    fn bundles(&mut self, mut rest: &[u8]) -> Result<Vec<Image>, Problem> {
        let mut images = Vec::new();
        while let Some(bundle) = Bundle::next(&mut rest, self.max_decompressed)? {
            let device = bundle.entries()?.into_iter().filter(|it| !it.id.starts_with("host-"));
            let codes = device.map(|entry| self.code(&entry.id, entry.contents));
            images.push(Image {
                compression: bundle.compression,
                size: bundle.size,
                ..image("fat binary", codes.collect::<Result<_, _>>()?)
            });
        }
        Ok(images)
    }

    /// NVIDIA's.
    fn fat_binaries(&self, mut rest: &[u8], kind: &'static str) -> Result<Vec<Image>, Problem> {
        let mut images = Vec::new();
        while let Some(found) = FatBinary::next(&mut rest, self.max_decompressed)? {
            let FatBinary { size, compression, codes } = found;
            images.push(Image { size, compression, ..image(kind, codes) });
        }
        Ok(images)
    }

    fn code(&mut self, id: &str, bytes: &[u8]) -> Result<Code, Problem> {
        if bytes.starts_with(&ELFMAG) {
            Code::of_code_object(Some(id), bytes)
        } else if bytes.starts_with(internal::BITCODE_MAGIC) {
            let mut code = Code::unread(id, "bitcode", bytes.len());
            (self.read_bitcode)(bytes, &mut code);
            Ok(code)
        } else {
            Ok(Code::unread(id, "unknown", bytes.len()))
        }
    }
}

fn image(kind: &'static str, targets: Vec<Code>) -> Image {
    let size = targets.iter().map(|code| code.size).sum();
    Image { member: None, kind, compression: None, size, targets }
}
