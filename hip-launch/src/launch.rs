//! How many threads a kernel gets, and where it runs.

use std::ptr;

use crate::error::{Cause, Result};
use crate::runtime::Raw;

/// The block of [`Launch::over`], unless the kernel's `__launch_bounds__` allow less.
const DEFAULT_BLOCK: u32 = 256;

/// What C++ writes between `<<<` and `>>>`. Sizes are checked when a kernel is launched.
///
/// ```
/// use hip_launch::Launch;
///
/// Launch::over(1_000_000);
/// Launch::new((40, 30), (16, 16)).shared_bytes(1024);
/// ```
///
/// # Safety of a launch
///
/// A generated kernel function is `unsafe`, and returns before the kernel has finished. Its caller
/// promises that:
///
/// - the kernel stays within the memory that it is given, with this grid and these arguments;
/// - raw pointers and the stream are valid until the kernel has finished;
/// - on a non-blocking stream, the kernel has finished before its buffers are read or written.
///   With any other stream, [`Buffer`](crate::Buffer) waits by itself.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    shape: Shape,
    shared_bytes: usize,
    stream: Raw,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Blocks { grid: [i128; 3], block: [i128; 3] },
    Threads([i128; 3]),
}

/// A launch that the runtime can be given.
#[derive(Debug)]
pub(crate) struct Checked {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: Raw,
}

impl Launch {
    /// A grid of so many blocks, each of so many threads.
    pub fn new(grid: impl Extent, block: impl Extent) -> Self {
        Self::of(Shape::Blocks { grid: grid.sides(), block: block.sides() })
    }

    /// Enough blocks for `threads` threads. The last block may have more, so the kernel must check
    /// its index. A block is one row of 256 threads, or as many as `__launch_bounds__` allow.
    pub fn over(threads: impl Extent) -> Self {
        Self::of(Shape::Threads(threads.sides()))
    }

    fn of(shape: Shape) -> Self {
        Self { shape, shared_bytes: 0, stream: ptr::null_mut() }
    }

    /// The size of the kernel's `extern __shared__` array.
    #[must_use]
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// A `hipStream_t` from any other crate, in place of the default stream.
    #[must_use]
    pub fn stream<T>(self, stream: *mut T) -> Self {
        Self { stream: stream.cast(), ..self }
    }

    /// `max_threads` is the largest block that the kernel was compiled for.
    pub(crate) fn check(self, max_threads: u32) -> Result<Checked> {
        let (grid, block) = match self.shape {
            Shape::Blocks { grid, block } => (grid, block),
            Shape::Threads([x, y, z]) => {
                let row = i128::from(max_threads.clamp(1, DEFAULT_BLOCK));
                ([(x + row - 1) / row, y, z], [row, 1, 1])
            }
        };
        for (what, extent) in [("grid", grid), ("block", block)] {
            if extent.iter().any(|&side| side < 1) {
                return Err(Cause::Empty { what, extent }.into());
            }
        }
        if block.into_iter().fold(1, i128::saturating_mul) > max_threads.into() {
            return Err(Cause::BlockTooLarge { block, limit: max_threads }.into());
        }
        // The GPU counts the threads of each side in 32 bits, and some runtimes let that wrap.
        if (0..3).any(|side| grid[side] * block[side] > u32::MAX.into()) {
            return Err(Cause::GridOverflows { grid, block }.into());
        }
        let bytes = self.shared_bytes;
        let shared_bytes = bytes.try_into().map_err(|_| Cause::TooMuchSharedMemory { bytes })?;
        let [grid, block] = [grid, block].map(|extent| extent.map(|side| side as u32));
        Ok(Checked { grid, block, shared_bytes, stream: self.stream })
    }
}

/// A size in one to three dimensions: an integer, or a tuple of two or three.
pub trait Extent: sealed::Sides {}

impl<T: sealed::Sides> Extent for T {}

mod sealed {
    pub trait Sides {
        fn sides(self) -> [i128; 3];
    }

    pub trait Side {
        fn widen(self) -> i128;
    }

    macro_rules! sides {
        ($($integer:ty),*) => {$(
            impl Side for $integer {
                fn widen(self) -> i128 {
                    self as i128
                }
            }
        )*};
    }
    sides!(u8, u16, u32, u64, usize, i32, i64);

    impl<X: Side> Sides for X {
        fn sides(self) -> [i128; 3] {
            [self.widen(), 1, 1]
        }
    }

    impl<X: Side, Y: Side> Sides for (X, Y) {
        fn sides(self) -> [i128; 3] {
            [self.0.widen(), self.1.widen(), 1]
        }
    }

    impl<X: Side, Y: Side, Z: Side> Sides for (X, Y, Z) {
        fn sides(self) -> [i128; 3] {
            [self.0.widen(), self.1.widen(), self.2.widen()]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Launch;

    #[test]
    fn over_covers_every_thread_within_the_kernels_bound() {
        let shape = |threads: usize, bound| {
            let checked = Launch::over(threads).check(bound).unwrap();
            (checked.grid[0], checked.block[0])
        };
        assert_eq!(
            [shape(1, 1024), shape(256, 1024), shape(257, 1024)],
            [(1, 256), (1, 256), (2, 256)]
        );
        assert_eq!(shape(257, 64), (5, 64));
    }

    #[test]
    fn a_launch_that_cannot_be_is_refused_with_its_cause() {
        for (launch, cause) in [
            (Launch::over(0), "the grid is empty: 0 x 1 x 1"),
            (Launch::over(-5), "the grid is empty"),
            (Launch::new(1, (8, 0)), "the block is empty: 8 x 0 x 1"),
            (Launch::new(1, (32, 33)), "at most 1024"),
            (Launch::new(1, (u64::MAX, u64::MAX, u64::MAX)), "at most 1024"),
            (Launch::new((1, 1 << 26), (1, 64)), "the grid overflows"),
            (Launch::over(usize::MAX), "the grid overflows"),
            (Launch::over(1).shared_bytes(1 << 32), "4294967296 bytes of shared memory"),
        ] {
            let message = launch.check(1024).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
        assert!(Launch::new(u32::MAX, 1).check(1024).is_ok());
    }
}
