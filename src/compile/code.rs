//! What the compile stage hands on.

use std::path::PathBuf;

use crate::cargo::manifest::Unit;
use crate::formats::digest::Digest;
use crate::sys::paths;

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
    /// One for each target, as clang linked them.
    CodeObjects(Vec<Digest>),
    /// IR that is still to be cut into slices and compiled.
    Unoptimised(Unit),
}

#[derive(Default)]
pub(crate) struct HostCode {
    pub objects: Vec<HostObject>,
}

pub(crate) struct HostObject {
    /// The id of its source.
    pub id: String,
    /// What messages call its source.
    pub shown: String,
    pub relocatable: bool,
    pub blob: Digest,
    /// A blob that lists the kernels and variables that it registers, if it registers an image.
    pub registrations: Option<Digest>,
}

impl DeviceCode {
    pub fn ordinary_paths(&self) -> Vec<String> {
        self.ordinary.iter().map(|code| paths::text(&code.path)).collect()
    }
}

impl HostCode {
    /// Completes the records of `units`, which were made before their host passes had ended.
    pub fn add_registrations(&self, mut units: Vec<Unit>) -> Vec<Unit> {
        for unit in &mut units {
            if let Some(host) = &mut unit.host {
                host.registrations = self.objects[unit.position].registrations;
            }
        }
        units
    }
}
