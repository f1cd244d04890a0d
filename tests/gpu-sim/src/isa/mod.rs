//! Interprets GFX9 and GFX10 machine code, from the text that LLVM's disassembler gives for each instruction.

mod access;
mod alu;
mod control;
mod floats;
mod half;
mod lanes;
mod operation;
mod packed;
mod syntax;
mod table;
mod wave;

use std::ops::Range;

use crate::Result;
use crate::disassembler::{Disassembly, disassemble};
use syntax::Statement;
pub use wave::{Machine, PRIVATE_BASE, SCRATCH_RESOURCE, SHARED_BASE, State, Wave};

/// What an instruction does. The program counter already points at the next one.
type Action = Box<dyn Fn(&mut Machine) -> Result + Send>;

fn action(body: impl Fn(&mut Machine) -> Result + Send + 'static) -> Option<Action> {
    Some(Box::new(body))
}

/// Instructions start at multiples of this.
const WORD: u64 = 4;
const LONGEST_INSTRUCTION: u64 = 3 * WORD;

struct Instruction {
    text: String,
    size: u64,
    action: Option<Action>,
}

/// The code of one image.
pub struct Program {
    /// Where the image starts. Messages count from here, as a listing of the image does.
    base: u64,
    code: Range<u64>,
    /// A slot for each word of code. An instruction is decoded when it is first reached, so code
    /// that never runs costs nothing and need not be modelled.
    instructions: Vec<Option<Box<Instruction>>>,
}

impl Program {
    pub fn new(base: u64, code: Range<u64>) -> Program {
        let instructions = code.clone().step_by(WORD as usize).map(|_| None).collect();
        Program { base, code, instructions }
    }

    /// Runs a wave to its next barrier or its end.
    pub fn run(&mut self, machine: &mut Machine) -> Result {
        let base = self.base;
        machine.wave.state = State::Running;
        while machine.wave.state == State::Running {
            let pc = machine.wave.pc;
            let Instruction { text, size, action } = self.fetch(pc, machine)?;
            machine.wave.pc += size;
            let outcome = match action {
                Some(action) => action(machine),
                None => Err("instruction not modelled".into()),
            };
            outcome.map_err(|error| format!("{error}: `{text}` at {:#x}", pc - base))?;
        }
        Ok(())
    }

    fn fetch(&mut self, pc: u64, machine: &mut Machine) -> Result<&Instruction> {
        if !self.code.contains(&pc) || pc % WORD != 0 {
            return Err(format!("jump to {pc:#x}, outside this image's code").into());
        }
        match &mut self.instructions[((pc - self.code.start) / WORD) as usize] {
            Some(instruction) => Ok(instruction),
            slot => {
                let available = LONGEST_INSTRUCTION.min(self.code.end - pc);
                let bytes = machine.memory.read(pc, available as usize)?;
                let Disassembly { text, size } = disassemble(bytes)?;
                Ok(slot.insert(Box::new(Instruction { action: decode(&text), text, size })))
            }
        }
    }
}

fn decode(text: &str) -> Option<Action> {
    let text = syntax::with_gfx9_name(text);
    let decoders = [control::decode, lanes::decode, access::decode, packed::decode, alu::decode];
    decoders.into_iter().find_map(|decode| {
        let mut statement = Statement::parse(&text);
        decode(&mut statement).filter(|_| statement.all_modifiers_taken())
    })
}
