//! Applies the table's operations to registers, with their modifiers.

use super::half::Half;
use super::lanes::Dpp;
use super::operation::{Kind, Operation, Value};
use super::syntax::{Operand, Place, Statement};
use super::table::{self, field, signed_field};
use super::wave::{EXEC, Wave, lanes_in};
use super::{Action, action};

const SCC: Operand = Operand::new(Place::Scc, 1);
const HIGH_HALF: Part = Part { at: 16, width: 16 };

pub fn decode(statement: &mut Statement) -> Option<Action> {
    if statement.mnemonic == "v_swap_b32" {
        return swap(statement);
    }
    // GFX10 has comparisons whose only result is the new set of active lanes.
    let narrows_lanes = statement.mnemonic.starts_with("v_cmpx_");
    let operation = operation(&statement.mnemonic.replace("v_cmpx_", "v_cmp_"), statement)?;
    let is_vector = statement.mnemonic.starts_with("v_");
    let mut operands = statement.operands()?.into_iter();
    let value = operation.value.and_then(|_| operands.next());
    let has_flag = operation.has_flag && !narrows_lanes;
    let flag = has_flag.then(|| if is_vector { operands.next() } else { Some(SCC) });
    let high_halves = statement.take_switches("op_sel").unwrap_or_default();
    let high_half = |index| (high_halves.get(index) == Some(&true)).then_some(HIGH_HALF);
    let mut sources = Vec::new();
    for (index, &kind) in operation.sources.iter().enumerate() {
        let operand = operands.next().or(if kind == Kind::Flag { Some(SCC) } else { value })?;
        let part = statement.take(&format!("src{index}_sel")).and_then(Part::parse);
        let part = part.or(high_half(index));
        if (operand.negate || operand.absolute) && kind.sign_bit().is_none() {
            return None;
        }
        sources.push(Source { operand, kind, part });
    }
    let destination = statement.take("dst_sel").and_then(Part::parse).or(high_half(sources.len()));
    let preserve = match statement.take("dst_unused") {
        None => true,
        Some("UNUSED_PAD") => false,
        Some("UNUSED_PRESERVE") => true,
        Some(_) => return None,
    };
    if operands.next().is_some() {
        return None;
    }

    let flag = flag.flatten();
    let dpp = Dpp::take(statement);
    let step = Step { operation, sources, value, destination, preserve };
    action(move |machine| {
        let wave = &mut *machine.wave;
        let moved = dpp.as_ref().map(|dpp| dpp.read(wave, step.sources[0].operand));
        let mut flags = 0;
        for lane in lanes_in(if is_vector { wave.mask(EXEC) } else { 1 }) {
            let flag = match moved.as_ref().map(|values| values[lane]) {
                Some(None) => false,
                first => step.run(wave, lane, first.flatten()),
            };
            flags |= u64::from(flag) << lane;
        }
        if narrows_lanes {
            wave.set_exec(flags);
        } else if let Some(flag) = flag {
            wave.write(wave.as_lane_bits(flag), 0, flags);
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

/// The table's operation. With the modifier `clamp`, integers saturate, and floats are limited to
/// between zero and one.
pub fn operation(mnemonic: &str, statement: &mut Statement) -> Option<Operation> {
    if statement.take("clamp").is_none() {
        return table::find(mnemonic);
    }
    table::find(&format!("{mnemonic} clamp")).or_else(|| {
        let Operation { sources, value, apply, .. } = table::find(mnemonic)?;
        let result = move |inputs| apply(inputs).0;
        Some(match value? {
            Kind::F16 => {
                Operation::new(&sources, move |it| Half(clamp(Half::from_register(result(it)).0)))
            }
            Kind::F32 => Operation::new(&sources, move |it| {
                clamp(f32::from_register(result(it)).into()) as f32
            }),
            Kind::F64 => Operation::new(&sources, move |it| clamp(f64::from_register(result(it)))),
            _ => return None,
        })
    })
}

fn clamp(value: f64) -> f64 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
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
    /// Applies the source's modifiers to what its register holds.
    fn modified(&self, mut bits: u64, lane: usize) -> u64 {
        let operand = self.operand;
        match self.part {
            Some(Part { at, width }) if operand.sign_extend => {
                bits = signed_field(bits as i64, at, width) as u64;
            }
            Some(Part { at, width }) => bits = field(bits, at, width),
            None if self.kind == Kind::Flag => bits >>= lane,
            None => {}
        }
        operand.with_sign(bits, self.kind)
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
    /// Writes the value and returns the flag. `moved` is the first source, if DPP has fetched it.
    fn run(&self, wave: &mut Wave, lane: usize, mut moved: Option<u64>) -> bool {
        let mut inputs = [0; 3];
        for (index, source) in self.sources.iter().enumerate() {
            let operand = match source.kind {
                Kind::Flag => wave.as_lane_bits(source.operand),
                _ => indexed(source.operand, wave.register_offsets[index]),
            };
            let bits = moved.take().unwrap_or_else(|| wave.read(operand, lane, source.kind));
            inputs[index] = source.modified(bits, lane);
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
