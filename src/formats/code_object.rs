//! Reads the kernels and variables of a *code object*: the ELF file with one GPU target's machine
//! code. Each kernel's use of registers and memory is in a note, encoded as MessagePack.

use std::collections::BTreeMap;
use std::fmt;

use object::elf::EM_AMDGPU;
use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol, SymbolKind};
use serde::{Deserialize, Serialize};

use crate::error::Problem;
use crate::formats::occupancy::{self, Needs};
use crate::formats::symbol_name::demangle_with_suffix as demangle;

const NOTE_OWNER: &[u8] = b"AMDGPU";
const NT_AMDGPU_METADATA: u32 = 32;
/// The ELF header counts ABI versions from 0, which stands for this version of code objects.
const FIRST_VERSION: u32 = 2;
/// Ends the name of the data symbol that describes a kernel to the GPU.
const DESCRIPTOR_SUFFIX: &str = ".kd";
/// What compilers add for their own use.
const BOOKKEEPING: [&str; 5] =
    ["__hip_cuid_", "__clang_gpu_used_external", "_ZN17__HIP_Coordinates", "__oclc_", "llvm."];

#[derive(Serialize)]
pub struct Code {
    pub target: String,
    /// `code object` or `bitcode`; `cubin`, `PTX` or `LTO IR`; or `unknown`.
    pub format: &'static str,
    pub size: usize,
    pub code_object_version: Option<u32>,
    pub kernels: Vec<Kernel>,
    pub variables: Vec<Variable>,
}

/// Its resources are unknown until code has been generated.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Kernel {
    #[serde(skip_deserializing)]
    pub name: String,
    #[serde(rename(deserialize = ".name"))]
    pub symbol: String,
    #[serde(rename(deserialize = ".vgpr_count"))]
    pub vgprs: Option<u64>,
    #[serde(rename(deserialize = ".agpr_count"))]
    pub agprs: Option<u64>,
    #[serde(rename(deserialize = ".sgpr_count"))]
    pub sgprs: Option<u64>,
    #[serde(rename(deserialize = ".private_segment_fixed_size"))]
    pub scratch_bytes: Option<u64>,
    #[serde(rename(deserialize = ".uses_dynamic_stack"))]
    pub dynamic_stack: Option<bool>,
    #[serde(rename(deserialize = ".group_segment_fixed_size"))]
    pub shared_bytes: Option<u64>,
    #[serde(rename(deserialize = ".wavefront_size"))]
    pub wavefront: Option<u64>,
    #[serde(rename(deserialize = ".vgpr_spill_count"))]
    pub vgpr_spills: Option<u64>,
    #[serde(rename(deserialize = ".sgpr_spill_count"))]
    pub sgpr_spills: Option<u64>,
    #[serde(rename(deserialize = ".max_flat_workgroup_size"))]
    pub largest_block: Option<u64>,
    /// Wavefronts for each SIMD unit.
    #[serde(skip_deserializing)]
    pub occupancy: Option<u64>,
}

impl Kernel {
    fn needs(&self) -> Option<Needs> {
        Some(Needs {
            vgprs: self.vgprs?,
            sgprs: self.sgprs?,
            shared_bytes: self.shared_bytes?,
            wavefront: self.wavefront?,
            block: self.largest_block?,
        })
    }
}

#[derive(Serialize)]
pub struct Variable {
    pub name: String,
    pub symbol: String,
    pub size: Option<u64>,
    pub writable: Option<bool>,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.target")]
    target: Option<String>,
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<Kernel>,
}

impl Code {
    pub fn unread(target: &str, format: &'static str, size: usize) -> Self {
        let (kernels, variables) = Default::default();
        let target = target_id(target).to_owned();
        Self { target, format, size, code_object_version: None, kernels, variables }
    }

    /// `id` is what its bundle calls it. Without one, the metadata names the target.
    pub fn of_code_object(id: Option<&str>, bytes: &[u8]) -> Result<Self, Problem> {
        let file = ElfFile64::<LE>::parse(bytes).map_err(damaged)?;
        if file.elf_header().e_machine(LE) != EM_AMDGPU {
            return Ok(Self::unread(id.unwrap_or_default(), "unknown", bytes.len()));
        }
        let notes = metadata(&file)?;
        let named = notes.iter().find_map(|note| note.target.as_deref());
        let mut code = Self::unread(id.or(named).unwrap_or("unknown"), "code object", bytes.len());
        code.code_object_version =
            Some(u32::from(file.elf_header().e_ident.abi_version) + FIRST_VERSION);
        notes.into_iter().flat_map(|note| note.kernels).for_each(|kernel| code.add_kernel(kernel));
        for (symbol, Storage { size, writable }) in variables(&file)? {
            code.add_variable(&String::from_utf8_lossy(symbol), Some(size), Some(writable));
        }
        Ok(code)
    }

    pub fn add_kernel(&mut self, kernel: Kernel) {
        let processor = self.target.split(':').next().unwrap_or_default();
        let occupancy =
            kernel.needs().and_then(|it| occupancy::wavefronts_per_simd(processor, &it));
        self.kernels.push(Kernel { name: demangle(&kernel.symbol), occupancy, ..kernel });
    }

    pub fn add_variable(&mut self, symbol: &str, size: Option<u64>, writable: Option<bool>) {
        if !symbol.ends_with(DESCRIPTOR_SUFFIX)
            && !BOOKKEEPING.iter().any(|start| symbol.starts_with(start))
        {
            let (name, symbol) = (demangle(symbol), symbol.to_owned());
            self.variables.push(Variable { name, symbol, size, writable });
        }
    }
}

fn damaged(cause: impl fmt::Display) -> Problem {
    Problem::DamagedCodeObject(cause.to_string())
}

/// `gfx90a:xnack-` from `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-` and its older spellings.
fn target_id(id: &str) -> &str {
    id.split_once("-amdhsa-")
        .map_or(id, |(_, rest)| rest.trim_start_matches("unknown-").trim_start_matches('-'))
}

/// A code object that was joined from pieces has a note for each.
fn metadata(file: &ElfFile64<LE>) -> Result<Vec<Metadata>, Problem> {
    let (mut found, mut seen) = (Vec::new(), 0);
    for section in file.elf_section_table().iter() {
        let Some(mut notes) = section.notes(LE, file.data()).map_err(damaged)? else { continue };
        seen += section.sh_size(LE);
        if seen > file.data().len() as u64 {
            return Err(damaged("its notes overlap"));
        }
        while let Some(note) = notes.next().map_err(damaged)? {
            if note.name() == NOTE_OWNER && note.n_type(LE) == NT_AMDGPU_METADATA {
                let mut decoder = rmp_serde::Deserializer::from_read_ref(note.desc());
                decoder.set_max_depth(32);
                found.push(Metadata::deserialize(&mut decoder).map_err(damaged)?);
            }
        }
    }
    Ok(found)
}

struct Storage {
    size: u64,
    writable: bool,
}

/// The data symbols by name.
fn variables<'a>(file: &ElfFile64<'a, LE>) -> Result<BTreeMap<&'a [u8], Storage>, Problem> {
    let mut found = BTreeMap::new();
    // In a crafted file, many symbols could share one long name and so make a huge report.
    let mut allowance = 16 * file.data().len();
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        let Some(section) = symbol.section_index().filter(|_| symbol.kind() == SymbolKind::Data)
        else {
            continue;
        };
        let section = file.section_by_index(section).map_err(damaged)?;
        let flags = section.elf_section_header().sh_flags(LE);
        let writable = super::is_writable(flags, section.name_bytes().unwrap_or_default());
        let name = symbol.name_bytes().map_err(damaged)?;
        allowance =
            allowance.checked_sub(name.len()).ok_or_else(|| damaged("its names overlap"))?;
        found.insert(name, Storage { size: symbol.size(), writable });
    }
    Ok(found)
}
