//! Why the planner merges units, and why it refuses.

use super::unit::Unit;
use crate::cargo::manifest::Identity;
use crate::formats::ir::Symbol;
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;

#[derive(Clone, Copy)]
pub(super) enum Tie<'a> {
    Variable(&'a str),
    Section(&'a str),
    /// Function pointers may pass between the units. This names a symbol that takes a function's
    /// address.
    FunctionPointer(&'a str),
    FunctionAddresses,
    /// The host may see the address of this constant from both units.
    Address(&'a str),
    SameImage,
    WholeProgram,
    Unregistered,
    Constructors,
    /// This reason and the next do not change behaviour. They only make the program smaller or
    /// quicker to start.
    Bulky(&'a str),
    FewerImages,
}

/// Why two units share an image.
#[derive(Clone)]
pub(crate) struct Reason<'a> {
    pub(super) first: &'a Unit<'a>,
    pub(super) second: &'a Unit<'a>,
    pub(super) tie: Tie<'a>,
}

impl Reason<'_> {
    pub fn describe(&self) -> String {
        let (a, b) = (self.first.place(), self.second.place());
        match self.tie {
            Tie::Variable(name) => format!("{a} and {b} share the variable `{}`", demangle(name)),
            Tie::Section(name) => format!("{a} and {b} share the section `{name}`"),
            Tie::FunctionPointer(name) => format!(
                "{b} calls through a function pointer that {a} may have made, in `{}`",
                demangle(name)
            ),
            Tie::FunctionAddresses => {
                format!("{a} and {b} may both give the host the address of a function")
            }
            Tie::Address(name) => {
                format!("{a} and {b} may both give the host the address of `{}`", demangle(name))
            }
            Tie::SameImage => format!("{a} and {b} were in one image already"),
            Tie::WholeProgram => format!("{a} and {b} are linked as a whole program"),
            Tie::Unregistered => {
                format!("{b} has code or data to keep, and only {a} loads an image")
            }
            Tie::Constructors => {
                format!("{a} is linked uncut with {b}, whose constructors must run once")
            }
            Tie::Bulky(name) => {
                format!("{a} and {b} share one copy of the large `{}`", demangle(name))
            }
            Tie::FewerImages => {
                format!("{a} and {b} share an image, so that the program starts sooner")
            }
        }
    }
}

/// A symbol that some code uses and no unit defines. That is an error unless the optimiser removes
/// the use, so only the link can tell.
#[derive(Clone)]
pub(crate) struct Undefined<'a> {
    pub symbol: &'a Symbol,
    pub user: &'a Unit<'a>,
}

pub(crate) enum Problem<'a> {
    Duplicate { symbol: &'a Symbol, first: &'a Unit<'a>, second: &'a Unit<'a> },
    TwoBodies { symbol: &'a Symbol, first: &'a Unit<'a>, second: &'a Unit<'a> },
    MissingTarget { unit: &'a Unit<'a>, wanted_by: &'a Identity, target: Target },
    ConflictingTargets([(&'a Identity, Target); 2]),
    OtherToolchain(&'a Unit<'a>),
    OtherSetting { setting: &'static str, values: [(&'a Unit<'a>, u32); 2] },
    EarlierCall { earlier: &'a Identity, reason: Option<Reason<'a>> },
}
