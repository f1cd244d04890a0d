//! The GPUs of this machine.

use std::fmt;

use crate::error::{Result, fail};
use crate::runtime::{Gpu, Runtime, Vendor};

/// One GPU. All that a process uses are of one vendor.
///
/// Each thread has a current device, at first number 0, which it shares with C++ code and with
/// other crates. New buffers and streams belong to it, and a launch without a stream runs on it.
///
/// ```no_run
/// use hip_launch::Device;
///
/// for index in 0..Device::count()? {
///     let device = Device::get(index)?;
///     println!("{} ({}) has {} bytes", device.name(), device.arch(), device.memory());
/// }
/// # Ok::<(), hip_launch::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Device {
    pub(crate) runtime: &'static Runtime,
    index: usize,
}

impl Device {
    /// How many there are. With none, it is an `Err` that says why.
    pub fn count() -> Result<usize> {
        Ok(Runtime::get()?.gpus.len())
    }

    /// The one with this number, counted from 0.
    #[inline]
    pub fn get(index: usize) -> Result<Self> {
        let runtime = Runtime::get()?;
        if index >= runtime.gpus.len() {
            fail!(NoDevice, "there is no device {index}: the runtime finds {}", runtime.gpus.len());
        }
        Ok(Self { runtime, index })
    }

    /// This thread's current device.
    #[inline]
    pub fn current() -> Result<Self> {
        Self::get(Runtime::get()?.current_device()?)
    }

    /// Makes it this thread's current device.
    pub fn make_current(self) -> Result<()> {
        // SAFETY: the context is the runtime's own.
        unsafe { self.runtime.set_context(self.runtime.context_of(self.index)?) }
    }

    /// Waits until it has finished all its work, and reports a kernel that failed.
    pub fn synchronize(self) -> Result<()> {
        // SAFETY: it has no requirements.
        self.enter(|runtime| unsafe { runtime.synchronize_device() })
    }

    /// Its number.
    pub fn index(self) -> usize {
        self.index
    }

    /// Who made it.
    pub fn vendor(self) -> Vendor {
        self.gpu().arch.vendor
    }

    /// The product's name.
    pub fn name(self) -> &'static str {
        &self.gpu().name
    }

    /// Its architecture, such as `gfx90a:sramecc+:xnack-` or `sm_90`.
    pub fn arch(self) -> &'static str {
        &self.gpu().arch.id
    }

    /// How many threads the hardware runs in step.
    pub fn warp_size(self) -> u32 {
        self.gpu().warp_size
    }

    /// The size of its memory, in bytes.
    pub fn memory(self) -> usize {
        self.gpu().memory
    }

    pub(crate) fn gpu(self) -> &'static Gpu {
        &self.runtime.gpus[self.index]
    }

    /// Makes it current for as long as `work` takes.
    #[inline]
    pub(crate) fn enter<R>(self, work: impl FnOnce(&'static Runtime) -> Result<R>) -> Result<R> {
        let runtime = self.runtime;
        let (wanted, before) = (runtime.context_of(self.index)?, runtime.current_context()?);
        if wanted != before {
            // SAFETY: the context is the runtime's own.
            unsafe { runtime.set_context(wanted)? };
        }
        let result = work(runtime);
        if wanted != before {
            // SAFETY: it was current a moment ago.
            unsafe { runtime.set_context(before)? };
        }
        result
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "device {}", self.index)
    }
}
