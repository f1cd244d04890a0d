//! Interprets the text that `llvm-objdump -d` prints for GFX9 machine code.

mod access;
mod alu;
mod control;
mod operation;
mod syntax;
mod table;
mod wave;

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::Result;
use syntax::Statement;
pub use wave::{LANES, Machine, PRIVATE_BASE, SCRATCH_RESOURCE, SHARED_BASE, State, Wave};

/// What an instruction does. The program counter already points at the next one.
type Action = Box<dyn Fn(&mut Machine) -> Result + Send>;

fn action(body: impl Fn(&mut Machine) -> Result + Send + 'static) -> Option<Action> {
    Some(Box::new(body))
}

struct Instruction {
    text: String,
    size: u64,
    /// Decoded when first reached, so that code which never runs need not be modelled.
    action: OnceCell<Option<Action>>,
}

/// The code of one image.
pub struct Program {
    base: u64,
    instructions: BTreeMap<u64, Instruction>,
}

impl Program {
    /// Reads lines such as `s_mov_b32 s0, 1 // 000000001C00: BE800081`.
    pub fn parse(listing: &str, base: u64) -> Program {
        let parse_line = |line: &str| {
            let (text, comment) = line.strip_prefix('\t')?.split_once("//")?;
            let (offset, encoding) = comment.split_once(':')?;
            let is_word = |word: &&str| u32::from_str_radix(word, 16).is_ok();
            let size = 4 * encoding.split_whitespace().take_while(is_word).count() as u64;
            let instruction =
                Instruction { text: text.trim().into(), size, action: OnceCell::new() };
            Some((base + u64::from_str_radix(offset.trim(), 16).ok()?, instruction))
        };
        Program { base, instructions: listing.lines().filter_map(parse_line).collect() }
    }

    /// Runs a wave to its next barrier or its end.
    pub fn run(&self, machine: &mut Machine) -> Result {
        machine.wave.state = State::Running;
        while machine.wave.state == State::Running {
            let pc = machine.wave.pc;
            let Some(Instruction { text, size, action }) = self.instructions.get(&pc) else {
                return Err(format!("jump to {pc:#x}, outside this image's code").into());
            };
            machine.wave.pc += size;
            let outcome = match action.get_or_init(|| decode(text)) {
                Some(action) => action(machine),
                None => Err("instruction not modelled".into()),
            };
            outcome.map_err(|error| format!("{error}: `{text}` at {:#x}", pc - self.base))?;
        }
        Ok(())
    }
}

fn decode(text: &str) -> Option<Action> {
    [control::decode, access::decode, alu::decode].into_iter().find_map(|decode| {
        let mut statement = Statement::parse(text);
        decode(&mut statement).filter(|_| statement.all_modifiers_taken())
    })
}
