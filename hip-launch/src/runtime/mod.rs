//! Chooses the one vendor that the process uses, and hides how the two differ.

mod amd;
mod built;
mod code;
mod find_hip;
mod functions;
mod gpu;
mod hsa;
mod nvidia;
mod status;

use std::ffi::c_int;
use std::sync::OnceLock;

pub use built::{Built, Cudart, Vendor};
pub(crate) use code::{Function, Geometry};
use functions::{Common, Cuda, Hip};
pub(crate) use functions::{Handle, Raw};
#[cfg(test)]
pub(crate) use gpu::Arch;
pub(crate) use gpu::Gpu;
pub use status::Statuses;

use crate::error::{Error, ErrorKind, Result, fail};
use crate::sync::get_or_make;

/// A runtime that has started and found a GPU. It has the methods of [`Common`] too.
pub(crate) struct Runtime {
    common: Common,
    own: Own,
    pub gpus: Vec<Gpu>,
}

/// What only one vendor has.
enum Own {
    Amd(Hip),
    /// With each device's primary context, which CUDA's runtime and other crates use too.
    Nvidia(Cuda, Vec<OnceLock<Handle>>),
}

impl std::ops::Deref for Runtime {
    type Target = Common;

    fn deref(&self) -> &Common {
        &self.common
    }
}

impl Runtime {
    #[inline]
    pub fn get() -> Result<&'static Self> {
        static RUNTIME: OnceLock<Result<Runtime>> = OnceLock::new();
        RUNTIME.get_or_init(Self::choose).as_ref().map_err(Clone::clone)
    }

    /// The first vendor with a GPU that the program has code for, or else the first with any.
    fn choose() -> Result<Self> {
        let libraries = Built::all();
        let (mut unsuited, mut errors) = (None, Vec::new());
        for vendor in candidates(&libraries) {
            match Self::start(vendor, &libraries) {
                Ok(runtime) if runtime.can_run(&libraries) => return Ok(runtime),
                Ok(runtime) => unsuited = unsuited.or(Some(runtime)),
                Err(error) => errors.push(error),
            }
        }
        unsuited.ok_or_else(|| {
            // A runtime that is installed and fails says more than one that is missing.
            let installed = errors.iter().find(|error| error.kind() != ErrorKind::NoRuntime);
            let messages: Vec<_> = errors.iter().map(Error::to_string).collect();
            installed.cloned().unwrap_or(Error::new(ErrorKind::NoRuntime, messages.join("; and ")))
        })
    }

    fn start(vendor: Vendor, libraries: &[Built]) -> Result<Self> {
        let (common, own, gpus) = match vendor {
            Vendor::Amd => {
                amd::start(libraries).map(|(common, hip, gpus)| (common, Own::Amd(hip), gpus))?
            }
            Vendor::Nvidia => {
                let (common, cuda, gpus) = nvidia::start(libraries)?;
                (common, Own::Nvidia(cuda, vec![OnceLock::new(); gpus.len()]), gpus)
            }
        };
        if gpus.is_empty() {
            fail!(NoDevice, "the runtime finds no GPU");
        }
        Ok(Self { common, own, gpus })
    }

    fn can_run(&self, libraries: &[Built]) -> bool {
        let has_code = |gpu: &Gpu| libraries.iter().any(|built| gpu.arch.check(built).is_ok());
        libraries.is_empty() || self.gpus.iter().any(has_code)
    }

    /// What [`set_context`](Self::set_context) takes to make a device current.
    #[inline]
    pub fn context_of(&self, device: usize) -> Result<Handle> {
        let Own::Nvidia(cuda, contexts) = &self.own else { return Ok(device) };
        let retain = || {
            let mut context = 0;
            // SAFETY: it only writes the handle, which we never release.
            unsafe { cuda.primary_context(&mut context, device as c_int) }.map(|()| context)
        };
        get_or_make(&contexts[device], retain).copied()
    }

    #[inline]
    pub fn current_context(&self) -> Result<Handle> {
        let mut context = 0;
        match &self.own {
            Own::Amd(_) => self.current_device(),
            // SAFETY: it only writes the handle.
            Own::Nvidia(cuda, _) => unsafe { cuda.current_context(&mut context).map(|()| context) },
        }
    }

    /// # Safety
    ///
    /// `context` came from one of the two methods above.
    pub unsafe fn set_context(&self, context: Handle) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match &self.own {
                Own::Amd(hip) => hip.set_device(context as c_int),
                Own::Nvidia(cuda, _) => cuda.set_context(context),
            }
        }
    }

    /// The device that this thread's calls go to.
    #[inline]
    pub fn current_device(&self) -> Result<usize> {
        let mut device = 0;
        // SAFETY: each only writes the number, and the context is the first device's.
        unsafe {
            match &self.own {
                Own::Amd(hip) => hip.current_device(&mut device)?,
                Own::Nvidia(cuda, _) => match self.current_context()? {
                    0 => cuda.set_context(self.context_of(0)?)?,
                    _ => cuda.current_device(&mut device)?,
                },
            }
        }
        Ok(device as usize)
    }

    /// Starts a copy. The runtime tells host memory from device memory by the address.
    ///
    /// # Safety
    ///
    /// Both pointers are to so many bytes, which do not overlap and outlive the copy.
    pub unsafe fn copy(&self, from: Raw, to: Raw, bytes: usize, stream: Handle) -> Result<()> {
        const ANY_DIRECTION: c_int = 4;
        // SAFETY: the caller's promise.
        unsafe {
            match &self.own {
                _ if bytes == 0 => Ok(()),
                Own::Amd(hip) => hip.copy(to, from, bytes, ANY_DIRECTION, stream),
                Own::Nvidia(cuda, _) => cuda.copy(to, from, bytes, stream),
            }
        }
    }

    /// Explains a status that host code got from its own runtime.
    pub fn check_status(&self, code: c_int) -> Result<()> {
        let cudart = Built::all().into_iter().find_map(|built| built.cudart);
        cudart.map_or(self.statuses, |it| it.statuses).check("a host function", code)
    }
}

/// The vendors that the program can use, in the order in which to try them.
fn candidates(libraries: &[Built]) -> Vec<Vendor> {
    // Linked AMD code brings its runtime along. So this order also suits code without bindings.
    let mut vendors = match find_hip::already_loaded() {
        Some(_) => vec![Vendor::Amd, Vendor::Nvidia],
        None => vec![Vendor::Nvidia, Vendor::Amd],
    };
    let any_is_linked = libraries.iter().any(|built| built.is_linked);
    let deciding = libraries.iter().filter(|built| built.is_linked == any_is_linked);
    if vendors.iter().any(|&vendor| deciding.clone().any(|built| built.serves(vendor))) {
        vendors.retain(|&vendor| deciding.clone().any(|built| built.serves(vendor)));
    }
    vendors
}
