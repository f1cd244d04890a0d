//! What can go wrong, and its wording.

use std::fmt;
use std::ops::Range;

/// The result of anything that needs the GPU.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The causes that a program may want to handle, for example by falling back on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The HIP runtime is not installed.
    NoRuntime,
    /// The runtime finds no GPU.
    NoDevice,
    /// The kernels were built for other GPUs.
    NoCodeForGpu,
    /// The grid or the block is empty or too large.
    InvalidLaunch,
    /// A length or a range does not fit.
    WrongSize,
    /// Any other failure of the runtime. [`Error::code`] tells which.
    Hip,
}

/// A failure, with the kernel or variable that it concerns.
#[derive(Clone)]
pub struct Error {
    cause: Box<Cause>,
    item: Option<&'static str>,
}

#[derive(Clone)]
pub(crate) enum Cause {
    NoRuntime { reason: String },
    NoCodeForGpu { gpu: String, built: &'static str },
    Hip { call: &'static str, code: i32, name: String, text: String },
    Empty { what: &'static str, extent: [i128; 3] },
    GridOverflows { grid: [i128; 3], block: [i128; 3] },
    BlockTooLarge { block: [i128; 3], limit: u32 },
    TooMuchSharedMemory { bytes: usize },
    BufferTooLarge { len: usize, element: usize },
    LengthsDiffer { buffer: usize, slice: usize },
    OutOfRange { range: Range<usize>, len: usize },
    VariableSize { device: usize, rust: usize },
}

const HIP_ERROR_NO_DEVICE: i32 = 100;

impl Error {
    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        match *self.cause {
            Cause::NoRuntime { .. } => ErrorKind::NoRuntime,
            Cause::NoCodeForGpu { .. } => ErrorKind::NoCodeForGpu,
            Cause::Hip { code: HIP_ERROR_NO_DEVICE, .. } => ErrorKind::NoDevice,
            Cause::Hip { .. } => ErrorKind::Hip,
            Cause::Empty { .. }
            | Cause::GridOverflows { .. }
            | Cause::BlockTooLarge { .. }
            | Cause::TooMuchSharedMemory { .. } => ErrorKind::InvalidLaunch,
            Cause::BufferTooLarge { .. }
            | Cause::LengthsDiffer { .. }
            | Cause::OutOfRange { .. }
            | Cause::VariableSize { .. } => ErrorKind::WrongSize,
        }
    }

    /// The `hipError_t`, if the runtime returned one.
    pub fn code(&self) -> Option<i32> {
        if let Cause::Hip { code, .. } = *self.cause { Some(code) } else { None }
    }

    /// The runtime's name for [`code`](Self::code), such as `hipErrorOutOfMemory`.
    pub fn name(&self) -> Option<&str> {
        if let Cause::Hip { name, .. } = &*self.cause { Some(name) } else { None }
    }

    /// The C++ name of the kernel or variable that was being used.
    pub fn item(&self) -> Option<&'static str> {
        self.item
    }

    pub(crate) fn about(self, item: &'static str) -> Self {
        Self { item: Some(item), ..self }
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { cause: Box::new(cause), item: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(item) = self.item {
            write!(f, "`{item}`: ")?;
        }
        let size = |[x, y, z]: &[i128; 3]| format!("{x} x {y} x {z}");
        match &*self.cause {
            Cause::NoRuntime { reason } => write!(
                f,
                "cannot load the HIP runtime ({reason}); install ROCm, or set ROCM_PATH to its folder"
            ),
            Cause::NoCodeForGpu { gpu, built } => write!(
                f,
                "no code for this GPU, which is {gpu}: the program was built for {built}; \
                 build it with HIP_BUILD_ARCH={}",
                gpu.split(':').next().unwrap_or(gpu)
            ),
            Cause::Hip { call, code, name, text } if text == name => {
                write!(f, "{call} failed with {name} ({code})")
            }
            Cause::Hip { call, code, name, text } => {
                write!(f, "{call} failed with {name} ({code}): {text}")
            }
            Cause::Empty { what, extent } => {
                write!(f, "the {what} is empty: {}; each side must be 1 or more", size(extent))
            }
            Cause::GridOverflows { grid, block } => write!(
                f,
                "the grid overflows: {} blocks of {} threads; no side may have more than {} threads",
                size(grid),
                size(block),
                u32::MAX
            ),
            Cause::BlockTooLarge { block, limit } => write!(
                f,
                "a block of {} threads is too large: the kernel was compiled for at most {limit}",
                size(block)
            ),
            Cause::TooMuchSharedMemory { bytes } => {
                write!(f, "{bytes} bytes of shared memory are more than any GPU has")
            }
            Cause::BufferTooLarge { len, element } => {
                write!(f, "{len} elements of {element} bytes are too many for one buffer")
            }
            Cause::LengthsDiffer { buffer, slice } => {
                write!(f, "the buffer has {buffer} elements, but the slice has {slice}")
            }
            Cause::OutOfRange { range, len } => {
                write!(f, "{range:?} is not a part of a buffer of {len} elements")
            }
            Cause::VariableSize { device, rust } => write!(
                f,
                "the variable has {device} bytes on the device, but its Rust type has {rust}; \
                 give all its definitions the same type"
            ),
        }
    }
}

/// The same as `Display`, because `unwrap` and a `main` that returns an error print this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
