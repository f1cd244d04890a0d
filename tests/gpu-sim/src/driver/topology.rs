//! The files in which the driver describes the machine: node 0 is the CPU, and the others are GPUs.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use crate::or_abort;
use crate::target::TARGET;

pub const FOLDER: &str = "/sys/devices/virtual/kfd/kfd/topology/";
/// Of all GPUs together.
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

/// The GPUs' nodes. They are all alike, and share one address space and one command processor.
pub fn gpu_nodes() -> RangeInclusive<u32> {
    static COUNT: LazyLock<u32> = LazyLock::new(|| {
        let text = std::env::var("GPU_SIM_DEVICES").unwrap_or_else(|_| "1".into());
        let count = text.trim().parse().ok().filter(|count| (1..=8).contains(count));
        or_abort(count.ok_or(format!("GPU_SIM_DEVICES is {text:?}; set it to 1 to 8").into()))
    });
    1..=*COUNT
}

pub fn gpu_id(node: u32) -> u32 {
    0x51c + node
}

/// Counts down from the highest number that a render node can have, which a real GPU is the least
/// likely to use.
pub fn render_minor(node: u32) -> u32 {
    192 - node
}

/// The content of a file, by its path within [`FOLDER`].
pub fn file(path: &str) -> Option<String> {
    let gpus = *gpu_nodes().end();
    Some(match path {
        "generation_id" => "1\n".into(),
        "system_properties" => {
            lines(&[("platform_oem", 0), ("platform_id", 0), ("platform_rev", 0)])
        }
        "nodes/0/gpu_id" => "0\n".into(),
        "nodes/0/properties" => lines(&[
            ("cpu_cores_count", 1),
            ("mem_banks_count", 1),
            ("io_links_count", gpus.into()),
        ]),
        "nodes/0/mem_banks/0/properties" => memory(HEAP_SYSTEM),
        _ => gpu_nodes().find_map(|node| gpu_file(node, path))?,
    })
}

fn gpu_file(node: u32, path: &str) -> Option<String> {
    if path == format!("nodes/0/io_links/{}/properties", node - 1) {
        return Some(link(0, node.into()));
    }
    Some(match path.strip_prefix(&format!("nodes/{node}/"))? {
        "gpu_id" => format!("{}\n", gpu_id(node)),
        "properties" => gpu(node),
        "mem_banks/0/properties" => memory(HEAP_VISIBLE_TO_CPU),
        "caches/0/properties" => cache(1),
        "caches/1/properties" => cache(2),
        "io_links/0/properties" => link(node.into(), 0),
        _ => return None,
    })
}

/// It is small, because the runtime starts more waves for each copy on a larger one.
fn gpu(node: u32) -> String {
    let sram_ecc = if TARGET.sramecc { CAPABILITY_SRAM_ECC } else { 0 };
    lines(&[
        ("gfx_target_version", TARGET.processor.version.into()),
        ("vendor_id", AMD),
        ("device_id", TARGET.processor.pci_device.into()),
        ("drm_render_minor", render_minor(node).into()),
        ("location_id", u64::from(node) << 8),
        ("capability", CAPABILITY_AQL_DOORBELLS | CAPABILITY_SHARED_VIRTUAL_MEMORY | sram_ecc),
        ("fw_version", 500),
        ("max_engine_clk_fcompute", 1000),
        ("array_count", 1),
        ("simd_arrays_per_engine", 1),
        ("cu_per_simd_array", 2),
        ("simd_per_cu", 4),
        ("simd_count", 8),
        ("max_waves_per_simd", 8),
        ("wave_front_size", TARGET.processor.lanes),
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
