//! What each arithmetic instruction computes. Those on floating-point numbers are in `floats`.
//!
//! A source that the instruction's text leaves out is the condition code if it is a `bool`, and
//! otherwise the destination's old value.

use std::cmp::Ordering;

use super::floats;
use super::operation::{Operation, Value, operations};

pub fn find(mnemonic: &str) -> Option<Operation> {
    let tables = [scalar, integer, floats::find, comparison];
    tables
        .into_iter()
        .find_map(|table| table(mnemonic))
        .or_else(|| floats::for_halves(mnemonic, find))
}

operations! { scalar:
    "s_movk_i32" | "s_sext_i32_i16" (a: i16) => i32::from(a);
    "s_sext_i32_i8" (a: i8) => i32::from(a);
    "s_mov_b64" (a: u64) => a;
    "s_cselect_b32" (a: u32, b: u32, scc: bool) => if scc { a } else { b };
    "s_cselect_b64" (a: u64, b: u64, scc: bool) => if scc { a } else { b };
    "s_add_i32" (a: i32, b: i32) => a.overflowing_add(b);
    "s_sub_i32" (a: i32, b: i32) => a.overflowing_sub(b);
    "s_addk_i32" (a: i16, old: i32) => old.overflowing_add(a.into());
    "s_mulk_i32" (a: i16, old: i32) => old.wrapping_mul(a.into());
    "s_abs_i32" (a: i32) => nonzero(a.wrapping_abs());
    "s_min_i32" (a: i32, b: i32) => (a.min(b), a < b);
    "s_min_u32" (a: u32, b: u32) => (a.min(b), a < b);
    "s_max_i32" (a: i32, b: i32) => (a.max(b), a > b);
    "s_max_u32" (a: u32, b: u32) => (a.max(b), a > b);
    "s_not_b32" (a: u32) => nonzero(!a);
    "s_not_b64" (a: u64) => nonzero(!a);
    "s_and_b32" (a: u32, b: u32) => nonzero(a & b);
    "s_and_b64" (a: u64, b: u64) => nonzero(a & b);
    "s_or_b32" (a: u32, b: u32) => nonzero(a | b);
    "s_or_b64" (a: u64, b: u64) => nonzero(a | b);
    "s_xor_b32" (a: u32, b: u32) => nonzero(a ^ b);
    "s_xor_b64" (a: u64, b: u64) => nonzero(a ^ b);
    "s_andn2_b32" (a: u32, b: u32) => nonzero(a & !b);
    "s_andn2_b64" (a: u64, b: u64) => nonzero(a & !b);
    "s_orn2_b32" (a: u32, b: u32) => nonzero(a | !b);
    "s_orn2_b64" (a: u64, b: u64) => nonzero(a | !b);
    "s_nand_b32" (a: u32, b: u32) => nonzero(!(a & b));
    "s_nand_b64" (a: u64, b: u64) => nonzero(!(a & b));
    "s_nor_b32" (a: u32, b: u32) => nonzero(!(a | b));
    "s_nor_b64" (a: u64, b: u64) => nonzero(!(a | b));
    "s_xnor_b32" (a: u32, b: u32) => nonzero(!(a ^ b));
    "s_xnor_b64" (a: u64, b: u64) => nonzero(!(a ^ b));
    "s_lshl_b32" (a: u32, by: u32) => nonzero(a.wrapping_shl(by));
    "s_lshl_b64" (a: u64, by: u32) => nonzero(a.wrapping_shl(by));
    "s_lshr_b32" (a: u32, by: u32) => nonzero(a.wrapping_shr(by));
    "s_lshr_b64" (a: u64, by: u32) => nonzero(a.wrapping_shr(by));
    "s_ashr_i32" (a: i32, by: u32) => nonzero(a.wrapping_shr(by));
    "s_ashr_i64" (a: i64, by: u32) => nonzero(a.wrapping_shr(by));
    "s_lshl1_add_u32" (a: u32, b: u32) => carry((u64::from(a) << 1) + u64::from(b));
    "s_lshl2_add_u32" (a: u32, b: u32) => carry((u64::from(a) << 2) + u64::from(b));
    "s_lshl3_add_u32" (a: u32, b: u32) => carry((u64::from(a) << 3) + u64::from(b));
    "s_lshl4_add_u32" (a: u32, b: u32) => carry((u64::from(a) << 4) + u64::from(b));
    "s_bfe_u32" (a: u32, at: u32) => nonzero(field(a, at & 31, at >> 16 & 127) as u32);
    "s_bfe_i32" (a: i32, at: u32) => nonzero(signed_field(a, at & 31, at >> 16 & 127) as i32);
    "s_bfe_u64" (a: u64, at: u32) => nonzero(field(a, at & 63, at >> 16 & 127));
    "s_bfe_i64" (a: i64, at: u32) => nonzero(signed_field(a, at & 63, at >> 16 & 127));
    "s_bcnt1_i32_b32" (a: u32) => nonzero(a.count_ones());
    "s_bcnt1_i32_b64" (a: u64) => nonzero(a.count_ones());
    "s_ff1_i32_b64" (a: u64) => if a == 0 { u32::MAX } else { a.trailing_zeros() };
    "s_flbit_i32_b64" (a: u64) => if a == 0 { u32::MAX } else { a.leading_zeros() };
    "s_brev_b64" (a: u64) => a.reverse_bits();
    "s_bitset0_b32" (bit: u32, old: u32) => old & !1u32.wrapping_shl(bit);
    "s_bitset1_b32" (bit: u32, old: u32) => old | 1u32.wrapping_shl(bit);
    "s_bitcmp0_b32" (a: u32, bit: u32) => a.wrapping_shr(bit) & 1 == 0;
    "s_bitcmp1_b32" (a: u32, bit: u32) => a.wrapping_shr(bit) & 1 == 1;
    "s_bitcmp0_b64" (a: u64, bit: u32) => a.wrapping_shr(bit) & 1 == 0;
    "s_bitcmp1_b64" (a: u64, bit: u32) => a.wrapping_shr(bit) & 1 == 1;
    "s_pack_ll_b32_b16" (a: u32, b: u32) => a & 0xffff | b << 16;
    "s_pack_lh_b32_b16" (a: u32, b: u32) => a & 0xffff | b & !0xffff;
    "s_pack_hh_b32_b16" (a: u32, b: u32) => a >> 16 | b & !0xffff;
}

operations! { integer:
    "s_mov_b32" | "v_mov_b32" | "v_accvgpr_read_b32" | "v_accvgpr_write_b32" | "v_accvgpr_mov_b32"
        (a: u32) => a;
    "v_cndmask_b32" (a: f32, b: f32, pick: bool) => if pick { b } else { a };
    "s_add_u32" | "v_add_co_u32" (a: u32, b: u32) => a.overflowing_add(b);
    "s_sub_u32" | "v_sub_co_u32" (a: u32, b: u32) => a.overflowing_sub(b);
    "v_subrev_co_u32" (a: u32, b: u32) => b.overflowing_sub(a);
    "s_addc_u32" | "v_addc_co_u32" (a: u32, b: u32, c: bool) =>
        carry(u64::from(a) + u64::from(b) + u64::from(c));
    "s_subb_u32" | "v_subb_co_u32" (a: u32, b: u32, c: bool) => borrow(a, b, c);
    "v_subbrev_co_u32" (a: u32, b: u32, c: bool) => borrow(b, a, c);
    "v_add_u32" (a: u32, b: u32) => a.wrapping_add(b);
    "v_sub_u32" (a: u32, b: u32) => a.wrapping_sub(b);
    "v_subrev_u32" (a: u32, b: u32) => b.wrapping_sub(a);
    "v_add_u32 clamp" (a: u32, b: u32) => a.saturating_add(b);
    "v_sub_u32 clamp" (a: u32, b: u32) => a.saturating_sub(b);
    "v_add_i32 clamp" (a: i32, b: i32) => a.saturating_add(b);
    "v_sub_i32 clamp" (a: i32, b: i32) => a.saturating_sub(b);
    "v_dot4_i32_i8" | "v_dot4c_i32_i8" (a: i32, b: i32, sum: i32) => (0..4).fold(sum, |sum, byte| {
        sum.wrapping_add((signed_field(a, 8 * byte, 8) * signed_field(b, 8 * byte, 8)) as i32)
    });
    "v_dot4_u32_u8" (a: u32, b: u32, sum: u32) => (0..4).fold(sum, |sum, byte| {
        sum.wrapping_add((field(a, 8 * byte, 8) * field(b, 8 * byte, 8)) as u32)
    });
    "v_add3_u32" (a: u32, b: u32, c: u32) => a.wrapping_add(b).wrapping_add(c);
    "v_xad_u32" (a: u32, b: u32, c: u32) => (a ^ b).wrapping_add(c);
    "v_sad_u32" (a: u32, b: u32, c: u32) => a.abs_diff(b).wrapping_add(c);
    "s_mul_i32" | "v_mul_lo_u32" (a: u32, b: u32) => a.wrapping_mul(b);
    "s_mul_hi_u32" | "v_mul_hi_u32" (a: u32, b: u32) => ((a as u64 * b as u64) >> 32) as u32;
    "s_mul_hi_i32" | "v_mul_hi_i32" (a: i32, b: i32) => ((a as i64 * b as i64) >> 32) as i32;
    "v_mul_u32_u24" (a: u32, b: u32) => product_u24(a, b) as u32;
    "v_mul_i32_i24" (a: i32, b: i32) => product_i24(a, b) as i32;
    "v_mul_hi_u32_u24" (a: u32, b: u32) => (product_u24(a, b) >> 32) as u32;
    "v_mul_hi_i32_i24" (a: i32, b: i32) => (product_i24(a, b) >> 32) as i32;
    "v_mad_u32_u24" (a: u32, b: u32, c: u32) => c.wrapping_add(product_u24(a, b) as u32);
    "v_mad_i32_i24" (a: i32, b: i32, c: i32) => c.wrapping_add(product_i24(a, b) as i32);
    "v_mad_u64_u32" (a: u32, b: u32, c: u64) => c.overflowing_add(a as u64 * b as u64);
    "v_mad_i64_i32" (a: i32, b: i32, c: i64) => c.overflowing_add(a as i64 * b as i64);
    "v_min_i32" (a: i32, b: i32) => a.min(b);
    "v_min_u32" (a: u32, b: u32) => a.min(b);
    "v_max_i32" (a: i32, b: i32) => a.max(b);
    "v_max_u32" (a: u32, b: u32) => a.max(b);
    "v_min3_i32" (a: i32, b: i32, c: i32) => a.min(b).min(c);
    "v_min3_u32" (a: u32, b: u32, c: u32) => a.min(b).min(c);
    "v_max3_i32" (a: i32, b: i32, c: i32) => a.max(b).max(c);
    "v_max3_u32" (a: u32, b: u32, c: u32) => a.max(b).max(c);
    "v_med3_i32" (a: i32, b: i32, c: i32) => c.clamp(a.min(b), a.max(b));
    "v_med3_u32" (a: u32, b: u32, c: u32) => c.clamp(a.min(b), a.max(b));

    "v_not_b32" (a: u32) => !a;
    "v_and_b32" (a: u32, b: u32) => a & b;
    "v_or_b32" (a: u32, b: u32) => a | b;
    "v_xor_b32" (a: u32, b: u32) => a ^ b;
    "v_xnor_b32" (a: u32, b: u32) => !(a ^ b);
    "v_or3_b32" (a: u32, b: u32, c: u32) => a | b | c;
    "v_xor3_b32" (a: u32, b: u32, c: u32) => a ^ b ^ c;
    "v_and_or_b32" (a: u32, b: u32, c: u32) => a & b | c;
    "v_bfi_b32" (mask: u32, a: u32, b: u32) => mask & a | !mask & b;
    "v_lshlrev_b32" (by: u32, a: u32) => a.wrapping_shl(by);
    "v_lshlrev_b64" (by: u32, a: u64) => a.wrapping_shl(by);
    "v_lshrrev_b32" (by: u32, a: u32) => a.wrapping_shr(by);
    "v_lshrrev_b64" (by: u32, a: u64) => a.wrapping_shr(by);
    "v_ashrrev_i32" (by: u32, a: i32) => a.wrapping_shr(by);
    "v_ashrrev_i64" (by: u32, a: i64) => a.wrapping_shr(by);
    "v_lshl_add_u32" (a: u32, by: u32, c: u32) => a.wrapping_shl(by).wrapping_add(c);
    "v_lshl_or_b32" (a: u32, by: u32, c: u32) => a.wrapping_shl(by) | c;
    "v_add_lshl_u32" (a: u32, b: u32, by: u32) => a.wrapping_add(b).wrapping_shl(by);
    "v_alignbit_b32" (high: u32, low: u32, by: u32) => (join(high, low) >> (by & 31)) as u32;
    "v_perm_b32" (high: u32, low: u32, picks: u32) => permute(join(high, low), picks);
    "v_bfe_u32" (a: u32, at: u32, width: u32) => field(a, at & 31, width & 31) as u32;
    "v_bfe_i32" (a: i32, at: u32, width: u32) => signed_field(a, at & 31, width & 31) as i32;
    "s_bfm_b32" | "v_bfm_b32" (width: u32, at: u32) => ((1u32 << (width & 31)) - 1) << (at & 31);
    "s_brev_b32" | "v_bfrev_b32" (a: u32) => a.reverse_bits();
    "v_bcnt_u32_b32" (a: u32, b: u32) => a.count_ones().wrapping_add(b);
    "s_ff1_i32_b32" | "v_ffbl_b32" (a: u32) => if a == 0 { u32::MAX } else { a.trailing_zeros() };
    "s_flbit_i32_b32" | "v_ffbh_u32" (a: u32) => first_high_bit(a);
    "s_flbit_i32" | "v_ffbh_i32" (a: i32) => first_high_bit((a ^ a >> 31) as u32);

    "v_add_u16" | "v_add_i16" (a: u16, b: u16) => a.wrapping_add(b);
    "v_sub_u16" | "v_sub_i16" (a: u16, b: u16) => a.wrapping_sub(b);
    "v_add_u16 clamp" (a: u16, b: u16) => a.saturating_add(b);
    "v_sub_u16 clamp" (a: u16, b: u16) => a.saturating_sub(b);
    "v_add_i16 clamp" (a: i16, b: i16) => a.saturating_add(b);
    "v_sub_i16 clamp" (a: i16, b: i16) => a.saturating_sub(b);
    "v_subrev_u16" (a: u16, b: u16) => b.wrapping_sub(a);
    "v_mul_lo_u16" (a: u16, b: u16) => a.wrapping_mul(b);
    "v_mad_u16" | "v_mad_legacy_u16" (a: u16, b: u16, c: u16) => a.wrapping_mul(b).wrapping_add(c);
    "v_min_i16" (a: i16, b: i16) => a.min(b);
    "v_min_u16" (a: u16, b: u16) => a.min(b);
    "v_max_i16" (a: i16, b: i16) => a.max(b);
    "v_max_u16" (a: u16, b: u16) => a.max(b);
    "v_med3_i16" (a: i16, b: i16, c: i16) => c.clamp(a.min(b), a.max(b));
    "v_med3_u16" (a: u16, b: u16, c: u16) => c.clamp(a.min(b), a.max(b));
    "v_lshlrev_b16" (by: u32, a: u16) => a.wrapping_shl(by);
    "v_lshrrev_b16" (by: u32, a: u16) => a.wrapping_shr(by);
    "v_ashrrev_i16" (by: u32, a: i16) => a.wrapping_shr(by);
}

/// The relations in the hardware's order, where the bits of an index accept less, equal, greater
/// and unordered.
const RELATIONS: [&str; 15] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt"];

fn comparison(mnemonic: &str) -> Option<Operation> {
    let ["s" | "v", form, relation, operands] = mnemonic.split('_').collect::<Vec<_>>()[..] else {
        return None;
    };
    let relation = if relation == "ne" { "lg" } else { relation };
    let accepted = RELATIONS.iter().position(|name| *name == relation)?;
    Some(match (form, operands) {
        ("cmp", "i16") => compare::<i16, i16>(accepted),
        ("cmp", "u16") => compare::<u16, u16>(accepted),
        ("cmp", "i32") => compare::<i32, i32>(accepted),
        ("cmp", "u32") => compare::<u32, u32>(accepted),
        ("cmp", "i64") => compare::<i64, i64>(accepted),
        ("cmp", "u64") => compare::<u64, u64>(accepted),
        ("cmp", "f32") => compare::<f32, f32>(accepted),
        ("cmp", "f64") => compare::<f64, f64>(accepted),
        ("cmpk", "i32") => compare::<i32, i16>(accepted),
        ("cmpk", "u32") => compare::<u32, u16>(accepted),
        _ => return None,
    })
}

fn compare<A: Value + PartialOrd + From<B>, B: Value>(accepted: usize) -> Operation {
    Operation::new(&[A::KIND, B::KIND], move |[a, b, _]| {
        let bit = match A::from_register(a).partial_cmp(&B::from_register(b).into()) {
            Some(Ordering::Less) => 1,
            Some(Ordering::Equal) => 2,
            Some(Ordering::Greater) => 4,
            None => 8,
        };
        accepted & bit != 0
    })
}

fn nonzero<T: Value>(value: T) -> (T, bool) {
    (value, value.to_register() != 0)
}

fn carry(sum: u64) -> (u32, bool) {
    (sum as u32, sum >> 32 != 0)
}

fn borrow(a: u32, b: u32, borrowed: bool) -> (u32, bool) {
    carry(u64::from(a).wrapping_sub(u64::from(b) + u64::from(borrowed)))
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

pub fn field(value: impl Into<u64>, at: u32, width: u32) -> u64 {
    value.into() >> at & ((1u128 << width) - 1) as u64
}

pub fn signed_field(value: impl Into<i64>, at: u32, width: u32) -> i64 {
    let unused = 64 - width.min(64);
    (value.into() >> at).checked_shl(unused).map_or(0, |high| high >> unused)
}

fn product_u24(a: u32, b: u32) -> u64 {
    field(a, 0, 24) * field(b, 0, 24)
}

fn product_i24(a: i32, b: i32) -> i64 {
    signed_field(a, 0, 24) * signed_field(b, 0, 24)
}

fn first_high_bit(value: u32) -> u32 {
    if value == 0 { u32::MAX } else { value.leading_zeros() }
}

fn permute(bytes: u64, picks: u32) -> u32 {
    u32::from_le_bytes(picks.to_le_bytes().map(|pick| match u32::from(pick) {
        byte @ 0..8 => (bytes >> (8 * byte)) as u8,
        sign @ 8..12 => signed_field(bytes as i64, 16 * (sign - 8) + 15, 1) as u8,
        12 => 0,
        _ => 0xff,
    }))
}
