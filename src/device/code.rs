//! What the compile stage hands on.

use super::machine_code::CodeObject;
use crate::cargo::manifest::{Host, Unit, Variant};
use crate::sources::modules::ModuleSource;
use crate::sources::source::Source;
use crate::sys::paths;

#[derive(Default)]
pub(crate) struct DeviceCode {
    /// The relocatable sources, which still need a device link.
    pub units: Vec<Unit>,
    pub ordinary: Vec<(Source, OrdinaryForm)>,
    /// The ordinary sources once more, as relocatable units. Empty unless `emit` asks for a file
    /// that holds all of the library's device code.
    pub for_outputs: Vec<Unit>,
    pub modules: Vec<ModuleCode>,
}

/// The units of one module. A source may be for some targets only, and then has code only for
/// those.
pub(crate) struct ModuleCode {
    pub name: String,
    pub units: Vec<Unit>,
}

/// An ordinary source's device code.
pub(crate) enum OrdinaryForm {
    /// The compiler has linked the source itself, into one code object for each target.
    CodeObjects(Vec<CodeObject>),
    /// Code that still needs a device link of its own.
    Unlinked(Box<Unit>),
}

/// The record of the source at `position` in its library.
pub(crate) fn unit_of(
    source: &Source,
    position: usize,
    variants: Vec<Variant>,
    host: Option<Host>,
) -> Unit {
    let members = source.members().iter().map(|member| paths::text(&member.path)).collect();
    Unit { id: source.id.clone(), source: source.shown.clone(), members, position, host, variants }
}

impl ModuleCode {
    /// Groups `sources` by their modules. `variants[i]` is the compiled code of `sources[i]`.
    pub fn group(sources: &[ModuleSource], variants: Vec<Vec<Variant>>) -> Vec<Self> {
        let mut modules = Vec::<ModuleCode>::new();
        for (position, (it, variants)) in sources.iter().zip(variants).enumerate() {
            let unit = unit_of(&it.source, position, variants, None);
            match modules.last_mut().filter(|last| last.name == it.module) {
                Some(last) => last.units.push(unit),
                None => modules.push(ModuleCode { name: it.module.clone(), units: vec![unit] }),
            }
        }
        modules
    }
}
