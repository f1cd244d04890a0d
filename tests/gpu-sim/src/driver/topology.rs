//! The files in which the driver describes the machine: node 0 is the CPU, and node 1 the GPU.

use crate::target::TARGET;

pub const FOLDER: &str = "/sys/devices/virtual/kfd/kfd/topology/";
pub const NODES: [&str; 2] = ["0", "1"];
pub const GPU_ID: u32 = 0x51d;
/// The highest number that a render node can have, which a real GPU is the least likely to use.
pub const RENDER_MINOR: u32 = 191;
pub const MEMORY_SIZE: u64 = 8 << 30;

const AMD: u64 = 0x1002;
const CAPABILITY_AQL_DOORBELLS: u64 = 2 << 12;
const CAPABILITY_SRAM_ECC: u64 = 1 << 26;
/// Without it, HIP 7.2 gives kernels an address for managed memory that it has not mapped.
const CAPABILITY_SHARED_VIRTUAL_MEMORY: u64 = 1 << 27;
const HEAP_SYSTEM: u64 = 0;
const HEAP_VISIBLE_TO_CPU: u64 = 1;
const CACHE_OF_GPU_DATA: u64 = 0b1001;
const LINK_PCI_EXPRESS: u64 = 2;
const LINK_ENABLED: u64 = 1;

/// The content of a file, by its path within [`FOLDER`].
pub fn file(path: &str) -> Option<String> {
    Some(match path {
        "generation_id" => "1\n".into(),
        "system_properties" => {
            lines(&[("platform_oem", 0), ("platform_id", 0), ("platform_rev", 0)])
        }
        "nodes/0/gpu_id" => "0\n".into(),
        "nodes/0/properties" => {
            lines(&[("cpu_cores_count", 1), ("mem_banks_count", 1), ("io_links_count", 1)])
        }
        "nodes/0/mem_banks/0/properties" => memory(HEAP_SYSTEM),
        "nodes/0/io_links/0/properties" => link(0, 1),
        "nodes/1/gpu_id" => format!("{GPU_ID}\n"),
        "nodes/1/properties" => gpu(),
        "nodes/1/mem_banks/0/properties" => memory(HEAP_VISIBLE_TO_CPU),
        "nodes/1/caches/0/properties" => cache(1),
        "nodes/1/caches/1/properties" => cache(2),
        "nodes/1/io_links/0/properties" => link(1, 0),
        _ => return None,
    })
}

/// It is small, because the runtime starts more waves for each copy on a larger one.
fn gpu() -> String {
    let sram_ecc = if TARGET.sramecc { CAPABILITY_SRAM_ECC } else { 0 };
    lines(&[
        ("gfx_target_version", TARGET.processor.version.into()),
        ("vendor_id", AMD),
        ("device_id", TARGET.processor.pci_device.into()),
        ("drm_render_minor", RENDER_MINOR.into()),
        ("capability", CAPABILITY_AQL_DOORBELLS | CAPABILITY_SHARED_VIRTUAL_MEMORY | sram_ecc),
        ("fw_version", 500),
        ("max_engine_clk_fcompute", 1000),
        ("array_count", 1),
        ("simd_arrays_per_engine", 1),
        ("cu_per_simd_array", 2),
        ("simd_per_cu", 4),
        ("simd_count", 8),
        ("max_waves_per_simd", 8),
        ("wave_front_size", 64),
        ("lds_size_in_kb", 64),
        ("max_slots_scratch_cu", 32),
        ("num_cp_queues", 24),
        ("mem_banks_count", 1),
        ("caches_count", 2),
        ("io_links_count", 1),
    ])
}

fn memory(heap: u64) -> String {
    lines(&[
        ("heap_type", heap),
        ("size_in_bytes", MEMORY_SIZE),
        ("width", 64),
        ("mem_clk_max", 1000),
    ])
}

fn cache(level: u64) -> String {
    lines(&[("level", level), ("size", 16), ("cache_line_size", 64), ("type", CACHE_OF_GPU_DATA)])
}

fn link(from: u64, to: u64) -> String {
    lines(&[
        ("type", LINK_PCI_EXPRESS),
        ("node_from", from),
        ("node_to", to),
        ("weight", 20),
        ("flags", LINK_ENABLED),
    ])
}

fn lines(properties: &[(&str, u64)]) -> String {
    properties.iter().map(|(name, value)| format!("{name} {value}\n")).collect::<Vec<_>>().concat()
}
