//! Embedded code that is loaded on first use.

use std::fmt;

use crate::error::Result;
use crate::kernel::Kernel;
use crate::library::Library;
use crate::runtime::Vendor;

/// A fat binary that is embedded in the program. Its kernels load it, once for each device.
pub struct Module {
    library: &'static Library,
    name: &'static str,
}

impl Module {
    #[doc(hidden)]
    pub const fn new(library: &'static Library, name: &'static str) -> Self {
        Self { library, name }
    }

    /// The name that the build script gave it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The fat binary, aligned for `hipModuleLoadData` or `cuModuleLoadData`. If it was built for
    /// both vendors, this is AMD's.
    pub fn bytes(&self) -> &'static [u8] {
        self.bytes_for(Vendor::Amd).or(self.bytes_for(Vendor::Nvidia)).unwrap_or_default()
    }

    /// The fat binary for one vendor, if it was built for any GPU of theirs.
    pub fn bytes_for(&self, vendor: Vendor) -> Option<&'static [u8]> {
        let code = self.library.code.modules.iter().find(|code| code.name == self.name)?;
        Some(code.bytes(vendor)).filter(|bytes| !bytes.is_empty())
    }

    /// One of its kernels, by name. See [`Kernel`].
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        Kernel::find(self.library, Some(self.name), name)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let archs = self.library.code.built.archs;
        f.debug_struct("Module").field("name", &self.name).field("archs", &archs).finish()
    }
}
