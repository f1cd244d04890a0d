//! What each instruction on floating-point numbers computes.

use std::f64::consts::TAU;
use std::num::FpCategory;

use super::half::Half;
use super::operation::{Kind, Operation, Value, operations};

const BELOW_ONE: f32 = 1.0 - f32::EPSILON / 2.0;

pub fn find(mnemonic: &str) -> Option<Operation> {
    float(mnemonic)
}

/// An instruction on halves does what its wider twin does, and rounds the result.
pub fn for_halves(mnemonic: &str, find: fn(&str) -> Option<Operation>) -> Option<Operation> {
    let name = mnemonic.strip_suffix("_f16")?;
    let twin = find(&format!("{name}_f64")).or_else(|| find(&format!("{name}_f32")))?;
    let Operation { sources, value, has_flag, apply } = twin;
    let kind = sources[0];
    if sources.iter().chain(&value).any(|other| *other != kind) {
        return None;
    }
    let widen = move |bits| match (kind, Half::from_register(bits)) {
        (Kind::F64, Half(number)) => number.to_register(),
        (_, Half(number)) => (number as f32).to_register(),
    };
    let narrow = move |bits| match kind {
        Kind::F64 => Half(f64::from_register(bits)).to_register(),
        _ => Half(f32::from_register(bits).into()).to_register(),
    };
    Some(Operation {
        sources: vec![Kind::F16; sources.len()],
        value: value.map(|_| Kind::F16),
        has_flag,
        apply: Box::new(move |halves| {
            let (result, flag) = apply(halves.map(widen));
            (narrow(result), flag)
        }),
    })
}

operations! { float:
    "v_add_f32" (a: f32, b: f32) => a + b;
    "v_add_f64" (a: f64, b: f64) => a + b;
    "v_sub_f32" (a: f32, b: f32) => a - b;
    "v_subrev_f32" (a: f32, b: f32) => b - a;
    "v_mul_f32" (a: f32, b: f32) => a * b;
    "v_mul_f64" (a: f64, b: f64) => a * b;
    "v_fma_f32" | "v_fmac_f32" | "v_fmamk_f32" | "v_fmaak_f32" (a: f32, b: f32, c: f32) =>
        a.mul_add(b, c);
    "v_fma_f64" | "v_fmac_f64" (a: f64, b: f64, c: f64) => a.mul_add(b, c);
    "v_mad_f32" | "v_mac_f32" | "v_madmk_f32" | "v_madak_f32" (a: f32, b: f32, c: f32) => a * b + c;
    "v_min_f32" (a: f32, b: f32) => min(a.into(), b.into()) as f32;
    "v_min_f64" (a: f64, b: f64) => min(a, b);
    "v_max_f32" (a: f32, b: f32) => max(a.into(), b.into()) as f32;
    "v_max_f64" (a: f64, b: f64) => max(a, b);
    "v_min3_f32" (a: f32, b: f32, c: f32) => a.min(b).min(c);
    "v_max3_f32" (a: f32, b: f32, c: f32) => a.max(b).max(c);
    "v_med3_f32" (a: f32, b: f32, c: f32) => a.min(b).max(a.max(b).min(c));
    "v_floor_f32" (a: f32) => a.floor();
    "v_floor_f64" (a: f64) => a.floor();
    "v_ceil_f32" (a: f32) => a.ceil();
    "v_ceil_f64" (a: f64) => a.ceil();
    "v_trunc_f32" (a: f32) => a.trunc();
    "v_trunc_f64" (a: f64) => a.trunc();
    "v_rndne_f32" (a: f32) => a.round_ties_even();
    "v_rndne_f64" (a: f64) => a.round_ties_even();
    "v_ldexp_f32" (a: f32, exponent: i32) => ldexp(a.into(), exponent) as f32;
    "v_ldexp_f64" (a: f64, exponent: i32) => ldexp(a, exponent);
    "v_fract_f32" (a: f32) => if a.is_finite() { (a - a.floor()).min(BELOW_ONE) } else { f32::NAN };
    "v_frexp_mant_f32" (a: f32) => frexp(a.into()).0 as f32;
    "v_frexp_mant_f64" (a: f64) => frexp(a).0;
    "v_frexp_exp_i32_f32" (a: f32) => frexp(a.into()).1;
    "v_frexp_exp_i32_f64" (a: f64) => frexp(a).1;
    "v_ldexp_f16" (a: Half, exponent: i16) => Half(ldexp(a.0, exponent.into()));
    "v_pack_b32_f16" (a: Half, b: Half) => (b.to_register() << 16 | a.to_register()) as u32;
    "v_cmp_class_f16" (a: Half, classes: u32) => in_class(a.classify(), a.0.is_sign_negative(), classes);
    "v_cmp_class_f32" (a: f32, classes: u32) =>
        in_class(a.classify(), a.is_sign_negative(), classes);
    "v_cmp_class_f64" (a: f64, classes: u32) =>
        in_class(a.classify(), a.is_sign_negative(), classes);

    // The hardware's results for these are approximate, and ours are rounded exactly.
    "v_rcp_f32" | "v_rcp_iflag_f32" (a: f32) => a.recip();
    "v_rcp_f64" (a: f64) => a.recip();
    "v_sqrt_f32" (a: f32) => a.sqrt();
    "v_sqrt_f64" (a: f64) => a.sqrt();
    "v_sin_f32" (turns: f32) => (f64::from(turns) * TAU).sin() as f32;
    "v_cos_f32" (turns: f32) => (f64::from(turns) * TAU).cos() as f32;
    "v_rsq_f32" (a: f32) => a.sqrt().recip();
    "v_rsq_f64" (a: f64) => a.sqrt().recip();
    "v_exp_f32" (a: f32) => a.exp2();
    "v_log_f32" (a: f32) => a.log2();

    // Compilers use these only in one sequence, whose result is the correctly rounded quotient. Its
    // last step receives both operands again, so the scaling in the others can be left out.
    "v_div_scale_f32" (a: f32, _divisor: f32, _dividend: f32) => (a, false);
    "v_div_scale_f64" (a: f64, _divisor: f64, _dividend: f64) => (a, false);
    "v_div_fmas_f32" (a: f32, b: f32, c: f32) => a.mul_add(b, c);
    "v_div_fmas_f64" (a: f64, b: f64, c: f64) => a.mul_add(b, c);
    "v_div_fixup_f32" (_estimate: f32, divisor: f32, dividend: f32) => dividend / divisor;
    "v_div_fixup_f64" (_estimate: f64, divisor: f64, dividend: f64) => dividend / divisor;

    "v_cvt_f32_i32" (a: i32) => a as f32;
    "v_cvt_f32_u32" (a: u32) => a as f32;
    "v_cvt_f32_f64" (a: f64) => a as f32;
    "v_cvt_f64_i32" (a: i32) => f64::from(a);
    "v_cvt_f64_u32" (a: u32) => f64::from(a);
    "v_cvt_f64_f32" (a: f32) => f64::from(a);
    "v_cvt_i32_f32" (a: f32) => a as i32;
    "v_cvt_i32_f64" (a: f64) => a as i32;
    "v_cvt_u32_f32" (a: f32) => a as u32;
    "v_cvt_u32_f64" (a: f64) => a as u32;
    "v_cvt_f16_f32" (a: f32) => Half(a.into());
    "v_cvt_f16_i16" (a: i16) => Half(a.into());
    "v_cvt_f16_u16" (a: u16) => Half(a.into());
    "v_cvt_f32_f16" (a: Half) => a.0 as f32;
    "v_cvt_i16_f16" (a: Half) => a.0 as i16;
    "v_cvt_u16_f16" (a: Half) => a.0 as u16;
    "v_cvt_f32_ubyte0" (a: u32) => f32::from(a as u8);
    "v_cvt_f32_ubyte1" (a: u32) => f32::from((a >> 8) as u8);
    "v_cvt_f32_ubyte2" (a: u32) => f32::from((a >> 16) as u8);
    "v_cvt_f32_ubyte3" (a: u32) => f32::from((a >> 24) as u8);
}

/// Unlike Rust's, it says that -0 is less than 0.
fn min(a: f64, b: f64) -> f64 {
    if a == b && a.is_sign_negative() {
        a
    } else if a == b {
        b
    } else {
        a.min(b)
    }
}

fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

/// A fraction from a half up to one, and the power of two that it must be multiplied by.
fn frexp(value: f64) -> (f64, i32) {
    match value.classify() {
        FpCategory::Normal => {
            let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1022;
            (ldexp(value, -exponent), exponent)
        }
        FpCategory::Subnormal => {
            let (fraction, exponent) = frexp(ldexp(value, 64));
            (fraction, exponent - 64)
        }
        _ => (value, 0),
    }
}

/// Scales in three steps, since two to the whole exponent may be out of range.
fn ldexp(value: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-2200, 2200);
    let third = 2f64.powi(exponent / 3);
    value * 2f64.powi(exponent - exponent / 3 * 2) * third * third
}

fn in_class(category: FpCategory, negative: bool, classes: u32) -> bool {
    let distance_from_zero = match category {
        FpCategory::Nan => return classes & 3 != 0,
        FpCategory::Zero => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Normal => 2,
        FpCategory::Infinite => 3,
    };
    let bit = if negative { 5 - distance_from_zero } else { 6 + distance_from_zero };
    classes >> bit & 1 == 1
}
