//! What the program has registered and loaded.

use std::collections::HashMap;

use crate::image::{Image, Symbol};
use crate::launch::{self, Arguments, Shape};
use crate::memory::Memory;
use crate::status::Status;
use crate::{Result, bundle};

/// Identifies a registered fat binary or a loaded module. Never zero, as it passes for a pointer.
pub type Handle = u64;

/// A kernel or variable, by its name in one module.
#[derive(Clone)]
pub struct Entity {
    pub module: Handle,
    pub name: String,
}

struct Module {
    /// The address of the fat binary, which is read on first use.
    binary: u64,
    image: Option<Image>,
    managed: HashMap<String, Symbol>,
}

#[derive(Default)]
pub struct Runtime {
    pub memory: Memory,
    modules: HashMap<Handle, Module>,
    last_handle: Handle,
    /// By host address, or by the handle that `function` gave out.
    kernels: HashMap<u64, Entity>,
    /// By host address.
    variables: HashMap<u64, Entity>,
    /// The storage of managed variables, by the address of the host's pointer to it.
    managed: HashMap<u64, Symbol>,
}

impl Runtime {
    fn new_handle(&mut self) -> Handle {
        self.last_handle += 1;
        self.last_handle
    }

    /// # Safety
    ///
    /// `binary` must suit [`bundle::code_object`] until the module is loaded or removed.
    pub unsafe fn add_module(&mut self, binary: u64) -> Handle {
        let handle = self.new_handle();
        self.modules.insert(handle, Module { binary, image: None, managed: HashMap::new() });
        handle
    }

    pub fn remove_module(&mut self, handle: Handle) -> Result {
        let module = self.modules.remove(&handle).ok_or(Status::InvalidHandle)?;
        self.kernels.retain(|_, kernel| kernel.module != handle);
        self.variables.retain(|_, variable| variable.module != handle);
        self.managed.retain(|_, it| module.managed.values().all(|own| own.address != it.address));
        module.image.map_or(Ok(()), |image| self.memory.free(image.base))
    }

    /// The first registration wins, as in the real runtime.
    pub fn add_kernel(&mut self, host: u64, kernel: Entity) {
        self.kernels.entry(host).or_insert(kernel);
    }

    /// The first registration wins, as in the real runtime.
    pub fn add_variable(&mut self, host: u64, variable: Entity) {
        self.variables.entry(host).or_insert(variable);
    }

    /// Returns the address of the variable's storage. The first registration wins.
    pub fn add_managed(&mut self, host: u64, variable: Entity, initial: &[u8]) -> Result<u64> {
        if let Some(storage) = self.managed.get(&host) {
            return Ok(storage.address);
        }
        let storage = Symbol { address: self.memory.allocate_copy(initial)?, size: initial.len() };
        let module = self.modules.get_mut(&variable.module).ok_or("unknown fat binary")?;
        module.managed.insert(variable.name.clone(), storage);
        self.managed.insert(host, storage);
        self.add_variable(storage.address, variable);
        Ok(storage.address)
    }

    /// Loads a module's image if that is still to do, and runs its constructors.
    fn load(&mut self, handle: Handle) -> Result<(&Image, &mut Memory)> {
        let module = self.modules.get_mut(&handle).ok_or(Status::InvalidHandle)?;
        let memory = &mut self.memory;
        let image = match module.image.take() {
            Some(image) => image,
            None => {
                let image = Image::load(unsafe { bundle::code_object(module.binary) }?, memory)?;
                for (name, storage) in &module.managed {
                    let pointer = image.symbols.get(name).ok_or_else(|| missing(name))?;
                    memory.write(pointer.address, &storage.address.to_le_bytes())?;
                }
                if let Some(constructors) = image.kernel("amdgcn.device.init") {
                    launch::run(&image, constructors, Shape::ONE_THREAD, &|_, _, _| &[], memory)?;
                }
                image
            }
        };
        Ok((module.image.insert(image), memory))
    }

    /// Loads a module that has no host code to register its managed variables. Each one lives
    /// where the image keeps its initial value.
    pub fn load_standalone(&mut self, handle: Handle) -> Result {
        let (image, memory) = self.load(handle)?;
        let mut managed = HashMap::new();
        for (name, pointer) in &image.symbols {
            if let Some(storage) = image.symbols.get(&format!("{name}.managed")) {
                memory.write(pointer.address, &storage.address.to_le_bytes())?;
                managed.insert(name.clone(), *storage);
            }
        }
        self.modules.entry(handle).and_modify(|module| module.managed = managed);
        Ok(())
    }

    /// Returns a handle that `launch` accepts.
    pub fn function(&mut self, kernel: Entity) -> Result<Handle> {
        self.load(kernel.module)?.0.kernel(&kernel.name).ok_or(Status::NotFound)?;
        let handle = self.new_handle();
        self.add_kernel(handle, kernel);
        Ok(handle)
    }

    pub fn global(&mut self, variable: &Entity) -> Result<Option<Symbol>> {
        let symbol = self.load(variable.module)?.0.symbols.get(&variable.name).copied();
        Ok(self.modules[&variable.module].managed.get(&variable.name).copied().or(symbol))
    }

    pub fn variable(&mut self, host: u64) -> Result<Symbol> {
        let variable = self.variables.get(&host).ok_or(Status::InvalidSymbol)?.clone();
        Ok(self.global(&variable)?.ok_or_else(|| missing(&variable.name))?)
    }

    pub fn launch(&mut self, kernel: u64, shape: Shape, arguments: Arguments) -> Result {
        let Entity { module, name } =
            self.kernels.get(&kernel).ok_or(Status::InvalidDeviceFunction)?.clone();
        let (image, memory) = self.load(module)?;
        let kernel = image.kernel(&name).ok_or_else(|| missing(&name))?;
        launch::run(image, kernel, shape, arguments, memory)
    }
}

fn missing(name: &str) -> String {
    format!("{name} is registered, but missing from its image")
}
