//! What the compile stage hands on.

use std::path::PathBuf;

use super::machine_code::CodeObject;
use crate::cargo::manifest::{Unit, Variant};
use crate::sources::modules::ModuleSource;
use crate::sys::paths;

#[derive(Default)]
pub(crate) struct DeviceCode {
    /// The relocatable sources, which still need a device link.
    pub units: Vec<Unit>,
    pub ordinary: Vec<OrdinaryCode>,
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
pub(crate) struct OrdinaryCode {
    pub path: PathBuf,
    pub id: String,
    /// What the source's host object calls its image.
    pub symbol: String,
    pub form: OrdinaryForm,
}

pub(crate) enum OrdinaryForm {
    /// The compiler has linked the source itself, into one code object for each target.
    CodeObjects(Vec<CodeObject>),
    /// Code that still needs a device link of its own.
    Unlinked(Box<Unit>),
}

impl OrdinaryCode {
    pub fn unlinked(&self) -> Option<&Unit> {
        match &self.form {
            OrdinaryForm::Unlinked(unit) => Some(unit),
            OrdinaryForm::CodeObjects(_) => None,
        }
    }
}

impl DeviceCode {
    pub fn ordinary_paths(&self) -> Vec<String> {
        self.ordinary.iter().map(|code| paths::text(&code.path)).collect()
    }
}

impl ModuleCode {
    /// Groups `sources` by their modules. `variants[i]` is the compiled code of `sources[i]`.
    pub fn group(sources: &[ModuleSource], variants: Vec<Vec<Variant>>) -> Vec<Self> {
        let mut modules = Vec::<ModuleCode>::new();
        for (position, (ModuleSource { module, source, .. }, variants)) in
            sources.iter().zip(variants).enumerate()
        {
            let (id, source) = (source.id.clone(), source.shown.clone());
            let unit = Unit { id, source, position, variants, members: Vec::new(), host: None };
            match modules.last_mut().filter(|last| last.name == *module) {
                Some(last) => last.units.push(unit),
                None => modules.push(ModuleCode { name: module.clone(), units: vec![unit] }),
            }
        }
        modules
    }
}
