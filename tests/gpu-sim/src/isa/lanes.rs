//! The instructions that look across lanes, and DPP, by which most others can.

use super::Action;
use super::control::with;
use super::syntax::{Operand, Statement, number};
use super::table::field;
use super::wave::{EXEC, MOST_LANES, Wave};

/// The lanes that DPP and some other instructions treat as a unit.
const ROW: usize = 16;

pub fn decode(statement: &mut Statement) -> Option<Action> {
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| statement.operand(index));
    match statement.mnemonic {
        "v_readfirstlane_b32" => with([a, b], |wave, [to, from]| {
            wave.write(to, 0, wave.bits(from, wave.active_lanes().next().unwrap_or(0)));
        }),
        "v_readlane_b32" => with([a, b, c], |wave, [to, from, lane]| {
            wave.write(to, 0, wave.bits(from, wave.bits(lane, 0) as usize % wave.width));
        }),
        "v_writelane_b32" => with([a, b, c], |wave, [to, from, lane]| {
            wave.write(to, wave.bits(lane, 0) as usize % wave.width, wave.bits(from, 0));
        }),
        "v_mbcnt_lo_u32_b32" => count_lower_lanes([a, b, c], 0),
        "v_mbcnt_hi_u32_b32" => count_lower_lanes([a, b, c], 32),
        "ds_bpermute_b32" => {
            let offset = statement.take_offset("offset")?;
            with([a, b, c], move |wave, [to, address, from]| {
                gather(wave, to, from, |wave, lane| {
                    (wave.bits(address, lane) + offset) as usize / 4
                });
            })
        }
        "ds_swizzle_b32" => {
            let source = swizzle(statement.take("offset")?)?;
            with([a, b], move |wave, [to, from]| gather(wave, to, from, |_, lane| source(lane)))
        }
        "v_permlane16_b32" | "v_permlanex16_b32" => {
            let crossing = if statement.mnemonic == "v_permlanex16_b32" { ROW } else { 0 };
            let switches = statement.take_switches("op_sel").unwrap_or(vec![false; 2]);
            let (reads_inactive, missing_is_zero) = (switches[0], switches[1]);
            with([a, b, c, d], move |wave, [to, from, low, high]| {
                let picks = wave.bits(high, 0) << 32 | field(wave.bits(low, 0), 0, 32);
                let offered = offered(wave, from, reads_inactive);
                for lane in wave.active_lanes() {
                    let pick = field(picks, 4 * (lane % ROW) as u32, 4) as usize;
                    let value = offered[(lane - lane % ROW) ^ crossing | pick];
                    if let Some(value) = value.or(missing_is_zero.then_some(0)) {
                        wave.write(to, lane, value);
                    }
                }
            })
        }
        _ => None,
    }
}

/// What each lane has in a register, if others may read it.
fn offered(wave: &Wave, from: Operand, reads_inactive: bool) -> [Option<u64>; MOST_LANES] {
    let readable = if reads_inactive { u64::MAX } else { wave.mask(EXEC) };
    std::array::from_fn(|lane| (readable >> lane & 1 == 1).then(|| wave.bits(from, lane)))
}

/// Each lane reads from the one that `source` names, and gets zero if that is inactive.
fn gather(wave: &mut Wave, to: Operand, from: Operand, source: impl Fn(&Wave, usize) -> usize) {
    let offered = offered(wave, from, false);
    for lane in wave.active_lanes() {
        wave.write(to, lane, offered[source(wave, lane) % wave.width].unwrap_or(0));
    }
}

type Pattern<T> = Box<dyn Fn(usize) -> T + Send>;

/// Reads a pattern such as `swizzle(SWAP,16)`.
fn swizzle(text: &str) -> Option<Pattern<usize>> {
    let (kind, arguments) = text.strip_prefix("swizzle(")?.strip_suffix(')')?.split_once(',')?;
    let numbers = Vec::from_iter(arguments.split(',').filter_map(|it| it.parse::<usize>().ok()));
    Some(match (kind, &numbers[..]) {
        ("SWAP", &[size]) => Box::new(move |lane| lane ^ size),
        ("REVERSE", &[size]) => Box::new(move |lane| lane ^ (size - 1)),
        ("BROADCAST", &[size, index]) => Box::new(move |lane| lane - lane % size + index),
        ("QUAD_PERM", &[a, b, c, d]) => Box::new(move |lane| lane & !3 | [a, b, c, d][lane % 4]),
        ("BITMASK_PERM", _) => {
            // Each bit of the lane's number is cleared, set, preserved or inverted.
            let bits = |letters: &str| {
                let wanted = arguments.trim_matches('"').chars().map(|it| letters.contains(it));
                wanted.fold(0, |bits, wanted| 2 * bits + usize::from(wanted))
            };
            let (kept, flipped) = (32 | bits("pi"), bits("1i"));
            Box::new(move |lane| lane & kept ^ flipped)
        }
        _ => return None,
    })
}

/// Makes an instruction take its first source from another lane.
pub struct Dpp {
    source: Pattern<Option<usize>>,
    /// Which rows take part, and which groups of four lanes within each.
    rows: u64,
    banks: u64,
    /// Otherwise a lane that has nobody to read from does nothing.
    missing_is_zero: bool,
    reads_inactive: bool,
}

impl Dpp {
    /// `None` leaves modifiers untaken, if there are any, so the instruction counts as not modelled.
    pub fn take(statement: &mut Statement) -> Option<Dpp> {
        Some(Dpp {
            source: dpp_pattern(statement)?,
            rows: number(statement.take("row_mask")?)? as u64,
            banks: number(statement.take("bank_mask")?)? as u64,
            missing_is_zero: statement.take("bound_ctrl").is_some(),
            reads_inactive: statement.take("fi") == Some("1"),
        })
    }

    /// The value that each lane works on, if it does any work.
    pub fn read(&self, wave: &Wave, from: Operand) -> [Option<u64>; MOST_LANES] {
        let offered = offered(wave, from, self.reads_inactive);
        std::array::from_fn(|lane| {
            let takes_part = self.rows >> (lane / ROW) & self.banks >> (lane % ROW / 4) & 1 == 1;
            let value = (self.source)(lane).and_then(|source| *offered.get(source)?);
            value.or(self.missing_is_zero.then_some(0)).filter(|_| takes_part)
        })
    }
}

fn dpp_pattern(statement: &mut Statement) -> Option<Pattern<Option<usize>>> {
    if let Some(list) = statement.take("quad_perm") {
        let picks = Vec::from_iter(list.chars().filter_map(|it| it.to_digit(4)));
        return Some(Box::new(move |lane| Some(lane & !3 | picks[lane % 4] as usize)));
    }
    type Source = fn(usize, usize) -> Option<usize>;
    let patterns: [(&str, Source); 12] = [
        ("row_shl", |lane, n| (lane % ROW + n < ROW).then_some(lane + n)),
        ("row_shr", |lane, n| (lane % ROW >= n).then(|| lane - n)),
        ("row_ror", |lane, n| Some(lane - lane % ROW + (lane + ROW - n) % ROW)),
        ("row_mirror", |lane, _| Some(lane ^ 15)),
        ("row_half_mirror", |lane, _| Some(lane ^ 7)),
        ("row_share", |lane, n| Some(lane - lane % ROW + n)),
        ("row_xmask", |lane, n| Some(lane ^ n)),
        // Lane 15 of each row goes to the next row, or lane 31 to the upper half.
        ("row_bcast", |lane, n| (lane & !n).checked_sub(1)),
        ("wave_shl", |lane, _| Some(lane + 1)),
        ("wave_shr", |lane, _| lane.checked_sub(1)),
        ("wave_rol", |lane, _| Some((lane + 1) % MOST_LANES)),
        ("wave_ror", |lane, _| Some((lane + MOST_LANES - 1) % MOST_LANES)),
    ];
    let (amount, source) =
        patterns.into_iter().find_map(|(name, source)| Some((statement.take(name)?, source)))?;
    let amount = amount.parse().unwrap_or(0);
    Some(Box::new(move |lane| source(lane, amount)))
}

/// Counts the bits below each lane's own in the half of a mask that starts at lane `first`.
fn count_lower_lanes(operands: [Option<Operand>; 3], first: u32) -> Option<Action> {
    with(operands, move |wave, [to, mask, addend]| {
        for lane in wave.active_lanes() {
            let lower = field(wave.bits(mask, lane) as u32, 0, (lane as u32).saturating_sub(first));
            wave.write(to, lane, wave.bits(addend, lane).wrapping_add(lower.count_ones().into()));
        }
    })
}
