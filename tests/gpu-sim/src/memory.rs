//! Global memory. A device address is the host address of the same bytes, so managed memory needs
//! no copies.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Result;
use crate::status::Status;

/// Fills what a program has not written yet, so that relying on zeros shows.
pub const POISON: u8 = 0xcd;
const ALIGNMENT: usize = 4096;

struct Region {
    storage: Vec<u8>,
    /// The aligned part of `storage` that is in use.
    used: Range<usize>,
    read_only: Vec<Range<u64>>,
}

#[derive(Default)]
pub struct Memory {
    regions: BTreeMap<u64, Region>,
}

impl Memory {
    pub fn allocate(&mut self, size: usize, fill: u8) -> Result<u64> {
        let capacity = size.saturating_add(ALIGNMENT);
        let mut storage = Vec::<u8>::new();
        storage.try_reserve_exact(capacity).map_err(|_| Status::OutOfMemory)?;
        storage.resize(capacity, fill);
        let padding = storage.as_ptr().align_offset(ALIGNMENT);
        let address = storage.as_mut_ptr() as u64 + padding as u64;
        let region = Region { storage, used: padding..padding + size, read_only: Vec::new() };
        self.regions.insert(address, region);
        Ok(address)
    }

    pub fn allocate_copy(&mut self, bytes: &[u8]) -> Result<u64> {
        let address = self.allocate(bytes.len(), 0)?;
        self.write(address, bytes)?;
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Result {
        self.regions.remove(&address).map(drop).ok_or(Status::InvalidValue.into())
    }

    /// Forbids kernels, but not the host, to write to a part of the allocation at `base`.
    pub fn protect(&mut self, base: u64, range: Range<u64>) {
        self.regions.entry(base).and_modify(|region| region.read_only.push(range));
    }

    /// The bytes at `address`, if one allocation holds them all and allows the access.
    pub fn find(&mut self, address: u64, size: usize, kernel_writes: bool) -> Option<&mut [u8]> {
        let (base, region) = self.regions.range_mut(..=address).next_back()?;
        if kernel_writes && region.read_only.iter().any(|range| range.contains(&address)) {
            return None;
        }
        region.storage[region.used.clone()].get_mut((address - base) as usize..)?.get_mut(..size)
    }

    /// The bytes at `address`, for a call from the host.
    pub fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8]> {
        Ok(self.find(address, size, false).ok_or(Status::InvalidValue)?)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result {
        self.bytes(address, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }
}
