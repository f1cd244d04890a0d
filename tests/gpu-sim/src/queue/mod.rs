//! The GPU's command processor: a thread that takes packets from the runtime's queues.
//!
//! The runtime announces a packet with a plain store to a doorbell in memory, which nothing here can
//! catch. So the thread looks at the queues again and again, and less often while they stay empty.

mod packet;
mod signal;

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use crate::driver::clock;
use crate::launch::Launch;
use crate::{Result, lock, or_abort};
pub use packet::Dispatch;
use packet::{Packet, Work};

const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);
/// Where `amd_queue_t` has its `write_dispatch_id`.
const WRITE_INDEX_OFFSET: u64 = 56;

static QUEUES: Mutex<BTreeMap<u32, Queue>> = Mutex::new(BTreeMap::new());
static PROCESSOR: OnceLock<Thread> = OnceLock::new();

/// A ring of packets, and the addresses of the counts of packets read and written.
pub struct Queue {
    pub ring: u64,
    pub ring_size: u64,
    pub read_index: u64,
    pub write_index: u64,
}

/// Starts to serve a queue, and returns the lowest number that no other has.
///
/// # Safety
///
/// The queue's addresses must stay valid until it is removed.
pub unsafe fn add(queue: Queue) -> u32 {
    let mut queues = lock(&QUEUES);
    let id = (0..u32::MAX).find(|id| !queues.contains_key(id)).expect("a number is free");
    queues.insert(id, queue);
    PROCESSOR.get_or_init(|| thread::spawn(serve).thread().clone());
    id
}

pub fn remove(id: u32) -> Option<Queue> {
    lock(&QUEUES).remove(&id)
}

/// Ends the thread's pause, because the program is about to wait for it.
pub fn wake() {
    if let Some(processor) = PROCESSOR.get() {
        processor.unpark();
    }
}

fn serve() {
    let mut pause = SHORTEST_PAUSE;
    loop {
        if advance_all() {
            pause = SHORTEST_PAUSE;
        } else {
            thread::park_timeout(pause);
            pause = LONGEST_PAUSE.min(pause + pause / 4);
        }
    }
}

/// Gives each queue one turn, and says whether any completed a packet.
fn advance_all() -> bool {
    lock(&QUEUES).values().filter(|queue| or_abort(queue.advance())).count() > 0
}

impl Queue {
    /// Completes the next packet, if there is one and it is ready.
    fn advance(&self) -> Result<bool> {
        // SAFETY: `add` demands valid addresses, and the runtime uses these counts atomically.
        let [read, written] =
            [self.read_index, self.write_index].map(|at| unsafe { AtomicU64::from_ptr(at as _) });
        let index = read.load(SeqCst);
        let address = self.ring + index * packet::SIZE % self.ring_size;
        // SAFETY: the address is in the ring, and the runtime stores a header atomically.
        let kind = unsafe { AtomicU8::from_ptr(address as _) };
        if index >= written.load(SeqCst) || kind.load(SeqCst) == packet::INVALID {
            return Ok(false);
        }
        // SAFETY: the runtime writes the header last, and leaves the packet alone from then on.
        let packet = unsafe { (address as *const Packet).read() };
        let started = clock::now();
        match packet.work()? {
            Work::Wait => return Ok(false),
            Work::Nothing => {}
            Work::Kernel(packet) => {
                let queue_address = self.write_index - WRITE_INDEX_OFFSET;
                Launch { packet, packet_address: address, queue_address, index }.run()?;
            }
        }
        kind.store(packet::INVALID, SeqCst);
        read.store(index + 1, SeqCst);
        if let Some(signal) = packet.completion {
            signal.complete(started);
        }
        Ok(true)
    }
}
