//! Splits an instruction's text into mnemonic, operands and modifiers.

use super::operation::Kind;
use super::wave::{ACCUMULATORS, EXEC, FLAT_SCRATCH, M0, PRIVATE_BASE, SHARED_BASE, VCC};

#[derive(Clone, Copy)]
pub enum Place {
    Scalar(usize),
    Vector(usize),
    /// An inline constant, or an offset.
    Integer(i64),
    /// A constant in hexadecimal, which its type may have to widen.
    Literal(u64),
    Float(f64),
    /// The condition code.
    Scc,
    Off,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub place: Place,
    /// How many consecutive registers it names.
    pub count: usize,
    pub negate: bool,
    pub absolute: bool,
    pub sign_extend: bool,
}

impl Operand {
    pub const fn new(place: Place, count: usize) -> Operand {
        Operand { place, count, negate: false, absolute: false, sign_extend: false }
    }

    fn parse(text: &str) -> Option<Operand> {
        let inside = |open, close| Operand::parse(text.strip_prefix(open)?.strip_suffix(close)?);
        let constant = |place| Some(Operand::new(place, 1));
        if let Some(number) = number(text) {
            let is_literal = text.starts_with("0x");
            constant(if is_literal {
                Place::Literal(number as u64)
            } else {
                Place::Integer(number)
            })
        } else if let Ok(float) = text.parse() {
            constant(Place::Float(float))
        } else if let Some(operand) = inside("-", "").or_else(|| inside("neg(", ")")) {
            Some(Operand { negate: true, ..operand })
        } else if let Some(operand) = inside("lit(", ")") {
            Some(operand)
        } else if let Some(operand) = inside("|", "|") {
            Some(Operand { absolute: true, ..operand })
        } else if let Some(operand) = inside("sext(", ")") {
            Some(Operand { sign_extend: true, ..operand })
        } else {
            named(text).or_else(|| numbered(text)).map(|(place, count)| Operand::new(place, count))
        }
    }

    /// The operand that starts `offset` registers later. Constants stay as they are.
    pub fn shifted(self, offset: usize) -> Operand {
        let place = match self.place {
            Place::Scalar(first) => Place::Scalar(first + offset),
            Place::Vector(first) => Place::Vector(first + offset),
            constant => constant,
        };
        Operand { place, ..self }
    }

    /// Applies `-` and `| |` to a number of this `kind`.
    pub fn with_sign(self, bits: u64, kind: Kind) -> u64 {
        let Some(sign) = kind.sign_bit() else { return bits };
        bits & !(u64::from(self.absolute) << sign) ^ u64::from(self.negate) << sign
    }

    /// The `index`th run of `count` registers.
    pub fn part(self, index: usize, count: usize) -> Operand {
        Operand { count, ..self.shifted(index * count) }
    }
}

fn named(text: &str) -> Option<(Place, usize)> {
    Some(match text {
        "vcc" => (Place::Scalar(VCC), 2),
        "vcc_lo" => (Place::Scalar(VCC), 1),
        "vcc_hi" => (Place::Scalar(VCC + 1), 1),
        "exec" => (Place::Scalar(EXEC), 2),
        "exec_lo" => (Place::Scalar(EXEC), 1),
        "exec_hi" => (Place::Scalar(EXEC + 1), 1),
        "flat_scratch_lo" => (Place::Scalar(FLAT_SCRATCH), 1),
        "flat_scratch_hi" => (Place::Scalar(FLAT_SCRATCH + 1), 1),
        "m0" => (Place::Scalar(M0), 1),
        "src_scc" => (Place::Scc, 1),
        "src_shared_base" => (Place::Integer(SHARED_BASE as i64), 2),
        "src_private_base" => (Place::Integer(PRIVATE_BASE as i64), 2),
        "off" | "null" => (Place::Off, 0),
        _ => return None,
    })
}

/// Reads `v7` or `s[4:5]`.
fn numbered(text: &str) -> Option<(Place, usize)> {
    let (file, range) = text.split_at_checked(1)?;
    let range = range.trim_matches(['[', ']']);
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    let place = match file {
        "s" => Place::Scalar(first),
        "v" => Place::Vector(first),
        "a" => Place::Vector(ACCUMULATORS + first),
        _ => return None,
    };
    Some((place, last + 1 - first))
}

pub fn number(text: &str) -> Option<i64> {
    match text.split_once("0x") {
        Some(("", digits)) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
        Some(("-", digits)) => i64::from_str_radix(digits, 16).ok().map(|value| -value),
        _ => text.parse().ok(),
    }
}

/// GFX10 has renamed some instructions without changing them.
pub fn with_gfx9_name(text: &str) -> String {
    let renamed = [
        ("_nc_", "_"),
        ("v_add_co_ci_", "v_addc_co_"),
        ("v_sub_co_ci_", "v_subb_co_"),
        ("v_subrev_co_ci_", "v_subbrev_co_"),
    ];
    renamed.into_iter().fold(text.to_owned(), |text, (new, old)| text.replacen(new, old, 1))
}

pub struct Statement<'a> {
    /// Without the suffix that only names the encoding.
    pub mnemonic: &'a str,
    pub words: Vec<&'a str>,
    modifiers: Vec<(&'a str, &'a str)>,
}

impl<'a> Statement<'a> {
    pub fn parse(text: &'a str) -> Statement<'a> {
        let (mnemonic, rest) = text.split_once(' ').unwrap_or((text, ""));
        let mnemonic =
            ["_e32", "_e64", "_sdwa", "_dpp"].iter().fold(mnemonic, |m, s| m.trim_end_matches(s));
        let mut words: Vec<&str> = rest.split(", ").collect();
        let mut tail = words.pop().unwrap_or_default().split_whitespace();
        words.extend(tail.next());
        let modifiers = tail.map(|word| word.split_once(':').unwrap_or((word, ""))).collect();
        Statement { mnemonic, words, modifiers }
    }

    pub fn operand(&self, index: usize) -> Option<Operand> {
        Operand::parse(self.words.get(index)?)
    }

    pub fn operands(&self) -> Option<Vec<Operand>> {
        self.words.iter().map(|word| Operand::parse(word)).collect()
    }

    /// Removes a modifier and returns its value. One that nobody takes is not modelled.
    pub fn take(&mut self, name: &str) -> Option<&'a str> {
        let index = self.modifiers.iter().position(|modifier| modifier.0 == name)?;
        Some(self.modifiers.remove(index).1)
    }

    /// Takes an offset, which is zero if absent.
    pub fn take_offset(&mut self, name: &str) -> Option<u64> {
        self.take(name).map_or(Some(0), number).map(|offset| offset as u64)
    }

    /// Takes a list such as `op_sel:[0,1]`, which has an item for each source and then the result.
    pub fn take_switches(&mut self, name: &str) -> Option<Vec<bool>> {
        Some(self.take(name)?.split(',').map(|item| item.contains('1')).collect())
    }

    pub fn ignore_modifiers(&mut self) {
        self.modifiers.clear();
    }

    pub fn all_modifiers_taken(&self) -> bool {
        self.modifiers.is_empty()
    }
}
