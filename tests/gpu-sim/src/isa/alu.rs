//! Applies the table's operations to registers, with their modifiers.

use super::operation::{Kind, Operation};
use super::syntax::{Operand, Place, Statement};
use super::table::{self, field, signed_field};
use super::wave::Wave;
use super::{Action, action};

const SCC: Operand = Operand::new(Place::Scc, 1);

pub fn decode(statement: &mut Statement) -> Option<Action> {
    if let Some(name) = statement.mnemonic.strip_prefix("v_pk_") {
        return packed(name, statement);
    }
    if statement.mnemonic == "v_swap_b32" {
        return swap(statement);
    }
    let operation = match statement.take("clamp") {
        Some(_) => clamped(statement.mnemonic)?,
        None => table::find(statement.mnemonic)?,
    };
    let is_vector = statement.mnemonic.starts_with("v_");
    let mut operands = statement.operands()?.into_iter();
    let value = operation.value.and_then(|_| operands.next());
    let flag = operation.has_flag.then(|| if is_vector { operands.next() } else { Some(SCC) });
    let mut sources = Vec::new();
    for (index, &kind) in operation.sources.iter().enumerate() {
        let operand = operands.next().or(if kind == Kind::Flag { Some(SCC) } else { value })?;
        let part = statement.take(&format!("src{index}_sel")).and_then(Part::parse);
        let is_float = matches!(kind, Kind::F32 | Kind::F64);
        if (operand.negate || operand.absolute) && !is_float {
            return None;
        }
        sources.push(Source { operand, kind, part });
    }
    let destination = statement.take("dst_sel").and_then(Part::parse);
    let preserve = match statement.take("dst_unused") {
        None | Some("UNUSED_PAD") => false,
        Some("UNUSED_PRESERVE") => true,
        Some(_) => return None,
    };
    if operands.next().is_some() {
        return None;
    }

    let flag = flag.flatten();
    let step = Step { operation, sources, value, destination, preserve };
    action(move |machine| {
        let wave = &mut *machine.wave;
        let flags = match is_vector {
            true => wave.active_lanes().map(|lane| u64::from(step.run(wave, lane)) << lane).sum(),
            false => step.run(wave, 0).into(),
        };
        if let Some(flag) = flag {
            wave.write(flag, 0, flags);
        }
        Ok(())
    })
}

/// The one instruction that writes two vector registers, which the table cannot express.
fn swap(statement: &mut Statement) -> Option<Action> {
    let [first, second] = statement.operands()?[..] else { return None };
    action(move |machine| {
        let wave = &mut *machine.wave;
        for lane in wave.active_lanes() {
            let (was_first, was_second) = (wave.bits(first, lane), wave.bits(second, lane));
            wave.write(first, lane, was_second);
            wave.write(second, lane, was_first);
        }
        Ok(())
    })
}

/// Integers saturate, and floats are limited to between zero and one.
fn clamped(mnemonic: &str) -> Option<Operation> {
    table::find(&format!("{mnemonic} clamp")).or_else(|| {
        let plain = table::find(mnemonic).filter(|it| it.value == Some(Kind::F32))?;
        Some(Operation::new(&plain.sources, move |sources| {
            let value = f32::from_bits((plain.apply)(sources).0 as u32);
            if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) }
        }))
    })
}

/// The byte or word of a register that an SDWA instruction selects.
#[derive(Clone, Copy)]
struct Part {
    at: u32,
    width: u32,
}

impl Part {
    /// `None` is the whole register.
    fn parse(selector: &str) -> Option<Part> {
        let (unit, index) = selector.split_once('_')?;
        let width = if unit == "BYTE" { 8 } else { 16 };
        Some(Part { at: width * index.parse::<u32>().ok()?, width })
    }
}

struct Source {
    operand: Operand,
    kind: Kind,
    part: Option<Part>,
}

impl Source {
    fn read(&self, wave: &Wave, lane: usize, register_offset: usize) -> u64 {
        let operand = indexed(self.operand, register_offset);
        let mut bits = wave.read(operand, lane, self.kind);
        match self.part {
            Some(Part { at, width }) if operand.sign_extend => {
                bits = signed_field(bits as i64, at, width) as u64;
            }
            Some(Part { at, width }) => bits = field(bits, at, width),
            None if self.kind == Kind::Flag => bits >>= lane,
            None => {}
        }
        let sign = if self.kind == Kind::F64 { 63 } else { 31 };
        bits & !(u64::from(operand.absolute) << sign) ^ u64::from(operand.negate) << sign
    }
}

fn indexed(operand: Operand, offset: usize) -> Operand {
    match operand.place {
        Place::Vector(_) if offset > 0 => operand.shifted(offset),
        _ => operand,
    }
}

/// The work of one lane.
struct Step {
    operation: Operation,
    sources: Vec<Source>,
    value: Option<Operand>,
    destination: Option<Part>,
    /// Whether the rest of a partly written register keeps its contents.
    preserve: bool,
}

impl Step {
    /// Writes the value and returns the flag.
    fn run(&self, wave: &mut Wave, lane: usize) -> bool {
        let mut inputs = [0; 3];
        for (index, source) in self.sources.iter().enumerate() {
            inputs[index] = source.read(wave, lane, wave.register_offsets[index]);
        }
        let (mut result, flag) = (self.operation.apply)(inputs);
        if let Some(operand) = self.value {
            if let Some(Part { at, width }) = self.destination {
                let rest = wave.bits(operand, lane) & !(field(u64::MAX, 0, width) << at);
                result = field(result, 0, width) << at | if self.preserve { rest } else { 0 };
            }
            wave.write(indexed(operand, wave.register_offsets[3]), lane, result);
        }
        flag
    }
}

/// An operation on both halves of its operands.
fn packed(name: &str, statement: &mut Statement) -> Option<Action> {
    let operation = table::find(&format!("v_{name}"))?;
    let (width, is_move) = (if name.ends_with("32") { 32 } else { 16 }, name == "mov_b32");
    let operands = statement.operands()?;
    let mut per_source = |modifier, default| match statement.take(modifier) {
        Some(list) => list.split(',').map(|item| item.contains('1')).collect(),
        None => vec![default; 3],
    };
    let picks_high = [per_source("op_sel", false), per_source("op_sel_hi", true)];
    let negates = [per_source("neg_lo", false), per_source("neg_hi", false)];
    action(move |machine| {
        for lane in machine.wave.active_lanes() {
            let read = |half: usize, index: usize| {
                let Some(&source) = operands.get(1 + index) else { return 0 };
                let at = if picks_high[half][index] { width } else { 0 };
                let sign = u64::from(negates[half][index]) << (width - 1);
                field(machine.wave.bits(source, lane), at, width) ^ sign
            };
            let [low, high] = [0, 1].map(|half| match is_move {
                true => read(0, half),
                false => (operation.apply)([0, 1, 2].map(|index| read(half, index))).0,
            });
            machine.wave.write(operands[0], lane, high << width | low);
        }
        Ok(())
    })
}
