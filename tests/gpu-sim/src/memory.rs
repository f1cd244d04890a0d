//! The GPU's address space: the parts of the program's memory that the runtime has given it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Mutex;

use crate::Result;
use crate::image::Image;

/// Fills what a program has not written yet, so that relying on zeros shows.
pub const POISON: u8 = 0xcd;
/// Poisoning more of an allocation would make the host commit memory that may never be used.
const POISON_LIMIT: usize = 1 << 20;
const PAGE_SIZE: u64 = 4096;

/// Locked for as long as a kernel runs, so nothing is freed beneath it.
pub static MEMORY: Mutex<Memory> = Mutex::new(Memory {
    regions: BTreeMap::new(),
    shared_pages: BTreeSet::new(),
    read_only: Vec::new(),
});

pub struct Region {
    /// Where the CPU sees the same bytes. It differs from the GPU's address for pinned memory.
    pub host_address: u64,
    pub size: usize,
    /// Whether this is the GPU's own memory and not the host's.
    pub is_on_gpu: bool,
    /// The code in it, once one of its kernels has run.
    pub image: Option<Image>,
}

pub struct Memory {
    /// By the GPU's address.
    regions: BTreeMap<u64, Region>,
    /// The program's own pages that the GPU may use. Nothing tells the simulator when the program
    /// frees one, so it stays here until a region takes its place.
    shared_pages: BTreeSet<u64>,
    /// The code and constants of the running kernel's image. Other images stay writable, because
    /// the runtime sets a `__constant__` variable with a copy kernel of its own.
    pub read_only: Vec<Range<u64>>,
}

impl Memory {
    /// # Safety
    ///
    /// The region's host memory must stay accessible for as long as kernels use it.
    pub unsafe fn insert(&mut self, address: u64, region: Region) {
        let covered = pages(address..address + region.size as u64);
        let stale: Vec<u64> = self.shared_pages.range(covered).copied().collect();
        stale.iter().for_each(|page| _ = self.shared_pages.remove(page));
        self.regions.insert(address, region);
    }

    /// # Safety
    ///
    /// The memory must stay accessible for as long as kernels use it.
    pub unsafe fn share(&mut self, addresses: Range<u64>) {
        self.shared_pages.extend(pages(addresses));
    }

    pub fn remove(&mut self, address: u64) -> Option<Region> {
        self.regions.remove(&address)
    }

    /// The region that holds `address`, and where it starts.
    pub fn region(&mut self, address: u64) -> Option<(u64, &mut Region)> {
        let (&start, region) = self.regions.range_mut(..=address).next_back()?;
        (address - start < region.size as u64).then_some((start, region))
    }

    /// The bytes at `address`, if the GPU has them all and may access them this way.
    pub fn find(&mut self, address: u64, size: usize, writes: bool) -> Option<&mut [u8]> {
        let end = address.checked_add(size as u64)?;
        if writes && self.read_only.iter().any(|it| it.contains(&address)) {
            return None;
        }
        let host_address = match self.region(address) {
            Some((start, region)) => {
                let fits = end - start <= region.size as u64;
                fits.then_some(region.host_address + (address - start))?
            }
            None => {
                pages(address..end).all(|it| self.shared_pages.contains(&it)).then_some(address)?
            }
        };
        // SAFETY: `insert` and `share` demand that these bytes be accessible. A program that touches
        // them while its kernel does has a race on a real GPU too.
        Some(unsafe { std::slice::from_raw_parts_mut(host_address as _, size) })
    }

    pub fn read(&mut self, address: u64, size: usize) -> Result<&[u8]> {
        match self.find(address, size, false) {
            Some(bytes) => Ok(bytes),
            None => Err(format!("the GPU has no {size} bytes at {address:#x}").into()),
        }
    }

    /// The driver hands out whole pages of zeros, which would hide small overruns and reads of what
    /// nobody wrote. This cuts a new allocation on the GPU to the size asked for, and poisons it.
    pub fn tighten(&mut self, address: u64, size: usize) {
        let Some(region) = self.regions.get_mut(&address).filter(|it| it.is_on_gpu) else { return };
        region.size = region.size.min(size);
        if let Some(bytes) = self.find(address, size.min(POISON_LIMIT), true) {
            bytes.fill(POISON);
        }
    }
}

/// The numbers of the pages that hold these addresses.
fn pages(addresses: Range<u64>) -> Range<u64> {
    addresses.start / PAGE_SIZE..addresses.end.div_ceil(PAGE_SIZE)
}
