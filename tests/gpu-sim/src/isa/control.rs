//! Branches, calls, barriers, and the instructions that look across lanes or registers.

use super::operation::Kind;
use super::syntax::{Operand, Place, Statement, number};
use super::table::{self, field};
use super::wave::{EXEC, LANES, M0, PRIVATE_BASE, SHARED_BASE, State, VCC, Wave};
use super::{Action, action};

pub fn decode(statement: &mut Statement) -> Option<Action> {
    let [a, b, c] = [0, 1, 2].map(|index| statement.operand(index));
    match statement.mnemonic {
        // Memory operations finish at once, and there are no caches.
        "s_nop" | "s_waitcnt" | "buffer_wbinvl1" | "buffer_wbinvl1_vol" | "buffer_wbl2"
        | "buffer_invl2" => {
            statement.ignore_modifiers();
            on_wave(|_| {})
        }
        "s_endpgm" => on_wave(|wave| wave.state = State::Ended),
        "s_barrier" => on_wave(|wave| wave.state = State::AtBarrier),
        "s_trap" => action(|_| Err("the kernel trapped".into())),

        "s_branch" => branch(statement, |_| true),
        "s_cbranch_scc0" => branch(statement, |wave| !wave.scc),
        "s_cbranch_scc1" => branch(statement, |wave| wave.scc),
        "s_cbranch_vccz" => branch(statement, |wave| wave.mask(VCC) == 0),
        "s_cbranch_vccnz" => branch(statement, |wave| wave.mask(VCC) != 0),
        "s_cbranch_execz" => branch(statement, |wave| wave.mask(EXEC) == 0),
        "s_cbranch_execnz" => branch(statement, |wave| wave.mask(EXEC) != 0),
        "s_getpc_b64" => with([a], |wave, [to]| wave.write(to, 0, wave.pc)),
        "s_setpc_b64" => with([a], |wave, [target]| wave.pc = wave.bits(target, 0)),
        "s_swappc_b64" => with([a, b], |wave, [link, target]| {
            let target = wave.bits(target, 0);
            wave.write(link, 0, wave.pc);
            wave.pc = target;
        }),

        "s_getreg_b32" => {
            let (base, to) = match statement.words[1..] {
                ["hwreg(HW_REG_SH_MEM_BASES", "0", "16)"] => (PRIVATE_BASE, a?),
                ["hwreg(HW_REG_SH_MEM_BASES", "16", "16)"] => (SHARED_BASE, a?),
                _ => return None,
            };
            on_wave(move |wave| wave.write(to, 0, base >> 48))
        }
        "s_set_gpr_idx_on" => {
            let indexed = ["SRC0", "SRC1", "SRC2", "DST"].map(|it| statement.words[1].contains(it));
            with([a], move |wave, [index]| {
                let offset = wave.bits(index, 0) as u8 as usize;
                wave.register_offsets = indexed.map(|indexed| if indexed { offset } else { 0 });
            })
        }
        "s_set_gpr_idx_off" => on_wave(|wave| wave.register_offsets = [0; 4]),
        "s_movrels_b32" | "s_movrels_b64" => with([a, b], |wave, [to, from]| {
            let offset = wave.bits(Operand::new(Place::Scalar(M0), 1), 0) as usize;
            wave.write(to, 0, wave.bits(from.shifted(offset), 0));
        }),

        "v_readfirstlane_b32" => with([a, b], |wave, [to, from]| {
            wave.write(to, 0, wave.bits(from, wave.active_lanes().next().unwrap_or(0)));
        }),
        "v_readlane_b32" => with([a, b, c], |wave, [to, from, lane]| {
            wave.write(to, 0, wave.bits(from, wave.bits(lane, 0) as usize % LANES));
        }),
        "v_writelane_b32" => with([a, b, c], |wave, [to, from, lane]| {
            wave.write(to, wave.bits(lane, 0) as usize % LANES, wave.bits(from, 0));
        }),
        "v_mbcnt_lo_u32_b32" => count_lower_lanes([a, b, c], 0),
        "v_mbcnt_hi_u32_b32" => count_lower_lanes([a, b, c], 32),
        "ds_bpermute_b32" => {
            let offset = statement.take_offset("offset")?;
            with([a, b, c], move |wave, [to, address, from]| {
                let mut offered = [0; LANES];
                wave.active_lanes().for_each(|lane| offered[lane] = wave.bits(from, lane));
                for lane in wave.active_lanes() {
                    let source = (wave.bits(address, lane) + offset) as usize / 4 % LANES;
                    wave.write(to, lane, offered[source]);
                }
            })
        }

        mnemonic => {
            let operation =
                table::find(&format!("{}_b64", mnemonic.strip_suffix("_saveexec_b64")?))?;
            with([a, b], move |wave, [saved, mask]| {
                let old = wave.mask(EXEC);
                let (new, any) = (operation.apply)([wave.read(mask, 0, Kind::U64), old, 0]);
                wave.write(saved, 0, old);
                wave.set_exec(new);
                wave.scc = any;
            })
        }
    }
}

fn on_wave(body: impl Fn(&mut Wave) + Send + 'static) -> Option<Action> {
    action(move |machine| {
        body(machine.wave);
        Ok(())
    })
}

/// Like `on_wave`, if all the operands were understood.
fn with<const N: usize>(
    operands: [Option<Operand>; N],
    body: impl Fn(&mut Wave, [Operand; N]) + Send + 'static,
) -> Option<Action> {
    let operands = operands.into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()?;
    on_wave(move |wave| body(wave, operands))
}

fn branch(statement: &Statement, taken: fn(&Wave) -> bool) -> Option<Action> {
    let distance = 4 * i64::from(number(statement.words.first()?)? as i16);
    on_wave(move |wave| {
        if taken(wave) {
            wave.pc = wave.pc.wrapping_add_signed(distance);
        }
    })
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
