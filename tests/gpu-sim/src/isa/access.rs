//! Loads, stores and atomics. Every form computes a flat address, and shares the rest.

use super::operation::{Operation, Value, operations};
use super::syntax::{Operand, Place, Statement};
use super::table::{self, signed_field};
use super::wave::{EXEC, Machine, PRIVATE_BASE, SCRATCH_RESOURCE, SHARED_BASE, Wave, lanes_in};
use super::{Action, action};
use crate::{Result, little_endian};

const OFF: Operand = Operand::new(Place::Off, 0);
/// The bytes of `s_load_dwordx16`.
const LONGEST_LOAD: usize = 64;

pub fn decode(statement: &mut Statement) -> Option<Action> {
    let (space, name) = statement.mnemonic.split_once('_')?;
    let mut operands = statement.operands()?;
    let offset = statement.take_offset("offset")?;
    if space == "ds" {
        return shared(name, &operands, offset, statement);
    }
    let (verb, suffix) = name.split_once('_')?;
    // On an atomic, `glc` asks for the old value. Elsewhere these are hints for the caches.
    let returns = statement.take("glc").is_some() && verb == "atomic";
    statement.take("slc");
    statement.take("dlc");

    let data_first = verb == "load" || returns || space == "buffer";
    let first = (data_first && !operands.is_empty()).then(|| operands.remove(0));
    let second =
        (verb != "load" && space != "buffer" && operands.len() > 1).then(|| operands.remove(1));
    let (space, base, index) = match (space, &operands[..]) {
        ("flat", &[base]) => (Space::Flat, base, OFF),
        ("s" | "global", &[base, index]) => (Space::Flat, base, index),
        ("buffer", &[index, resource, wave_offset]) => {
            statement.take("offen");
            (Space::Stack { resource }, wave_offset, index)
        }
        _ => return None,
    };
    let address = Address { space, base, index, offset };
    let transfer = match verb {
        "load" => Transfer::Load(first?, Format::parse(suffix)?),
        "store" => Transfer::Store(first.or(second)?, Format::parse(suffix)?),
        "atomic" => {
            let (name, wide) = match suffix.strip_suffix("_x2") {
                Some(name) => (name, true),
                None => (suffix, suffix.ends_with("f64")),
            };
            let count = 1 + usize::from(wide);
            let value = second?.part(0, count);
            let expected = if name == "cmpswap" { second?.part(1, count) } else { OFF };
            Transfer::Atomic { update: atomic(name, wide)?, value, expected, old: first }
        }
        _ => return None,
    };
    perform(statement.mnemonic.starts_with("s_"), vec![(address, transfer)])
}

/// The `ds_` instructions.
fn shared(
    name: &str,
    operands: &[Operand],
    offset: u64,
    statement: &mut Statement,
) -> Option<Action> {
    let (verb, suffix) = name.split_once('_')?;
    let at = |base, offset| Address { space: Space::Shared, base, index: OFF, offset };
    let mut pair = |format: Format| {
        let stride = format.size as u64 * if verb.ends_with("st64") { 64 } else { 1 };
        Some([
            statement.take_offset("offset0")? * stride,
            statement.take_offset("offset1")? * stride,
        ])
    };
    let transfers = match (verb, operands, Format::parse(suffix)) {
        ("read", &[to, base], format) => vec![(at(base, offset), Transfer::Load(to, format?))],
        ("write", &[base, from], format) => {
            vec![(at(base, offset), Transfer::Store(from, format?))]
        }
        ("read2" | "read2st64", &[to, base], Some(format)) => {
            let load = |half| Transfer::Load(to.part(half, to.count / 2), format);
            pair(format)?.map(|offset| at(base, offset)).into_iter().zip([0, 1].map(load)).collect()
        }
        ("write2" | "write2st64", &[base, first, second], Some(format)) => {
            let stores = [first, second].map(|from| Transfer::Store(from, format));
            pair(format)?.map(|offset| at(base, offset)).into_iter().zip(stores).collect()
        }
        _ => {
            let (old, operands) = operands.split_at_checked(suffix.starts_with("rtn_").into())?;
            let (base, value, expected) = match *operands {
                [base, value] => (base, value, OFF),
                [base, expected, value] => (base, value, expected),
                _ => return None,
            };
            let name = match (verb, suffix.trim_start_matches("rtn_")) {
                ("cmpst", "b32" | "b64") => "cmpswap".into(),
                ("wrxchg", _) => "swap".into(),
                ("min" | "max", "i32" | "i64") => format!("s{verb}"),
                ("min" | "max", "u32" | "u64") => format!("u{verb}"),
                (_, float @ ("f32" | "f64")) => format!("{verb}_{float}"),
                _ => verb.into(),
            };
            let (update, old) = (atomic(&name, value.count == 2)?, old.first().copied());
            vec![(at(base, offset), Transfer::Atomic { update, value, expected, old })]
        }
    };
    perform(false, transfers)
}

operations! { any_width_atomic:
    "swap" (_old: u64, new: u64) => new;
    "cmpswap" (old: u64, new: u64, expected: u64) => if old == expected { new } else { old };
    "add" (old: u64, a: u64) => old.wrapping_add(a);
    "sub" (old: u64, a: u64) => old.wrapping_sub(a);
    "and" (old: u64, a: u64) => old & a;
    "or" (old: u64, a: u64) => old | a;
    "xor" (old: u64, a: u64) => old ^ a;
    "umin" (old: u64, a: u64) => old.min(a);
    "umax" (old: u64, a: u64) => old.max(a);
    "inc" (old: u64, limit: u64) => if old >= limit { 0 } else { old + 1 };
    "dec" (old: u64, limit: u64) => if old == 0 || old > limit { limit } else { old - 1 };
    "smin" (old: i64, a: i64) => old.min(a);
    "smax" (old: i64, a: i64) => old.max(a);
}

fn atomic(name: &str, wide: bool) -> Option<Operation> {
    match (name, wide) {
        ("smin", false) => table::find("v_min_i32"),
        ("smax", false) => table::find("v_max_i32"),
        ("add_f32" | "add_f64", _) => table::find(&format!("v_{name}")),
        _ => any_width_atomic(name),
    }
}

fn perform(is_scalar: bool, transfers: Vec<(Address, Transfer)>) -> Option<Action> {
    action(move |machine| {
        for lane in lanes_in(if is_scalar { 1 } else { machine.wave.mask(EXEC) }) {
            // A load may overwrite the registers that hold the next address.
            let mut addresses = [0; 2];
            for (slot, (address, _)) in addresses.iter_mut().zip(&transfers) {
                *slot = address.flat(machine.wave, lane)?;
            }
            for (address, (_, transfer)) in addresses.into_iter().zip(&transfers) {
                transfer.run(machine, lane, if is_scalar { address & !3 } else { address })?;
            }
        }
        Ok(())
    })
}

enum Space {
    Flat,
    Shared,
    Stack { resource: Operand },
}

struct Address {
    space: Space,
    base: Operand,
    index: Operand,
    offset: u64,
}

impl Address {
    fn flat(&self, wave: &Wave, lane: usize) -> Result<u64> {
        let base = wave.bits(self.base, lane);
        let rest = wave.bits(self.index, lane).wrapping_add(self.offset);
        let within = |window, base: u64| window + u64::from(base.wrapping_add(rest) as u32);
        match self.space {
            Space::Flat => Ok(base.wrapping_add(rest)),
            Space::Shared => Ok(within(SHARED_BASE, base)),
            Space::Stack { resource } => {
                let words = [0, 1, 2, 3].map(|word| wave.bits(resource.part(word, 1), 0) as u32);
                if words != SCRATCH_RESOURCE {
                    return Err("buffers other than the stack are not modelled".into());
                }
                // The lanes' stacks are interleaved, so the stack pointer counts bytes of them all.
                Ok(within(PRIVATE_BASE, base / wave.width as u64))
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Format {
    size: usize,
    signed: bool,
    /// Where a `d16` form finds its half of the register.
    half: Option<u32>,
}

impl Format {
    fn parse(suffix: &str) -> Option<Format> {
        let (name, half) = match suffix.split_once('_') {
            None => (suffix, None),
            Some((name, "d16")) => (name, Some(0)),
            Some((name, "d16_hi")) => (name, Some(16)),
            Some(_) => return None,
        };
        let size = match name {
            "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => 1,
            "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => 2,
            "dword" => 4,
            "b32" | "b64" | "b96" | "b128" => name[1..].parse::<usize>().ok()? / 8,
            _ => 4 * name.strip_prefix("dwordx")?.parse::<usize>().ok()?,
        };
        Some(Format { size, signed: matches!(name, "sbyte" | "sshort" | "i8" | "i16"), half })
    }
}

enum Transfer {
    Load(Operand, Format),
    Store(Operand, Format),
    Atomic { update: Operation, value: Operand, expected: Operand, old: Option<Operand> },
}

impl Transfer {
    fn run(&self, machine: &mut Machine, lane: usize, address: u64) -> Result {
        match *self {
            Transfer::Load(to, Format { size, signed, half }) => {
                let bytes = &mut [0; LONGEST_LOAD][..size];
                bytes.copy_from_slice(machine.bytes(lane, address, size, false)?);
                for (index, chunk) in bytes.chunks(4).enumerate() {
                    let mut word = little_endian(chunk);
                    if signed {
                        word = signed_field(word as i64, 0, 8 * size as u32) as u64;
                    }
                    if let Some(at) = half {
                        word =
                            (word & 0xffff) << at | machine.wave.bits(to, lane) & !(0xffff << at);
                    }
                    machine.wave.write(to.part(index, 1), lane, word);
                }
            }
            Transfer::Store(from, Format { size, half, .. }) => {
                for index in 0..from.count {
                    let word = machine.wave.bits(from.part(index, 1), lane) >> half.unwrap_or(0);
                    let (at, size) = (address.wrapping_add(4 * index as u64), size.min(4));
                    machine
                        .bytes(lane, at, size, true)?
                        .copy_from_slice(&word.to_le_bytes()[..size]);
                }
            }
            Transfer::Atomic { ref update, value, expected, old } => {
                let [argument, expected] = [value, expected].map(|it| machine.wave.bits(it, lane));
                let bytes = machine.bytes(lane, address, 4 * value.count, true)?;
                let before = little_endian(bytes);
                let after = (update.apply)([before, argument, expected]).0;
                bytes.copy_from_slice(&after.to_le_bytes()[..4 * value.count]);
                if let Some(old) = old {
                    machine.wave.write(old, lane, before);
                }
            }
        }
        Ok(())
    }
}
