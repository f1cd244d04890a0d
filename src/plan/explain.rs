//! The planner's merges and refusals, in words.

use super::Unit;
use crate::cargo::manifest::Identity;
use crate::formats::ir::Symbol;
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;

#[derive(Clone, Copy)]
pub(super) enum Cause<'a> {
    Variable(&'a str),
    /// Names the symbol that takes the address.
    FunctionPointer(&'a str),
    SameImage,
    WholeProgram,
}

/// Why two units share an image.
#[derive(Clone)]
pub(crate) struct Reason<'a> {
    pub(super) units: [&'a Unit<'a>; 2],
    pub(super) cause: Cause<'a>,
}

impl Reason<'_> {
    pub fn describe(&self) -> String {
        let [a, b] = self.units.map(Unit::place);
        match self.cause {
            Cause::Variable(name) => format!("{a} and {b} share the variable `{}`", demangle(name)),
            Cause::FunctionPointer(name) => {
                let symbol = demangle(name);
                format!(
                    "{b} calls through a function pointer that {a} may have made, in `{symbol}`"
                )
            }
            Cause::SameImage => format!("{a} and {b} were in one image already"),
            Cause::WholeProgram => format!("{a} and {b} are linked as a whole program"),
        }
    }
}

pub(crate) enum Problem<'a> {
    Undefined { symbol: &'a Symbol, user: &'a Unit<'a>, visible: Vec<&'a Unit<'a>> },
    Duplicate { symbol: &'a Symbol, first: &'a Unit<'a>, second: &'a Unit<'a> },
    MissingTarget { unit: &'a Unit<'a>, wanted_by: &'a Identity, target: Target },
    ConflictingTargets([(&'a Identity, Target); 2]),
    OtherToolchain(&'a Unit<'a>),
    OtherSetting { setting: &'static str, values: [(&'a Unit<'a>, u32); 2] },
    EarlierCall { earlier: &'a Identity, reason: Option<Reason<'a>> },
}
