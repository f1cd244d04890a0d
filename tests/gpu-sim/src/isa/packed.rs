//! The instructions that choose between the two halves of each operand.

use super::half::Half;
use super::operation::{Kind, Value};
use super::syntax::Statement;
use super::table::field;
use super::{Action, action, alu};

pub fn decode(statement: &mut Statement) -> Option<Action> {
    match statement.mnemonic.strip_prefix("v_pk_") {
        Some(name) => both_halves(name, statement),
        None => mixed(statement),
    }
}

fn switches(statement: &mut Statement, name: &str, default: bool) -> Vec<bool> {
    statement.take_switches(name).unwrap_or(vec![default; 3])
}

fn both_halves(name: &str, statement: &mut Statement) -> Option<Action> {
    let operation = alu::operation(&format!("v_{name}"), statement)?;
    let (width, is_move) = (if name.ends_with("32") { 32 } else { 16 }, name == "mov_b32");
    let mut operands = statement.operands()?;
    if name == "fmac_f16" {
        operands.push(operands[0]);
    }
    let picks_high = [switches(statement, "op_sel", false), switches(statement, "op_sel_hi", true)];
    let negates = [switches(statement, "neg_lo", false), switches(statement, "neg_hi", false)];
    action(move |machine| {
        for lane in machine.wave.active_lanes() {
            let read = |half: usize, index: usize| {
                let Some(&source) = operands.get(1 + index) else { return 0 };
                let at = if picks_high[half][index] { width } else { 0 };
                let sign = u64::from(negates[half][index]) << (width - 1);
                field(machine.wave.read(source, lane, operation.sources[0]), at, width) ^ sign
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

/// A multiplication and an addition in `float`, whose sources and result may each be a half.
fn mixed(statement: &mut Statement) -> Option<Action> {
    let (name, form) = statement.mnemonic.split_once("_mix")?;
    let operation = alu::operation(&format!("{name}_f32"), statement)?;
    let result_at = match form {
        "_f32" => None,
        "lo_f16" => Some(0),
        "hi_f16" => Some(16),
        _ => return None,
    };
    let [to, sources @ ..]: [_; 4] = statement.operands()?.try_into().ok()?;
    let [is_high, is_half] = ["op_sel", "op_sel_hi"].map(|name| switches(statement, name, false));
    action(move |machine| {
        let wave = &mut *machine.wave;
        for lane in wave.active_lanes() {
            let inputs = [0, 1, 2].map(|index| {
                let bits = if is_half[index] {
                    let both = wave.read(sources[index], lane, Kind::F16);
                    let Half(number) =
                        Half::from_register(both >> (16 * u32::from(is_high[index])));
                    (number as f32).to_register()
                } else {
                    wave.bits(sources[index], lane)
                };
                sources[index].with_sign(bits, Kind::F32)
            });
            let mut result = (operation.apply)(inputs).0;
            if let Some(at) = result_at {
                let half = Half(f32::from_register(result).into()).to_register();
                result = wave.bits(to, lane) & !(0xffff << at) | half << at;
            }
            wave.write(to, lane, result);
        }
        Ok(())
    })
}
