//! Branches, calls, barriers, and the instructions that index registers.

use super::operation::Kind;
use super::syntax::{Operand, Place, Statement, number};
use super::table;
use super::wave::{EXEC, M0, PRIVATE_BASE, SHARED_BASE, State, VCC, Wave};
use super::{Action, action};

pub fn decode(statement: &mut Statement) -> Option<Action> {
    let [a, b] = [0, 1].map(|index| statement.operand(index));
    match statement.mnemonic {
        // Memory operations finish at once, and there are no caches.
        "s_nop" | "s_waitcnt" | "buffer_wbinvl1" | "buffer_wbinvl1_vol" | "buffer_wbl2"
        | "buffer_invl2" | "buffer_gl0_inv" | "buffer_gl1_inv" | "s_waitcnt_vscnt"
        | "s_waitcnt_depctr" | "s_clause" | "s_inst_prefetch" | "s_sleep" => {
            statement.ignore_modifiers();
            on_wave(|_| {})
        }
        // The simulator finds each lane's stack without being told where it is.
        "s_setreg_b32" if statement.words[0].starts_with("hwreg(HW_REG_FLAT_SCR_") => {
            on_wave(|_| {})
        }
        "s_setreg_imm32_b32" => match statement.words[..] {
            // Rounds halves and doubles to the nearest, which is all that the simulator does.
            ["hwreg(HW_REG_MODE", "2", "2)", "0"] => on_wave(|_| {}),
            // Switches the flushing of subnormal floats. The simulator never flushes them.
            ["hwreg(HW_REG_MODE", "4", "2)", _] => on_wave(|_| {}),
            _ => None,
        },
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

        "v_movrels_b32" | "v_movreld_b32" => {
            let shifts_source = statement.mnemonic == "v_movrels_b32";
            with([a, b], move |wave, [to, from]| {
                let offset = wave.bits(Operand::new(Place::Scalar(M0), 1), 0) as usize;
                let (to, from) = match shifts_source {
                    true => (to, from.shifted(offset)),
                    false => (to.shifted(offset), from),
                };
                wave.active_lanes().for_each(|lane| wave.write(to, lane, wave.bits(from, lane)));
            })
        }

        mnemonic => {
            let (name, width) = mnemonic.split_once("_saveexec")?;
            let operation = table::find(&format!("{name}{width}"))?;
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

pub fn on_wave(body: impl Fn(&mut Wave) + Send + 'static) -> Option<Action> {
    action(move |machine| {
        body(machine.wave);
        Ok(())
    })
}

/// Like `on_wave`, if all the operands were understood.
pub fn with<const N: usize>(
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
