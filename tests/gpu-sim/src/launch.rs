//! Runs a kernel: one block after another, and a block's waves in turn from barrier to barrier.

use crate::descriptor::Descriptor;
use crate::image::Image;
use crate::isa::{Machine, Program, SCRATCH_RESOURCE, State, Wave};
use crate::memory::{MEMORY, Memory, POISON};
use crate::queue::Dispatch;
use crate::target::TARGET;
use crate::{Result, little_endian, lock};

/// A packet, and what a kernel may ask about its origin.
pub struct Launch {
    pub packet: Dispatch,
    pub packet_address: u64,
    pub queue_address: u64,
    /// How many packets the queue had before this one.
    pub index: u64,
}

/// A size or a position along x, y and z.
type Dim3 = [u32; 3];

/// Every position within `size`, with x changing fastest.
fn positions([x, y, z]: Dim3) -> impl Iterator<Item = Dim3> {
    (0..z).flat_map(move |k| (0..y).flat_map(move |j| (0..x).map(move |i| [i, j, k])))
}

impl Launch {
    pub fn run(&self) -> Result {
        let kernel = self.packet.kernel;
        Image::with(kernel, &mut lock(&MEMORY), |image, memory| {
            self.run_blocks(&mut image.program, memory).map_err(|error| {
                let name = image.kernel_name(kernel, memory);
                format!("kernel {}: {error}", name.as_deref().unwrap_or("of the runtime")).into()
            })
        })
    }

    fn run_blocks(&self, program: &mut Program, memory: &mut Memory) -> Result {
        let descriptor = Descriptor::read(self.packet.kernel, memory)?;
        let user_registers = self.user_registers(&descriptor, memory)?;
        let (grid, block) = (self.packet.grid_threads, self.packet.block_threads.map(u32::from));
        if block.contains(&0) {
            return Err("a packet asks for blocks without threads".into());
        }
        for index in positions([0, 1, 2].map(|axis| grid[axis].div_ceil(block[axis]))) {
            // The last block along an axis may be smaller.
            let size =
                [0, 1, 2].map(|axis| block[axis].min(grid[axis] - index[axis] * block[axis]));
            let scalars = [&user_registers[..], &system_registers(&descriptor, index)].concat();
            let threads: Vec<Dim3> = positions(size).collect();
            let start = |lanes: &[Dim3]| {
                let vectors = lanes.iter().copied().map(thread_registers);
                let stack_size = self.packet.stack_size as usize;
                Wave::new(descriptor.lanes, descriptor.entry, stack_size, &scalars, vectors)
            };
            let mut waves: Vec<Wave> = threads.chunks(descriptor.lanes).map(start).collect();
            let shared = &mut vec![POISON; self.packet.shared_size as usize];
            while !waves.is_empty() {
                for wave in &mut waves {
                    program.run(&mut Machine { wave, shared, memory })?;
                }
                waves.retain(|wave| wave.state != State::Ended);
            }
        }
        Ok(())
    }

    /// The first scalar registers, which are the same for all blocks.
    fn user_registers(&self, descriptor: &Descriptor, memory: &mut Memory) -> Result<Vec<u32>> {
        let pair = |value: u64| [value as u32, (value >> 32) as u32];
        let flat_scratch = 0;
        let optional: [&[u32]; 7] = [
            &SCRATCH_RESOURCE,
            &pair(self.packet_address),
            &pair(self.queue_address),
            &pair(self.packet.arguments),
            &pair(self.index),
            &pair(flat_scratch),
            &[self.packet.stack_size],
        ];
        let mut registers = Vec::new();
        for (bit, values) in optional.into_iter().enumerate() {
            if descriptor.wanted_user_registers >> bit & 1 == 1 {
                registers.extend(values);
            }
        }
        for offset in descriptor.preloaded_arguments.clone().step_by(4) {
            let word = memory.read(self.packet.arguments + offset as u64, 4)?;
            registers.push(little_endian(word) as u32);
        }
        registers.resize(descriptor.user_register_count, 0);
        Ok(registers)
    }
}

/// The scalar registers that follow the user registers.
fn system_registers(descriptor: &Descriptor, block_index: Dim3) -> Vec<u32> {
    let indices = descriptor.wants_block_index.into_iter().zip(block_index);
    // Each wave has stacks of its own, so their offset is zero.
    let rest = [(descriptor.wants_block_info, 0), (descriptor.wants_stack_offset, 0)];
    indices.chain(rest).filter_map(|(wanted, value)| wanted.then_some(value)).collect()
}

/// A thread's first vector registers.
fn thread_registers([x, y, z]: Dim3) -> Vec<u32> {
    match TARGET.processor.packs_thread_index {
        true => vec![x | y << 10 | z << 20],
        false => vec![x, y, z],
    }
}
