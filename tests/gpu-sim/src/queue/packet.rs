//! The packets that the runtime puts in a queue, laid out as in hsa.h and hsa_ext_amd.h.

use super::signal::Signal;
use crate::Result;

pub const SIZE: u64 = 64;

// The low byte of a packet's header.
const VENDOR_SPECIFIC: u8 = 0;
/// Marks a slot that is free, or that the runtime is still writing.
pub const INVALID: u8 = 1;
const KERNEL_DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const BARRIER_OR: u8 = 5;

// The third byte of a vendor-specific packet.
const RAW_COMMANDS: u8 = 1;
const BARRIER_VALUE: u8 = 2;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dispatch {
    _header: u16,
    _dimensions: u16,
    pub block_threads: [u16; 3],
    _reserved: u16,
    pub grid_threads: [u32; 3],
    pub stack_size: u32,
    pub shared_size: u32,
    /// The address of the kernel's descriptor.
    pub kernel: u64,
    pub arguments: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Barrier {
    _header: u64,
    dependencies: [Option<Signal>; 5],
}

#[repr(C)]
#[derive(Clone, Copy)]
struct BarrierValue {
    _header: u64,
    signal: Option<Signal>,
    value: i64,
    mask: i64,
    condition: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Header {
    kind: u8,
    _fences: u8,
    vendor_kind: u8,
}

#[repr(C)]
#[derive(Clone, Copy)]
union Body {
    header: Header,
    dispatch: Dispatch,
    barrier: Barrier,
    barrier_value: BarrierValue,
    _whole: [u64; 7],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Packet {
    body: Body,
    pub completion: Option<Signal>,
}

const _: () = assert!(size_of::<Packet>() == SIZE as usize);

/// What a packet needs before it is complete.
pub enum Work {
    Kernel(Dispatch),
    /// It depends on a signal that is not there yet.
    Wait,
    Nothing,
}

impl Packet {
    pub fn work(&self) -> Result<Work> {
        // SAFETY: every kind of packet starts with the header, which says how to read the rest.
        let ready = unsafe {
            let Header { kind, vendor_kind, .. } = self.body.header;
            match (kind, vendor_kind) {
                (KERNEL_DISPATCH, _) => return Ok(Work::Kernel(self.body.dispatch)),
                (BARRIER_AND, _) => self.body.barrier.values().all(|value| value == 0),
                (BARRIER_OR, _) => self.body.barrier.values().any(|value| value == 0),
                (VENDOR_SPECIFIC, BARRIER_VALUE) => self.body.barrier_value.holds()?,
                // The runtime sends these to flush the GPU's caches, and there are none.
                (VENDOR_SPECIFIC, RAW_COMMANDS) => true,
                _ => return Err(format!("packet type {kind}.{vendor_kind} is not modelled").into()),
            }
        };
        Ok(if ready { Work::Nothing } else { Work::Wait })
    }
}

impl Barrier {
    fn values(self) -> impl Iterator<Item = i64> {
        self.dependencies.into_iter().flatten().map(Signal::value)
    }
}

impl BarrierValue {
    fn holds(self) -> Result<bool> {
        const EQUAL: u32 = 0;
        const NOT_EQUAL: u32 = 1;
        const LESS: u32 = 2;
        const NOT_LESS: u32 = 3;
        let Some(signal) = self.signal else { return Ok(true) };
        let value = signal.value() & self.mask;
        Ok(match self.condition {
            EQUAL => value == self.value,
            NOT_EQUAL => value != self.value,
            LESS => value < self.value,
            NOT_LESS => value >= self.value,
            other => return Err(format!("a barrier has the unknown condition {other}").into()),
        })
    }
}
