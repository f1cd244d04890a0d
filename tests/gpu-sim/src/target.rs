//! The GPU that `GPU_SIM_ARCH` asks for.

use std::sync::LazyLock;

use crate::{Result, or_abort};

pub struct Processor {
    pub name: &'static str,
    /// The driver's number for it: two decimal digits each for the minor version and the stepping.
    pub version: u32,
    pub pci_device: u32,
    /// Whether a thread's three indices arrive in one register.
    pub packs_thread_index: bool,
}

/// The processors that share the modelled instruction set.
const PROCESSORS: [Processor; 4] = [
    Processor { name: "gfx900", version: 90000, pci_device: 0x6860, packs_thread_index: false },
    Processor { name: "gfx906", version: 90006, pci_device: 0x66a1, packs_thread_index: false },
    Processor { name: "gfx908", version: 90008, pci_device: 0x738c, packs_thread_index: false },
    Processor { name: "gfx90a", version: 90010, pci_device: 0x740f, packs_thread_index: true },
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
