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
    /// The ordinary sources again, as units, if an emitted file has to hold them.
    pub for_outputs: Vec<Unit>,
    pub modules: Vec<ModuleCode>,
}

/// A module's units, each of which has variants only for the targets that use it.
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
    /// As the compiler linked them.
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
    /// Groups `sources` by their modules. Each has its entry in `variants`.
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
