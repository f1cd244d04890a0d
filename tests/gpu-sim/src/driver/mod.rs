//! Answers the requests that the runtime makes of the kernel driver, `/dev/kfd`.

mod abi;
mod allocations;
pub mod clock;
pub mod events;
pub mod topology;

use std::ffi::{c_int, c_void};
use std::time::Duration;

use crate::isa::{PRIVATE_BASE, SHARED_BASE};
use crate::or_abort;
use crate::queue::{self, Queue};
use crate::target::TARGET;

/// The first version with which HIP 7.2 can reserve addresses, as `hipMallocManaged` does.
const VERSION: abi::Version = abi::Version { major: 1, minor: 15 };
const DOORBELL_SIZE: u64 = 8;

pub struct Errno(pub c_int);
pub type Answer = Result<(), Errno>;

/// # Safety
///
/// `argument` must be what kfd_ioctl.h prescribes for the request.
pub unsafe fn answer(request: u8, argument: *mut c_void) -> Answer {
    // SAFETY: each arm reads the argument as the start of its request's structure.
    unsafe {
        match request {
            abi::GET_VERSION => *argument.cast() = VERSION,
            abi::GET_CLOCK_COUNTERS => *argument.cast() = clock_counters(),
            abi::GET_PROCESS_APERTURES_NEW => list_apertures(&mut *argument.cast()),
            abi::SET_XNACK_MODE => xnack_mode(&mut *argument.cast())?,

            abi::AVAILABLE_MEMORY => *argument.cast() = allocations::available(),
            abi::ALLOC_MEMORY_OF_GPU => allocations::allocate(&mut *argument.cast())?,
            abi::FREE_MEMORY_OF_GPU => allocations::free(*argument.cast())?,
            abi::MAP_MEMORY_TO_GPU => allocations::map(&mut *argument.cast())?,
            abi::UNMAP_MEMORY_FROM_GPU => allocations::unmap(&mut *argument.cast())?,
            abi::SVM => allocations::share(&*argument.cast())?,

            abi::CREATE_EVENT => create_event(&mut *argument.cast()),
            abi::DESTROY_EVENT => events::destroy(*argument.cast()),
            abi::SET_EVENT => events::set(*argument.cast()),
            abi::RESET_EVENT => events::reset(*argument.cast()),
            abi::WAIT_EVENTS => wait_for_events(&mut *argument.cast()),

            abi::CREATE_QUEUE => create_queue(&mut *argument.cast()),
            abi::DESTROY_QUEUE => _ = queue::remove(*argument.cast()).ok_or(Errno(libc::EINVAL))?,

            // These set up page tables, caches, stacks, traps, scheduling and debuggers, none of
            // which the interpreter leaves to the runtime.
            abi::ACQUIRE_VM
            | abi::SET_MEMORY_POLICY
            | abi::SET_SCRATCH_BACKING_VA
            | abi::SET_TRAP_HANDLER
            | abi::SET_CU_MASK
            | abi::RUNTIME_ENABLE
            | abi::UPDATE_QUEUE => {}

            // An older driver would say the same, and the runtime then does without the feature.
            _ => return Err(Errno(libc::EINVAL)),
        }
    }
    Ok(())
}

fn clock_counters() -> abi::ClockCounters {
    let now = clock::now();
    abi::ClockCounters {
        gpu: now,
        cpu: now,
        system: now,
        system_frequency: clock::TICKS_PER_SECOND,
    }
}

/// A negative mode asks what it is. Only `GPU_SIM_ARCH` can change it.
fn xnack_mode(mode: &mut i32) -> Answer {
    if *mode >= 0 && (*mode != 0) != TARGET.xnack {
        return Err(Errno(libc::EPERM));
    }
    *mode = TARGET.xnack.into();
    Ok(())
}

unsafe fn list_apertures(request: &mut abi::GetApertures) {
    const USER_ADDRESSES: [u64; 2] = [1 << 16, (1 << 47) - 1];
    let window = |base| [base, base + u64::from(u32::MAX)];
    for (index, node) in (0..request.count as usize).zip(topology::gpu_nodes()) {
        let (shared, stack) = (window(SHARED_BASE), window(PRIVATE_BASE));
        let gpu_id = topology::gpu_id(node);
        let gpu = abi::Apertures { shared, stack, global: USER_ADDRESSES, gpu_id };
        // SAFETY: the list has room for `count` entries.
        unsafe { request.list.add(index).write(gpu) };
    }
    request.count = *topology::gpu_nodes().end();
}

fn create_event(request: &mut abi::CreateEvent) {
    request.id = events::create(request.auto_reset != 0);
    request.trigger_data = request.id;
    request.slot_index = request.id;
    // The runtime brings its own page of slots, but only uses it if this is not zero.
    request.page_offset = 1;
}

unsafe fn wait_for_events(request: &mut abi::WaitEvents) {
    // SAFETY: the list has `count` entries.
    let awaited = unsafe { std::slice::from_raw_parts_mut(request.events, request.count as usize) };
    queue::wake();
    let timeout = Duration::from_millis(request.timeout_ms.into());
    request.result = match events::wait(awaited, request.wait_for_all != 0, timeout) {
        true => abi::WAIT_RESULT_COMPLETE,
        false => abi::WAIT_RESULT_TIMEOUT,
    };
}

unsafe fn create_queue(request: &mut abi::CreateQueue) {
    let abi::CreateQueue { ring, ring_size, read_index, write_index, queue_type, .. } = *request;
    if queue_type != abi::QUEUE_TYPE_COMPUTE_AQL {
        or_abort::<()>(Err(format!("queues of type {queue_type} are not modelled").into()));
    }
    let queue = Queue { ring, ring_size: ring_size.into(), read_index, write_index };
    // SAFETY: the runtime destroys a queue before it frees the queue's memory.
    request.id = unsafe { queue::add(queue) };
    request.doorbell_offset = u64::from(request.id) * DOORBELL_SIZE;
}
