//! The GPU that `GPU_SIM_ARCH` asks for.

use std::sync::LazyLock;

use crate::{Result, or_abort};

pub struct Processor {
    pub name: &'static str,
    /// The driver's number for it: two decimal digits each for the minor version and the stepping.
    pub version: u32,
    pub pci_device: u32,
    /// How many lanes a wave of HIP code has.
    pub lanes: u64,
    /// Whether a thread's three indices arrive in one register.
    pub packs_thread_index: bool,
}

impl Processor {
    const fn new(name: &'static str, version: u32, pci_device: u32) -> Processor {
        let lanes = if version < 100000 { 64 } else { 32 };
        Processor { name, version, pci_device, lanes, packs_thread_index: version == 90010 }
    }
}

/// The processors whose instruction sets are modelled.
const PROCESSORS: [Processor; 5] = [
    Processor::new("gfx900", 90000, 0x6860),
    Processor::new("gfx906", 90006, 0x66a1),
    Processor::new("gfx908", 90008, 0x738c),
    Processor::new("gfx90a", 90010, 0x740f),
    Processor::new("gfx1030", 100300, 0x73bf),
];

/// The features only decide which images the runtime accepts.
pub struct Target {
    pub processor: &'static Processor,
    pub xnack: bool,
    pub sramecc: bool,
}

pub static TARGET: LazyLock<Target> = LazyLock::new(|| {
    or_abort(Target::parse(&std::env::var("GPU_SIM_ARCH").unwrap_or_else(|_| "gfx90a".into())))
});

impl Target {
    /// Reads a target id such as `gfx90a:xnack+`.
    fn parse(id: &str) -> Result<Target> {
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        let Some(processor) = PROCESSORS.iter().find(|it| it.name == name) else {
            let known = PROCESSORS.map(|it| it.name).join(", ");
            return Err(format!("{id} is not modelled; set GPU_SIM_ARCH to one of {known}").into());
        };
        let mut target = Target { processor, xnack: false, sramecc: true };
        for feature in parts {
            match feature {
                "xnack+" | "xnack-" => target.xnack = feature.ends_with('+'),
                "sramecc+" | "sramecc-" => target.sramecc = feature.ends_with('+'),
                _ => return Err(format!("GPU_SIM_ARCH has the unknown feature {feature}").into()),
            }
        }
        Ok(target)
    }
}
