//! The registers of a wave, and the memory that it can reach.

use super::half::Half;
use super::operation::{Kind, Value};
use super::syntax::{Operand, Place};
use crate::Result;
use crate::memory::{Memory, POISON};

pub const MOST_LANES: usize = 64;

// The hardware's numbers for the special scalar registers.
pub const FLAT_SCRATCH: usize = 102;
pub const VCC: usize = 106;
pub const M0: usize = 124;
pub const EXEC: usize = 126;
/// Where `a0` sits among the vector registers.
pub const ACCUMULATORS: usize = 256;

// The windows through which flat pointers reach shared memory and the stack. No host address is
// this high.
pub const SHARED_BASE: u64 = 1 << 48;
pub const PRIVATE_BASE: u64 = 2 << 48;
/// Stands for the stack's buffer descriptor. Its base address is zero.
pub const SCRATCH_RESOURCE: [u32; 4] = [0, 0, 0x5c2a_7c40, 0x5c2a_7c41];

/// The lanes whose bits are set in `mask`.
pub fn lanes_in(mask: u64) -> impl Iterator<Item = usize> {
    let end = MOST_LANES - mask.leading_zeros() as usize;
    (0..end).filter(move |lane| mask >> lane & 1 == 1)
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave {
    /// How many lanes it has room for: 32 or 64.
    pub width: usize,
    pub pc: u64,
    pub state: State,
    pub scc: bool,
    /// What `s_set_gpr_idx_on` adds to the vector registers of three sources and the destination.
    pub register_offsets: [usize; 4],
    scalars: [u32; 128],
    vectors: Vec<[u32; MOST_LANES]>,
    /// Each lane's stack grows on demand, up to `stack_size`.
    stacks: Vec<Vec<u8>>,
    stack_size: usize,
}

impl Wave {
    /// Starts a wave with these first scalar registers, and each live lane's first vector ones.
    pub fn new(
        width: usize,
        pc: u64,
        stack_size: usize,
        scalars: &[u32],
        lanes: impl ExactSizeIterator<Item = Vec<u32>>,
    ) -> Wave {
        let poison = u32::from_le_bytes([POISON; 4]);
        let mut wave = Wave {
            width,
            pc,
            state: State::Running,
            scc: false,
            register_offsets: [0; 4],
            scalars: [poison; 128],
            vectors: vec![[poison; MOST_LANES]; 2 * ACCUMULATORS],
            stacks: vec![Vec::new(); MOST_LANES],
            stack_size,
        };
        wave.scalars[..scalars.len()].copy_from_slice(scalars);
        wave.set_exec(u64::MAX >> (MOST_LANES - lanes.len()));
        for (lane, values) in lanes.enumerate() {
            wave.vectors.iter_mut().zip(values).for_each(|(vector, value)| vector[lane] = value);
        }
        wave
    }

    /// `operand` with a bit for each lane. GFX10's instructions are the same for either width, so
    /// their text does not tell how many registers that takes.
    pub fn as_lane_bits(&self, operand: Operand) -> Operand {
        Operand { count: self.width / 32, ..operand }
    }

    pub fn mask(&self, first: usize) -> u64 {
        self.bits(self.as_lane_bits(Operand::new(Place::Scalar(first), 1)), 0)
    }

    pub fn set_exec(&mut self, mask: u64) {
        self.write(self.as_lane_bits(Operand::new(Place::Scalar(EXEC), 1)), 0, mask);
    }

    pub fn active_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        lanes_in(self.mask(EXEC))
    }

    /// Reads one or two registers, or a constant as `kind` spells it.
    pub fn read(&self, operand: Operand, lane: usize, kind: Kind) -> u64 {
        let wide = operand.count > 1;
        match (operand.place, kind) {
            (Place::Scalar(first), _) if wide => {
                u64::from(self.scalars[first]) | u64::from(self.scalars[first + 1]) << 32
            }
            (Place::Scalar(first), _) => self.scalars[first].into(),
            (Place::Vector(first), _) => {
                let high = if wide { self.vectors[first + 1][lane] } else { 0 };
                u64::from(self.vectors[first][lane]) | u64::from(high) << 32
            }
            (Place::Integer(value), _) => value as u64,
            (Place::Literal(bits), Kind::F64) if bits >> 32 == 0 => bits << 32,
            (Place::Literal(bits), Kind::I64) if bits >> 32 == 0 => bits as i32 as u64,
            (Place::Literal(bits), _) => bits,
            (Place::Float(value), Kind::F64 | Kind::I64 | Kind::U64) => value.to_bits(),
            (Place::Float(value), Kind::F16) => Half(value).to_register(),
            (Place::Float(value), _) => (value as f32).to_bits().into(),
            (Place::Scc, _) => self.scc.into(),
            (Place::Off, _) => 0,
        }
    }

    /// Reads an operand as wide as its registers.
    pub fn bits(&self, operand: Operand, lane: usize) -> u64 {
        self.read(operand, lane, Kind::U32)
    }

    pub fn write(&mut self, operand: Operand, lane: usize, value: u64) {
        for index in 0..operand.count {
            let word = (value >> (32 * index)) as u32;
            match operand.place {
                Place::Scalar(first) => self.scalars[first + index] = word,
                Place::Vector(first) => self.vectors[first + index][lane] = word,
                Place::Scc => self.scc = value != 0,
                Place::Off => {}
                _ => unreachable!("the disassembler prints no constant as a destination"),
            }
        }
    }

    fn stack(&mut self, lane: usize, offset: usize, size: usize) -> Option<&mut [u8]> {
        let (stack, end) = (&mut self.stacks[lane], offset + size);
        if stack.len() < end && end <= self.stack_size {
            stack.resize(end, POISON);
        }
        stack.get_mut(offset..end)
    }
}

pub struct Machine<'a> {
    pub wave: &'a mut Wave,
    pub shared: &'a mut [u8],
    pub memory: &'a mut Memory,
}

impl Machine<'_> {
    /// The bytes at a flat address.
    pub fn bytes(&mut self, lane: usize, at: u64, size: usize, writes: bool) -> Result<&mut [u8]> {
        let offset = at as u32 as usize;
        let (space, bytes) = match at - offset as u64 {
            SHARED_BASE => ("shared", self.shared.get_mut(offset..offset + size)),
            PRIVATE_BASE => ("stack", self.wave.stack(lane, offset, size)),
            _ => ("global", self.memory.find(at, size, writes)),
        };
        bytes
            .ok_or_else(|| format!("wild access to {size} bytes of {space} memory, {at:#x}").into())
    }
}
