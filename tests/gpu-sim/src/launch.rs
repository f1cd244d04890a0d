//! Runs a kernel: one block after another, and a block's waves in turn from barrier to barrier.

use crate::Result;
use crate::image::Image;
use crate::isa::{LANES, Machine, PRIVATE_BASE, SCRATCH_RESOURCE, SHARED_BASE, State, Wave};
use crate::kernel::{Descriptor, Kernel};
use crate::memory::{Memory, POISON};
use crate::status::Status;

const SHARED_LIMIT: usize = 64 << 10;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3(pub [u32; 3]);

impl Dim3 {
    fn volume(self) -> usize {
        self.0.iter().fold(1, |volume, &side| volume.saturating_mul(side as usize))
    }

    fn point(self, index: usize) -> [u32; 3] {
        let [x, y, _] = self.0.map(|side| side as usize);
        [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: Dim3,
    pub block: Dim3,
    pub dynamic_shared: usize,
}

impl Shape {
    pub const ONE_THREAD: Shape =
        Shape { grid: Dim3([1; 3]), block: Dim3([1; 3]), dynamic_shared: 0 };
}

/// Gives the bytes of an explicit argument from its index, offset and size.
pub type Arguments<'a> = &'a dyn Fn(usize, usize, usize) -> &'a [u8];

pub fn run(
    image: &Image,
    kernel: &Kernel,
    shape: Shape,
    arguments: Arguments,
    memory: &mut Memory,
) -> Result {
    let symbol = image.symbols.get(&kernel.symbol);
    let address = symbol.ok_or(format!("{} is missing from its image", kernel.symbol))?.address;
    let descriptor = Descriptor::parse(address, memory.bytes(address, Descriptor::SIZE)?);
    let threads = shape.block.volume();
    if shape.grid.volume() == 0 || !(1..=kernel.max_block_size).contains(&threads) {
        return Err(Status::InvalidConfiguration.into());
    }
    let shared_size = descriptor.shared_size.saturating_add(shape.dynamic_shared);
    if shared_size > SHARED_LIMIT {
        return Err(Status::InvalidValue.into());
    }

    let program = image.program()?;
    let queue = memory.allocate_copy(&queue())?;
    let packet = memory.allocate_copy(&dispatch_packet(shape))?;
    let kernarg = memory.allocate_copy(&kernarg_segment(kernel, shape, arguments, queue))?;
    for block in 0..shape.grid.volume() {
        let scalars = first_scalars(&descriptor, [packet, queue, kernarg], shape.grid.point(block));
        let start = |first| {
            let indices = (first..threads.min(first + LANES)).map(|it| shape.block.point(it));
            let vectors = indices.map(|[x, y, z]| match image.packs_thread_index {
                true => vec![x | y << 10 | z << 20],
                false => vec![x, y, z],
            });
            Wave::new(descriptor.entry, descriptor.stack_size, &scalars, vectors)
        };
        let mut waves: Vec<Wave> = (0..threads).step_by(LANES).map(start).collect();
        let shared = &mut vec![POISON; shared_size];
        while !waves.is_empty() {
            for wave in &mut waves {
                let outcome = program.run(&mut Machine { wave, shared, memory });
                outcome.map_err(|error| format!("kernel {}: {error}", kernel.name))?;
            }
            waves.retain(|wave| wave.state != State::Ended);
        }
    }
    [queue, packet, kernarg].into_iter().try_for_each(|address| memory.free(address))
}

/// The part of `amd_queue_t` that kernels read.
fn queue() -> Vec<u8> {
    let apertures = [SHARED_BASE, PRIVATE_BASE].map(|base| ((base >> 32) as u32).to_le_bytes());
    [&[0; 64], apertures.as_flattened()].concat()
}

/// The part of `hsa_kernel_dispatch_packet_t` that kernels read.
fn dispatch_packet(Shape { grid, block, .. }: Shape) -> [u8; 64] {
    let mut packet = [0; 64];
    packet[2] = 3;
    for axis in 0..3 {
        let threads = grid.0[axis].wrapping_mul(block.0[axis]);
        packet[4 + 2 * axis..][..2].copy_from_slice(&(block.0[axis] as u16).to_le_bytes());
        packet[12 + 4 * axis..][..4].copy_from_slice(&threads.to_le_bytes());
    }
    packet
}

fn kernarg_segment(kernel: &Kernel, shape: Shape, explicit: Arguments, queue: u64) -> Vec<u8> {
    // Compilers widen loads past the last argument.
    let mut segment = vec![0; kernel.arguments_size + 64];
    for (index, argument) in kernel.arguments.iter().enumerate() {
        let slot = &mut segment[argument.offset..][..argument.size];
        let Some(hidden) = argument.kind.strip_prefix("hidden_") else {
            slot.copy_from_slice(explicit(index, argument.offset, argument.size));
            continue;
        };
        let value = match hidden {
            "block_count_x" => shape.grid.0[0].into(),
            "block_count_y" => shape.grid.0[1].into(),
            "block_count_z" => shape.grid.0[2].into(),
            "group_size_x" => shape.block.0[0].into(),
            "group_size_y" => shape.block.0[1].into(),
            "group_size_z" => shape.block.0[2].into(),
            "grid_dims" => 3,
            "dynamic_lds_size" => shape.dynamic_shared as u64,
            "private_base" => PRIVATE_BASE >> 32,
            "shared_base" => SHARED_BASE >> 32,
            "queue_ptr" => queue,
            // Offsets and remainders are zero. So are the buffers for `printf` and `malloc`, which
            // makes their use a wild access.
            _ => 0,
        };
        slot.iter_mut().zip(value.to_le_bytes()).for_each(|(slot, byte)| *slot = byte);
    }
    segment
}

/// The scalar registers that the descriptor asks for, in the hardware's order.
fn first_scalars(descriptor: &Descriptor, pointers: [u64; 3], block: [u32; 3]) -> Vec<u32> {
    let [packet, queue, kernarg] = pointers.map(|it| [it as u32, (it >> 32) as u32]);
    let (dispatch_id, flat_scratch, stack_size) = ([0; 2], [0; 2], [descriptor.stack_size as u32]);
    let user: [&[u32]; 7] =
        [&SCRATCH_RESOURCE, &packet, &queue, &kernarg, &dispatch_id, &flat_scratch, &stack_size];
    let mut scalars = Vec::new();
    for (bit, registers) in user.into_iter().enumerate() {
        if descriptor.properties >> bit & 1 == 1 {
            scalars.extend(registers);
        }
    }
    scalars.resize(descriptor.resources as usize >> 1 & 31, 0);
    // The block's index, then its info word and the wave's scratch offset.
    for (bit, value) in [(7, block[0]), (8, block[1]), (9, block[2]), (10, 0), (0, 0)] {
        if descriptor.resources >> bit & 1 == 1 {
            scalars.push(value);
        }
    }
    scalars
}
