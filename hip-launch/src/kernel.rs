//! The launch itself, and kernels by name.

use std::{fmt, ptr};

use crate::argument::{Argument, Arguments, Passing, Shape};
use crate::error::{Result, fail};
use crate::launch::Launch;
use crate::library::{KernelCode, Library, Place};
use crate::order;
use crate::pointer::Passed;
use crate::runtime::Raw;

/// A launch by name with no more arguments than this does not allocate.
const ARGUMENTS_ON_STACK: usize = 16;

/// A kernel that was looked up by a name known only at run time, with the bindings' `kernel`.
///
/// The name is the one in C++, such as `dsp::scale` or `sum<float, 4>`, or the one in Rust, such as
/// `sum_float_4`. Where several modules have it, put the module's name first: `tile8::fill`.
///
/// ```ignore
/// let add = gpu::kernel(&format!("badd_{dtype}"))?;
/// unsafe { add.launch(Launch::over(n), (&x, &y, &mut sum, n as u32))? };
/// ```
#[derive(Clone, Copy)]
pub struct Kernel {
    library: &'static Library,
    index: usize,
    code: &'static KernelCode,
}

impl Kernel {
    #[doc(hidden)]
    #[inline]
    pub fn numbered(library: &'static Library, index: usize) -> Result<Self> {
        Ok(Self { library, index, code: Library::entry(library.code.kernels, index)? })
    }

    /// Looks in one module, or else in the library's own code and then in all its modules.
    #[doc(hidden)]
    pub fn find(library: &'static Library, module: Option<&str>, name: &str) -> Result<Self> {
        let all = library.code.kernels.iter().enumerate();
        let all = all.map(|(index, code)| Self { library, index, code });
        let all = all.filter(|kernel| module.is_none() || kernel.module() == module);
        let mut found: Vec<_> = all.clone().filter(|kernel| kernel.is_called(name)).collect();
        if found.iter().any(|kernel| kernel.module().is_none()) {
            found.retain(|kernel| kernel.module().is_none());
        }
        let list = |kernels: &[Self]| {
            let names: Vec<_> = kernels.iter().map(|kernel| format!("`{kernel:?}`")).collect();
            names.join(", ")
        };
        match found[..] {
            [kernel] => Ok(kernel),
            [] => {
                const MOST_SHOWN: usize = 8;
                let shared = |kernel: &Self| {
                    let pairs = kernel.code.name.bytes().zip(name.bytes());
                    pairs.take_while(|(one, other)| one.eq_ignore_ascii_case(other)).count()
                };
                let mut nearest: Vec<_> = all.collect();
                nearest.sort_by_key(|kernel| std::cmp::Reverse(shared(kernel)));
                let (count, nearest) = (nearest.len(), &nearest[..nearest.len().min(MOST_SHOWN)]);
                let such_as = if count > 0 { ", such as " } else { "" };
                fail!(
                    UnknownKernel,
                    "no kernel is called `{name}`; there are {count}{such_as}{}",
                    list(nearest)
                )
            }
            _ => fail!(
                UnknownKernel,
                "several kernels are called `{name}`; name one of {}",
                list(&found)
            ),
        }
    }

    fn module(&self) -> Option<&'static str> {
        let Place::InModule(module, _) = self.code.place else { return None };
        Some(self.library.code.modules[module].name)
    }

    fn is_called(&self, name: &str) -> bool {
        fn letters(text: &str) -> impl Iterator<Item = char> {
            text.chars().filter(|letter| !letter.is_whitespace())
        }
        let within = self.module().and_then(|it| name.trim().strip_prefix(it)?.strip_prefix("::"));
        let is_own =
            |name| [self.code.name, self.code.rust_name].map(|own| letters(own).eq(letters(name)));
        [Some(name), within].into_iter().flatten().any(|name| is_own(name).contains(&true))
    }

    /// Its name in C++.
    pub fn name(&self) -> &'static str {
        self.code.name
    }

    /// Checks the number, kinds and sizes of the arguments, and launches it. A number must have the
    /// parameter's very type, so write `2.0f32` for a `float`.
    ///
    /// # Safety
    ///
    /// The caller makes the promises that [`Launch`] lists, and one more: a struct, by value or
    /// behind a pointer, has the fields of the kernel's. Only its size is checked.
    pub unsafe fn launch(&self, launch: Launch, arguments: impl Arguments) -> Result<()> {
        // SAFETY: the caller's promise.
        let result = arguments.with_list(|list| unsafe { self.check_and_start(&launch, list) });
        result.map_err(|error| error.about(self.name()))
    }

    unsafe fn check_and_start(&self, launch: &Launch, arguments: &[&dyn Argument]) -> Result<()> {
        let (parameters, count) = (self.code.parameters, arguments.len());
        if count != parameters.len() {
            fail!(WrongArgument, "it takes {} arguments, but got {count}", parameters.len());
        }
        let mut passed = ([Passed::copies(&()); ARGUMENTS_ON_STACK], Vec::new());
        let passed = room_for(count, &mut passed);
        for (at, (argument, &(name, wanted))) in arguments.iter().zip(parameters).enumerate() {
            let (argument, given) = argument.describe();
            if !wanted.accepts(given) {
                fail!(
                    WrongArgument,
                    "argument {} (`{name}`) must be {wanted}, but is {given}",
                    at + 1
                );
            }
            passed[at] = argument;
            passed[at].writes = matches!(wanted, Shape(Passing::Mut, ..));
        }
        let mut bytes = ([ptr::null_mut(); ARGUMENTS_ON_STACK], Vec::new());
        // SAFETY: the arguments match, and the rest is the caller's promise.
        unsafe { self.start(launch, passed, room_for(count, &mut bytes)) }
    }

    /// # Safety
    ///
    /// The arguments have the types of the kernel's parameters, and the caller makes the promises
    /// that [`Launch`] lists.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn launch_typed<const N: usize>(
        self,
        launch: Launch,
        arguments: [Passed; N],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let result = unsafe { self.start(&launch, &arguments, &mut [ptr::null_mut(); N]) };
        result.map_err(|error| error.about(self.name()))
    }

    /// `bytes` has room for a pointer to each argument.
    unsafe fn start(&self, launch: &Launch, arguments: &[Passed], bytes: &mut [Raw]) -> Result<()> {
        if launch.has_nothing_to_do() {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let queue = unsafe { launch.queue()? };
        let device = queue.device;
        for (at, argument) in arguments.iter().enumerate() {
            bytes[at] = argument.bytes();
            if let Some(home) =
                argument.region.map(|it| it.allocation.device).filter(|&it| it != device)
            {
                fail!(
                    WrongDevice,
                    "argument {} (`{}`) is on {home:?}, but the launch is on {device:?}; copy it, \
                     or launch on a stream of its device",
                    at + 1,
                    self.code.parameters[at].0
                );
            }
        }
        device.enter(|runtime| {
            let (function, max_threads) = self.library.function(self.index, device)?;
            let geometry = launch.check(max_threads, device.gpu())?;
            if geometry.shared_bytes > 0 {
                // SAFETY: the function is the current device's.
                unsafe { runtime.reserve_shared(function, device.gpu(), geometry.shared_bytes)? };
            }
            let accesses = arguments.iter().filter_map(|it| Some(it.region?.access(it.writes)));
            // SAFETY: the function and the stream are the current device's, and the rest is the
            // caller's promise.
            order::submit(queue, accesses, || unsafe {
                runtime.start_kernel(function, &geometry, queue.handle(), bytes.as_mut_ptr())
            })
        })
    }
}

/// So many elements of the array, or of the vector if the array is too short.
fn room_for<T: Copy>(
    count: usize,
    (array, vector): &mut ([T; ARGUMENTS_ON_STACK], Vec<T>),
) -> &mut [T] {
    if count <= array.len() {
        return &mut array[..count];
    }
    vector.resize(count, array[0]);
    vector
}

/// The name that finds it and no other.
impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(module) = self.module() {
            write!(f, "{module}::")?;
        }
        f.write_str(self.code.rust_name)
    }
}
