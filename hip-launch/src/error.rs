//! What can go wrong.

use std::fmt;

/// The result of anything that needs the GPU.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The causes that a program may want to handle, for example by falling back on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Neither AMD's HIP runtime nor NVIDIA's driver, whichever the program needs, is installed.
    NoRuntime,
    /// The runtime or the driver is too old for the program's code.
    RuntimeTooOld,
    /// There is no GPU, or none of this number.
    NoDevice,
    /// The kernels were built for other GPUs.
    NoCodeForGpu,
    /// The grid, the block or the shared memory is empty or too large.
    InvalidLaunch,
    /// A length, a range or an alignment does not fit.
    WrongSize,
    /// Things of two devices were used together.
    WrongDevice,
    /// No kernel has this name, or several have.
    UnknownKernel,
    /// The arguments of a launch by name do not match the kernel's parameters.
    WrongArgument,
    /// Any other failure of either vendor's runtime. [`Error::code`] tells which.
    Hip,
}

/// A failure, with the kernel or variable that it concerns.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// What the runtime returned, and its name for that.
    status: Option<(i32, String)>,
    item: Option<&'static str>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), status: None, item: None }))
    }

    pub(crate) fn with_status(mut self, code: i32, name: String) -> Self {
        self.0.status = Some((code, name));
        self
    }

    pub(crate) fn about(mut self, item: &'static str) -> Self {
        self.0.item = Some(item);
        self
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The `hipError_t`, `CUresult` or `cudaError_t`, if the runtime returned one.
    pub fn code(&self) -> Option<i32> {
        self.0.status.as_ref().map(|(code, _)| *code)
    }

    /// The runtime's name for [`code`](Self::code), such as `hipErrorOutOfMemory`.
    pub fn name(&self) -> Option<&str> {
        self.0.status.as_ref().map(|(_, name)| name.as_str())
    }

    /// The C++ name of the kernel or variable that was being used.
    pub fn item(&self) -> Option<&'static str> {
        self.0.item
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(item) = self.0.item {
            write!(f, "`{item}`: ")?;
        }
        f.write_str(&self.0.message)
    }
}

/// The same as `Display`, because `unwrap` and a `main` that returns an error print this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Returns an error of this kind, with a formatted message.
macro_rules! fail {
    ($kind:ident, $($message:tt)*) => {
        return Err($crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)*)))
    };
}
pub(crate) use fail;
