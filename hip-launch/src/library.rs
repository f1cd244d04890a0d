//! All the code behind one file of bindings. The bindings name its kernels and variables by number.

use std::ffi::CStr;
use std::sync::{Mutex, OnceLock};

use crate::argument::Shape;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result, fail};
use crate::runtime::{Built, Function, Handle, Raw, Vendor};
use crate::sync::{get_or_make, lock};

/// What hip-build wrote beside the bindings.
pub struct Code {
    pub built: Built,
    pub modules: &'static [ModuleCode],
    pub kernels: &'static [KernelCode],
    pub variables: &'static [VariableCode],
}

pub struct ModuleCode {
    pub name: &'static str,
    /// A fat binary for each vendor, aligned as [`Aligned`] is, or no bytes.
    pub amd: &'static [u8],
    pub nvidia: &'static [u8],
}

/// Gives embedded code the alignment that the runtime expects.
#[repr(C, align(4096))]
pub struct Aligned<T: ?Sized>(pub T);

pub struct KernelCode {
    pub name: &'static str,
    /// With its namespaces, but without its module.
    pub rust_name: &'static str,
    pub place: Place,
    pub max_threads: u32,
    pub parameters: &'static [(&'static str, Shape)],
}

pub struct VariableCode {
    pub name: &'static str,
    pub place: Place,
}

/// Where the runtime finds a kernel or a variable.
#[derive(Clone, Copy)]
pub enum Place {
    /// The host symbol under which the program registered it.
    Linked(*const u8),
    /// The host symbol in which the runtime stores a `__managed__` variable's address.
    Managed(*const u8),
    /// The module's number, and the symbols that its vendors' compilers gave the item.
    InModule(usize, &'static [&'static CStr]),
}

// SAFETY: the symbols are statics. We read only a managed one, after the runtime has set it.
unsafe impl Sync for Place {}

pub struct Library {
    pub(crate) code: Code,
    /// Each kernel on each device, with its largest block there.
    functions: OnceLock<Vec<OnceLock<(Function, u32)>>>,
    /// Each module that a device has loaded. None is ever unloaded.
    loaded: Mutex<Vec<(usize, Device, Handle)>>,
}

impl Library {
    /// # Safety
    ///
    /// `code` tells the truth about the program's kernels, variables, modules and runtime.
    pub const unsafe fn new(code: Code) -> Self {
        Self { code, functions: OnceLock::new(), loaded: Mutex::new(Vec::new()) }
    }

    /// The library of a build that had no compiler.
    pub const fn without_code() -> Self {
        let built = Built { archs: "", is_linked: false, hip: None, cuda: 0, cudart: None };
        // SAFETY: it states nothing.
        unsafe { Self::new(Code { built, modules: &[], kernels: &[], variables: &[] }) }
    }

    /// Runs as the program starts, since a buffer may need the vendor before any kernel is named.
    pub fn register(&self) {
        self.code.built.register();
    }

    /// An entry of one of the tables, which are empty if the build was skipped.
    #[inline]
    pub(crate) fn entry<T>(table: &'static [T], index: usize) -> Result<&'static T> {
        let Some(entry) = table.get(index) else {
            fail!(NoCodeForGpu, "the program has no GPU code: build it without HIP_BUILD_SKIP")
        };
        Ok(entry)
    }

    /// A kernel on `device`, which is current, and its largest block there.
    #[inline]
    pub(crate) fn function(&self, index: usize, device: Device) -> Result<(Function, u32)> {
        let (runtime, kernels) = (device.runtime, self.code.kernels);
        let cells = || vec![OnceLock::new(); kernels.len() * runtime.gpus.len()];
        let cell = &self.functions.get_or_init(cells)[device.index() * kernels.len() + index];
        // SAFETY: by the promise of `new`, the place is a kernel's.
        let find = || unsafe {
            let function = match kernels[index].place {
                Place::Linked(symbol) | Place::Managed(symbol) => {
                    runtime.linked_function(&self.code.built, symbol as Handle)?
                }
                Place::InModule(module, symbols) => {
                    let module = self.load(module, device)?;
                    first_found(symbols, |symbol| runtime.function_in(module, symbol))?
                }
            };
            Ok((function, runtime.max_threads(function, kernels[index].max_threads)?))
        };
        get_or_make(cell, || self.if_suited(device, find)).copied()
    }

    /// The address and size of a variable on `device`, which is current.
    pub(crate) fn variable(&self, place: Place, device: Device) -> Result<(Raw, usize)> {
        let (runtime, built) = (device.runtime, &self.code.built);
        // SAFETY: the place is from our table, so by the promise of `new` it is a variable's.
        self.if_suited(device, || unsafe {
            match place {
                Place::Linked(symbol) => runtime.linked_variable(built, symbol as Handle),
                Place::Managed(symbol) => runtime.managed_variable(built, symbol.cast()),
                Place::InModule(module, symbols) => {
                    let module = self.load(module, device)?;
                    first_found(symbols, |symbol| runtime.variable_in(module, symbol))
                }
            }
        })
    }

    /// Some HIP runtimes crash when they are asked for code that is not there, so we look first.
    fn if_suited<R>(&self, device: Device, find: impl FnOnce() -> Result<R>) -> Result<R> {
        let (arch, built) = (&device.gpu().arch, &self.code.built);
        arch.check(built)?;
        find().map_err(
            |it| if it.kind() == ErrorKind::NoCodeForGpu { arch.no_code(built) } else { it },
        )
    }

    fn load(&self, module: usize, device: Device) -> Result<Handle> {
        // Other threads wait meanwhile, so each device has one copy of the module's variables.
        let (mut loaded, mut handle) = (lock(&self.loaded), 0);
        if let Some(&(.., handle)) = loaded.iter().find(|it| (it.0, it.1) == (module, device)) {
            return Ok(handle);
        }
        let bytes = self.code.modules[module].bytes(device.vendor());
        // SAFETY: the library has code for this vendor, so this is a fat binary. It is static.
        unsafe { device.runtime.load_module(&mut handle, bytes.as_ptr())? };
        loaded.push((module, device, handle));
        Ok(handle)
    }
}

impl ModuleCode {
    pub(crate) fn bytes(&self, vendor: Vendor) -> &'static [u8] {
        match vendor {
            Vendor::Amd => self.amd,
            Vendor::Nvidia => self.nvidia,
        }
    }
}

fn first_found<R>(symbols: &[&CStr], find: impl Fn(&CStr) -> Result<R>) -> Result<R> {
    let none = Err(Error::new(ErrorKind::NoCodeForGpu, "it has no symbol"));
    symbols.iter().fold(none, |found, symbol| found.or_else(|_| find(symbol)))
}
