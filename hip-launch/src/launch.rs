//! How many threads a kernel gets, and where it runs.

use crate::device::Device;
use crate::error::{Result, fail};
use crate::queue::Queue;
use crate::runtime::{Geometry, Gpu, Handle, Vendor};
use crate::stream::Stream;

/// The block of [`Launch::over`], unless the kernel's `__launch_bounds__` allow less.
const DEFAULT_BLOCK: u32 = 256;

/// What C++ writes between `<<<` and `>>>`. Sizes are checked when a kernel is launched.
///
/// ```
/// use hip_launch::Launch;
///
/// Launch::over(1_000_000);
/// Launch::over((1920, 1080)).block((16, 16));
/// Launch::new((40, 30), (16, 16)).shared_bytes(1024);
/// ```
///
/// # Safety of a launch
///
/// A generated kernel function is `unsafe`, and returns before the kernel has finished. Its caller
/// promises that:
///
/// - the kernel stays within the memory that it is given, with this grid and these arguments, and
///   does not write through a `const` pointer;
/// - memory that it reaches through raw pointers stays valid until it has finished, and no other
///   stream or thread uses that memory in a way that conflicts;
/// - a stream from [`stream`](Self::stream) is one of the current device.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    size: Size,
    block: Option<[i128; 3]>,
    shared_bytes: usize,
    place: Place,
}

#[derive(Clone, Copy, Debug)]
enum Size {
    Blocks([i128; 3]),
    Threads([i128; 3]),
}

#[derive(Clone, Copy, Debug)]
enum Place {
    Own(Queue),
    /// A stream of the current device. 0 is its default stream.
    Raw(Handle),
}

impl Launch {
    /// A grid of so many blocks, each of so many threads.
    #[inline]
    pub fn new(grid: impl Extent, block: impl Extent) -> Self {
        Self::of(Size::Blocks(grid.sides())).block(block)
    }

    /// Enough blocks for `threads` threads. The last block may have more, so the kernel must check
    /// its index. A block is one row of 256 threads, or as many as `__launch_bounds__` allow. With
    /// no threads, a launch does nothing.
    #[inline]
    pub fn over(threads: impl Extent) -> Self {
        Self::of(Size::Threads(threads.sides()))
    }

    #[inline]
    fn of(size: Size) -> Self {
        Self { size, block: None, shared_bytes: 0, place: Place::Raw(0) }
    }

    /// The shape of each block.
    #[must_use]
    pub fn block(self, block: impl Extent) -> Self {
        Self { block: Some(block.sides()), ..self }
    }

    /// The size of the kernel's `extern __shared__` array.
    #[must_use]
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// Runs on `stream` and its device, in place of the current device's default stream.
    #[must_use]
    #[inline]
    pub fn on(self, stream: &Stream) -> Self {
        Self { place: Place::Own(stream.0), ..self }
    }

    /// The same with a `hipStream_t` or `CUstream` from any other crate.
    #[must_use]
    pub fn stream<T>(self, stream: *mut T) -> Self {
        Self { place: Place::Raw(stream as Handle), ..self }
    }

    pub(crate) fn has_nothing_to_do(&self) -> bool {
        matches!(self.size, Size::Threads(sides) if sides.into_iter().min() == Some(0))
    }

    /// # Safety
    ///
    /// A raw stream is one of the current device.
    pub(crate) unsafe fn queue(&self) -> Result<Queue> {
        match self.place {
            Place::Own(queue) => Ok(queue),
            // SAFETY: the caller's promise.
            Place::Raw(handle) => Ok(unsafe { Queue::foreign(Device::current()?, handle) }),
        }
    }

    /// `max_threads` is the largest block that the kernel can have.
    pub(crate) fn check(&self, max_threads: u32, gpu: &Gpu) -> Result<Geometry> {
        let shown = |[x, y, z]: [i128; 3]| format!("{x} x {y} x {z}");
        let block = self.block.unwrap_or([max_threads.clamp(1, DEFAULT_BLOCK).into(), 1, 1]);
        let (Size::Blocks(size) | Size::Threads(size)) = self.size;
        for (what, extent) in [("grid", size), ("block", block)] {
            if extent.iter().any(|&side| side < 1) {
                let extent = shown(extent);
                fail!(InvalidLaunch, "the {what} is empty: {extent}; each side must be 1 or more");
            }
        }
        let is_too_long = block.iter().any(|&side| side > max_threads.into());
        if is_too_long || block.iter().product::<i128>() > max_threads.into() {
            fail!(
                InvalidLaunch,
                "a block of {} threads is too large: the kernel was compiled for at most \
                 {max_threads}",
                shown(block)
            );
        }
        let grid = match self.size {
            Size::Blocks(grid) => grid,
            Size::Threads(_) => {
                [0, 1, 2].map(|at| (size[at] as u64).div_ceil(block[at] as u64).into())
            }
        };
        // AMD's GPUs count the threads of each side in 32 bits, and some runtimes let that wrap.
        let wraps = (0..3).any(|side| grid[side] * block[side] > u32::MAX.into());
        if wraps && gpu.arch.vendor == Vendor::Amd {
            fail!(
                InvalidLaunch,
                "the grid overflows: {} blocks of {} threads; no side may have more than {} threads",
                shown(grid),
                shown(block),
                u32::MAX
            );
        }
        for (what, extent, limit) in [("grid", grid, gpu.max_grid), ("block", block, gpu.max_block)]
        {
            if (0..3).any(|side| extent[side] > limit[side].into()) {
                let (extent, limit) = (shown(extent), shown(limit.map(Into::into)));
                fail!(
                    InvalidLaunch,
                    "a {what} of {extent} is too large: this GPU's limit is {limit}"
                );
            }
        }
        let [grid, block] = [grid, block].map(|extent| extent.map(|side| side as u32));
        Ok(Geometry { grid, block, shared_bytes: self.shared_bytes })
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
    use super::*;
    use crate::runtime::Arch;

    fn gpu(vendor: Vendor) -> Gpu {
        Gpu {
            name: String::new(),
            arch: Arch { vendor, id: String::new(), knows_generic: false },
            warp_size: 32,
            memory: 0,
            max_grid: [i32::MAX as u32, 65535, 65535],
            max_block: [1024, 1024, 64],
            max_shared_bytes: 0,
        }
    }

    #[test]
    fn over_covers_every_thread_within_the_kernels_bound() {
        let shape = |launch: Launch, bound| {
            let Geometry { grid, block, .. } = launch.check(bound, &gpu(Vendor::Nvidia)).unwrap();
            (grid, block[0])
        };
        assert_eq!(shape(Launch::over(256), 1024), ([1, 1, 1], 256));
        assert_eq!(shape(Launch::over(257), 1024), ([2, 1, 1], 256));
        assert_eq!(shape(Launch::over(257), 64), ([5, 1, 1], 64));
        assert_eq!(shape(Launch::over((33, 16, 3)).block((16, 8)), 1024), ([3, 2, 3], 16));
        assert_eq!(shape(Launch::over(1u64 << 33), 1024), ([1 << 25, 1, 1], 256));
    }

    #[test]
    fn a_launch_that_cannot_be_is_refused_with_its_cause() {
        for (launch, cause) in [
            (Launch::new(0, 1), "the grid is empty: 0 x 1 x 1"),
            (Launch::over((-5, 0)), "the grid is empty"),
            (Launch::new(1, (8, 0)), "the block is empty: 8 x 0 x 1"),
            (Launch::over(1).block((32, 33)), "at most 1024"),
            (Launch::new(1, (u64::MAX, u64::MAX, u64::MAX)), "at most 1024"),
            (Launch::new(1, (1, 1, 65)), "limit is 1024 x 1024 x 64"),
            (Launch::over((1, 65536)), "limit is 2147483647 x 65535 x 65535"),
            (Launch::new((1, 1 << 26), (1, 64)), "the grid overflows"),
            (Launch::over(usize::MAX), "the grid overflows"),
        ] {
            assert!(!launch.has_nothing_to_do());
            let message = launch.check(1024, &gpu(Vendor::Amd)).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
