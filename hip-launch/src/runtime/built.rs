//! What the program's code was built for, which decides the vendor before any kernel is named.

use std::ffi::{c_int, c_void};
use std::sync::Mutex;

use super::status::Statuses;
use crate::sync::lock;

/// Who made a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vendor {
    /// Reached through the HIP runtime.
    Amd,
    /// Reached through the CUDA driver.
    Nvidia,
}

impl Vendor {
    fn of_target(target: &str) -> Self {
        let is_nvidia = target.starts_with("sm_") || target.starts_with("compute_");
        if is_nvidia { Self::Nvidia } else { Self::Amd }
    }
}

/// How one library's code was built.
#[derive(Clone, Copy)]
pub struct Built {
    /// Separated by commas.
    pub archs: &'static str,
    /// Whether any of it registers with a runtime as the program starts, as modules do not.
    pub is_linked: bool,
    /// The folder of the HIP runtime that it was built with, and that runtime's major version.
    pub hip: Option<(&'static str, u32)>,
    /// The major version of the CUDA toolkit that it was built with, or 0.
    pub cuda: u32,
    /// The runtime with which linked NVIDIA code has registered.
    pub cudart: Option<Cudart>,
}

/// CUDA's runtime is linked statically, so only the library that links it can name its functions.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "it is hidden")]
pub struct Cudart {
    pub function: unsafe extern "C" fn(*mut usize, usize) -> c_int,
    pub symbol_address: unsafe extern "C" fn(*mut *mut c_void, usize) -> c_int,
    pub symbol_size: unsafe extern "C" fn(*mut usize, usize) -> c_int,
    pub statuses: Statuses,
}

static LIBRARIES: Mutex<Vec<Built>> = Mutex::new(Vec::new());

impl Built {
    pub(crate) fn register(self) {
        lock(&LIBRARIES).push(self);
    }

    /// One for each file of bindings in the program.
    pub(crate) fn all() -> Vec<Self> {
        lock(&LIBRARIES).clone()
    }

    pub(crate) fn targets(&self, vendor: Vendor) -> impl Iterator<Item = &'static str> + use<> {
        let targets = self.archs.split(',').map(str::trim).filter(|target| !target.is_empty());
        targets.filter(move |target| Vendor::of_target(target) == vendor)
    }

    pub(crate) fn serves(&self, vendor: Vendor) -> bool {
        self.targets(vendor).next().is_some()
    }
}
