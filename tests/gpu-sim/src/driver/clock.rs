//! The one clock that serves as the GPU's and the system's.

use std::sync::LazyLock;
use std::time::Instant;

pub const TICKS_PER_SECOND: u64 = 1_000_000_000;

pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    // The runtime takes zero for a time that was never written.
    TICKS_PER_SECOND + START.elapsed().as_nanos() as u64
}
