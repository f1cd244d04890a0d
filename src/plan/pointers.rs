//! What an image does with addresses that are valid in it alone, as far as the host can carry them
//! to another image.

use std::collections::BTreeSet;

use super::image::Claim;
use super::program::GlobalName;
use crate::formats::digest::Digest;
use crate::formats::ir::{Binding, Kind, Symbol, Traffic};

/// The name of the claim about the addresses of functions.
pub(super) const CLAIM: &str = "who_holds_device_function_pointers";

/// An image's part in the exchange of function pointers. The greatest among its units counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// Its code is not understood, but shows no call through a pointer.
    MayGive,
    Calls,
    Gives,
}

impl Part {
    /// Only images that all do the same harmless thing may be in one program.
    pub fn claim(self) -> Claim {
        match self {
            Self::MayGive => Claim::Choice(Digest::of("may give")),
            Self::Calls => Claim::Choice(Digest::of("calls")),
            Self::Gives => Claim::Sole,
        }
    }
}

/// Gathered over all that a unit's roots reach.
#[derive(Default)]
pub(super) struct Pointers<'a> {
    part: Option<Part>,
    /// Through the parameters of kernels, through variables, and as numbers.
    direct: Option<Traffic>,
    /// Through the functions to which another source may hand a kernel's parameter.
    in_functions: Option<Traffic>,
    is_handed_on: bool,
    pub escaping_constants: BTreeSet<GlobalName<'a>>,
}

impl<'a> Pointers<'a> {
    /// `is_variable` means that the host may read or write it.
    pub fn note(&mut self, symbol: &Symbol, is_variable: bool) {
        self.part = self.part.max(match symbol {
            Symbol { is_guess: true, .. } => Some(Part::MayGive),
            Symbol { takes_address: true, .. } => Some(Part::Gives),
            _ => symbol.calls_indirectly.then_some(Part::Calls),
        });
        if symbol.kind == Kind::Kernel || is_variable {
            self.direct = self.direct.max(Some(symbol.traffic));
            self.is_handed_on |= symbol.hands_on;
        } else if symbol.kind == Kind::Function
            && matches!(symbol.binding, Binding::Strong | Binding::Weak)
        {
            self.in_functions = self.in_functions.max(Some(symbol.traffic));
        }
        self.direct = self.direct.max(symbol.casts_address.then_some(Traffic::Seen));
    }

    fn traffic(&self) -> Traffic {
        self.direct.max(self.in_functions.filter(|_| self.is_handed_on)).unwrap_or(Traffic::Never)
    }

    /// A call into another image can do anything, so here any doubt counts.
    pub fn part(&self) -> Option<Part> {
        self.part.filter(|_| self.traffic() >= Traffic::Possible)
    }

    /// The constants whose addresses the host may see. Here doubt does not count, or crates that
    /// merely read one table could be refused.
    pub fn shown_constants(&self) -> impl Iterator<Item = GlobalName<'a>> {
        self.escaping_constants.iter().copied().filter(|_| self.traffic() == Traffic::Seen)
    }
}
