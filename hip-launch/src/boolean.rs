//! `bool` as the device stores it.

use std::fmt;

use bytemuck::{Pod, Zeroable};

/// A C++ `bool` in device memory, where a kernel may leave any byte and Rust's `bool` allows two.
///
/// ```
/// let flag = hip_launch::Bool::from(true);
/// assert!(flag.get());
/// ```
#[derive(Clone, Copy, Default, Eq)]
#[repr(transparent)]
pub struct Bool(u8);

// SAFETY: it is one `u8`, with no invariant.
unsafe impl Zeroable for Bool {}
// SAFETY: the same.
unsafe impl Pod for Bool {}

impl Bool {
    /// Whether it is true.
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.get()
    }
}

impl<T: Copy + Into<bool>> PartialEq<T> for Bool {
    fn eq(&self, other: &T) -> bool {
        self.get() == (*other).into()
    }
}

impl fmt::Debug for Bool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(f)
    }
}
