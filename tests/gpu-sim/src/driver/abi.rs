//! The requests on `/dev/kfd` and their arguments, laid out as in Linux's kfd_ioctl.h. A structure
//! ends at the last field that is used here, because later versions of the driver add more.

// The low byte of a request.
pub const GET_VERSION: u8 = 0x01;
pub const CREATE_QUEUE: u8 = 0x02;
pub const DESTROY_QUEUE: u8 = 0x03;
pub const SET_MEMORY_POLICY: u8 = 0x04;
pub const GET_CLOCK_COUNTERS: u8 = 0x05;
pub const UPDATE_QUEUE: u8 = 0x07;
pub const CREATE_EVENT: u8 = 0x08;
pub const DESTROY_EVENT: u8 = 0x09;
pub const SET_EVENT: u8 = 0x0a;
pub const RESET_EVENT: u8 = 0x0b;
pub const WAIT_EVENTS: u8 = 0x0c;
pub const SET_SCRATCH_BACKING_VA: u8 = 0x11;
pub const SET_TRAP_HANDLER: u8 = 0x13;
pub const GET_PROCESS_APERTURES_NEW: u8 = 0x14;
pub const ACQUIRE_VM: u8 = 0x15;
pub const ALLOC_MEMORY_OF_GPU: u8 = 0x16;
pub const FREE_MEMORY_OF_GPU: u8 = 0x17;
pub const MAP_MEMORY_TO_GPU: u8 = 0x18;
pub const UNMAP_MEMORY_FROM_GPU: u8 = 0x19;
pub const SET_CU_MASK: u8 = 0x1a;
pub const SVM: u8 = 0x20;
pub const SET_XNACK_MODE: u8 = 0x21;
pub const AVAILABLE_MEMORY: u8 = 0x23;
pub const RUNTIME_ENABLE: u8 = 0x25;

#[repr(C)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

pub const QUEUE_TYPE_COMPUTE_AQL: u32 = 2;

#[repr(C)]
pub struct CreateQueue {
    pub ring: u64,
    pub write_index: u64,
    pub read_index: u64,
    pub doorbell_offset: u64,
    pub ring_size: u32,
    _gpu_id: u32,
    pub queue_type: u32,
    _percentage: u32,
    _priority: u32,
    pub id: u32,
}

#[repr(C)]
pub struct ClockCounters {
    pub gpu: u64,
    pub cpu: u64,
    pub system: u64,
    pub system_frequency: u64,
}

#[repr(C)]
pub struct CreateEvent {
    pub page_offset: u64,
    pub trigger_data: u32,
    _event_type: u32,
    pub auto_reset: u32,
    _node_id: u32,
    pub id: u32,
    pub slot_index: u32,
}

pub const WAIT_RESULT_COMPLETE: u32 = 0;
pub const WAIT_RESULT_TIMEOUT: u32 = 1;

#[repr(C)]
pub struct WaitEvents {
    pub events: *mut EventData,
    pub count: u32,
    pub wait_for_all: u32,
    pub timeout_ms: u32,
    pub result: u32,
}

#[repr(C)]
pub struct EventData {
    /// The age at which the caller last saw the event, or zero if it does not keep track.
    pub age: u64,
    _details: [u64; 4],
    pub id: u32,
}

#[repr(C)]
pub struct GetApertures {
    pub list: *mut Apertures,
    pub count: u32,
}

/// The first and last address of each part of the GPU's address space.
#[repr(C)]
pub struct Apertures {
    pub shared: [u64; 2],
    pub stack: [u64; 2],
    pub global: [u64; 2],
    pub gpu_id: u32,
}

pub const ALLOC_VRAM: u32 = 1 << 0;
pub const ALLOC_USERPTR: u32 = 1 << 2;

#[repr(C)]
pub struct AllocMemory {
    pub address: u64,
    pub size: u64,
    pub handle: u64,
    /// Comes in as the host's address for `ALLOC_USERPTR`, and goes out as the offset for `mmap`.
    pub mmap_offset: u64,
    _gpu_id: u32,
    pub flags: u32,
}

pub const SVM_SET_ATTRIBUTES: u32 = 0;

/// Shared virtual memory: the program's own pages, which the GPU reaches at the same addresses.
#[repr(C)]
pub struct Svm {
    pub address: u64,
    pub size: u64,
    pub operation: u32,
}

#[repr(C)]
pub struct MapMemory {
    pub handle: u64,
    _devices: u64,
    pub device_count: u32,
    pub devices_done: u32,
}
