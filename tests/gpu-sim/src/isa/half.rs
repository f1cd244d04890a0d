//! Half precision, which Rust does not have yet.

use std::num::FpCategory;

use super::operation::{Kind, Value};

/// A number that is rounded to half precision when it goes into a register.
#[derive(Clone, Copy)]
pub struct Half(pub f64);

const FRACTION_BITS: i32 = 10;
const SMALLEST_EXPONENT: i32 = -14;
const SIGN: u64 = 0x8000;
const INFINITY: u64 = 0x7c00;
const NAN: u64 = 0x7e00;

impl Half {
    pub fn classify(self) -> FpCategory {
        match self.0.classify() {
            FpCategory::Normal if self.0.abs() < 2f64.powi(SMALLEST_EXPONENT) => {
                FpCategory::Subnormal
            }
            category => category,
        }
    }
}

impl Value for Half {
    const KIND: Kind = Kind::F16;

    fn from_register(bits: u64) -> Half {
        let (exponent, fraction) = ((bits >> FRACTION_BITS & 31) as i32, (bits & 0x3ff) as f64);
        let step = 2f64.powi(SMALLEST_EXPONENT + (exponent - 1).max(0) - FRACTION_BITS);
        let magnitude = match exponent {
            0 => fraction * step,
            31 if fraction == 0.0 => f64::INFINITY,
            31 => f64::NAN,
            _ => (1024.0 + fraction) * step,
        };
        Half(if bits & SIGN == 0 { magnitude } else { -magnitude })
    }

    fn to_register(self) -> u64 {
        let sign = if self.0.is_sign_negative() { SIGN } else { 0 };
        if self.0.is_nan() {
            return sign | NAN;
        }
        let magnitude = self.0.abs().min(65536.0);
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(SMALLEST_EXPONENT);
        let steps = (magnitude * 2f64.powi(FRACTION_BITS - exponent)).round_ties_even() as u64;
        // A normal number has at least 1024 steps, which add the last one to its exponent's field.
        sign | ((((exponent - SMALLEST_EXPONENT) as u64) << FRACTION_BITS) + steps).min(INFINITY)
    }
}
