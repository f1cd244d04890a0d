//! Embedded code that is loaded on first use.

use std::ffi::c_int;
use std::sync::Mutex;
use std::{fmt, ptr};

use crate::error::Result;
use crate::runtime::{Raw, Runtime};
use crate::{gpu, lock};

/// A fat binary that is embedded in the program. Its kernels load it, once for each device.
pub struct Module {
    name: &'static str,
    bytes: &'static [u8],
    archs: &'static str,
    loaded: PerDevice,
}

impl Module {
    /// # Safety
    ///
    /// `bytes` is a fat binary with code for `archs`, and is aligned to 4096. It may be empty if
    /// `archs` is.
    #[doc(hidden)]
    pub const unsafe fn new(name: &'static str, bytes: &'static [u8], archs: &'static str) -> Self {
        Self { name, bytes, archs, loaded: PerDevice::new() }
    }

    /// The name that the build script gave it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The fat binary, aligned for `hipModuleLoadData`.
    pub fn bytes(&self) -> &'static [u8] {
        self.bytes
    }

    /// The `hipModule_t` for `device`, which is the current one. It is never unloaded.
    pub(crate) fn load(&self, runtime: &Runtime, device: c_int) -> Result<Raw> {
        self.loaded.get_or_make(device, |module| {
            // HIP 5 would abort the process.
            gpu::check(runtime, self.archs)?;
            // SAFETY: by the promise of `new`, this is a fat binary. It outlives the module.
            unsafe { runtime.hipModuleLoadData(module, self.bytes.as_ptr()) }
        })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Module").field("name", &self.name).field("archs", &self.archs).finish()
    }
}

/// One of the runtime's objects for each device that has needed it.
pub(crate) struct PerDevice(Mutex<Vec<(c_int, Raw)>>);

// SAFETY: the pointers are only handed back to the runtime, which any thread may call.
unsafe impl Send for PerDevice {}
// SAFETY: the same, and the list is behind a lock.
unsafe impl Sync for PerDevice {}

impl PerDevice {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Other threads wait while `make` runs, so it succeeds only once.
    pub fn get_or_make(
        &self,
        device: c_int,
        make: impl FnOnce(&mut Raw) -> Result<()>,
    ) -> Result<Raw> {
        let mut objects = lock(&self.0);
        if let Some(&(_, object)) = objects.iter().find(|(owner, _)| *owner == device) {
            return Ok(object);
        }
        let mut object = ptr::null_mut();
        make(&mut object)?;
        objects.push((device, object));
        Ok(object)
    }
}
