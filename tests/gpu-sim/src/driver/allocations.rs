//! The driver's memory requests.
//!
//! The runtime picks each address itself, and then maps the render node there. That node is really
//! `/dev/zero`, so the system supplies the memory and the driver only keeps track of it.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::abi::{ALLOC_USERPTR, ALLOC_VRAM, AllocMemory, MapMemory, SVM_SET_ATTRIBUTES, Svm};
use super::topology::MEMORY_SIZE;
use super::{Answer, Errno};
use crate::lock;
use crate::memory::{MEMORY, Region};

struct Allocation {
    address: u64,
    size: u64,
    /// The program's own memory that it stands for, if any.
    pinned: Option<u64>,
    is_on_gpu: bool,
    is_mapped: bool,
}

/// By handle.
static ALLOCATIONS: Mutex<BTreeMap<u64, Allocation>> = Mutex::new(BTreeMap::new());
static NEXT_HANDLE: AtomicU64 = AtomicU64::new(1);

pub fn available() -> u64 {
    let used = lock(&ALLOCATIONS).values().filter(|it| it.is_on_gpu).map(|it| it.size).sum();
    MEMORY_SIZE.saturating_sub(used)
}

pub fn allocate(request: &mut AllocMemory) -> Answer {
    let AllocMemory { address, size, flags, .. } = *request;
    let is_on_gpu = flags & ALLOC_VRAM != 0;
    if is_on_gpu && size > available() {
        return Err(Errno(libc::ENOMEM));
    }
    let pinned = (flags & ALLOC_USERPTR != 0).then_some(request.mmap_offset);
    request.handle = NEXT_HANDLE.fetch_add(1, Ordering::Relaxed);
    request.mmap_offset = 0;
    let allocation = Allocation { address, size, pinned, is_on_gpu, is_mapped: false };
    lock(&ALLOCATIONS).insert(request.handle, allocation);
    Ok(())
}

pub fn free(handle: u64) -> Answer {
    lock(&ALLOCATIONS).remove(&handle).ok_or(Errno(libc::EINVAL))?.unmap();
    Ok(())
}

/// Managed memory comes this way. The attributes mostly say where pages should live, which makes no
/// difference here, so they are not kept and cannot be read back.
pub fn share(request: &Svm) -> Answer {
    if request.operation != SVM_SET_ATTRIBUTES {
        return Err(Errno(libc::EINVAL));
    }
    // SAFETY: the runtime shares memory that the program has, and lends it to kernels only until
    // the program frees it.
    unsafe { lock(&MEMORY).share(request.address..request.address + request.size) };
    Ok(())
}

/// Serves a request to map or unmap with `change`.
fn change_mapping(request: &mut MapMemory, change: fn(&mut Allocation) -> Answer) -> Answer {
    change(lock(&ALLOCATIONS).get_mut(&request.handle).ok_or(Errno(libc::EINVAL))?)?;
    request.devices_done = request.device_count;
    Ok(())
}

pub fn map(request: &mut MapMemory) -> Answer {
    change_mapping(request, Allocation::map)
}

pub fn unmap(request: &mut MapMemory) -> Answer {
    change_mapping(request, |allocation| {
        allocation.unmap();
        Ok(())
    })
}

impl Allocation {
    fn map(&mut self) -> Answer {
        if self.is_mapped {
            return Ok(());
        }
        let size = self.size as usize;
        // The runtime bars the CPU from memory that only the GPU uses, but here they are the same.
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the runtime reserved these addresses for this allocation.
        if self.pinned.is_none() && unsafe { libc::mprotect(self.address as _, size, access) } != 0
        {
            return Err(Errno(libc::ENOMEM));
        }
        let region = Region {
            host_address: self.pinned.unwrap_or(self.address),
            size,
            is_on_gpu: self.is_on_gpu,
            image: None,
        };
        // SAFETY: the runtime tells the driver before it releases the memory.
        unsafe { lock(&MEMORY).insert(self.address, region) };
        self.is_mapped = true;
        Ok(())
    }

    fn unmap(&mut self) {
        if std::mem::take(&mut self.is_mapped) {
            lock(&MEMORY).remove(self.address);
        }
    }
}
