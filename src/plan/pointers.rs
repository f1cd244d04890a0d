//! Finds the addresses on the GPU that an image may give to the host or take from it. Each image
//! has its own copy of a function or a constant, so the host must not carry such an address to
//! another image.

use std::collections::BTreeMap;

use super::image::Claim;
use super::program::GlobalName;
use crate::formats::digest::Digest;
use crate::formats::ir::{Binding, Escape, Kind, Symbol, Traffic};

/// The name of the claim about the addresses of functions.
pub(super) const CLAIM: &str = "who_holds_device_function_pointers";

/// An image's part in the exchange of function pointers. The greatest among its units counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Calls,
    Gives,
}

impl Part {
    /// Images that only call through pointers may be in one program, since none has an address to give.
    pub fn claim(self) -> Claim {
        match self {
            Self::Calls => Claim::Choice(Digest::of("calls")),
            Self::Gives => Claim::Sole,
        }
    }
}

/// What happens to addresses in all the code that a unit's roots reach.
#[derive(Default)]
pub(super) struct Pointers<'a> {
    part: Option<Part>,
    /// What can pass to and from the host through kernels' parameters, through variables, and as
    /// numbers.
    direct: Option<Traffic>,
    /// What can pass through functions to which another source may hand a kernel's parameter.
    in_functions: Option<Traffic>,
    is_handed_on: bool,
    /// The constants that are copied into each image, with the most that happens to each one's address.
    constants: BTreeMap<GlobalName<'a>, Escape>,
    pub shows_received: bool,
}

impl<'a> Pointers<'a> {
    /// Takes one more symbol into account. `is_variable` means that the host may read or write it.
    pub fn note(&mut self, symbol: &Symbol, is_variable: bool) {
        self.part = self.part.max(match symbol {
            Symbol { is_guess: true, .. } => None,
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
        self.direct = self.direct.max(symbol.casts_address.then_some(Traffic::Possible));
        self.shows_received |= symbol.shows_received;
    }

    pub fn note_constant(&mut self, constant: GlobalName<'a>, escape: Escape) {
        let most = self.constants.entry(constant).or_default();
        *most = escape.max(*most);
    }

    /// Whether any address could pass between these kernels and the host.
    fn has_traffic(&self) -> bool {
        self.direct.max(self.in_functions.filter(|_| self.is_handed_on)) == Some(Traffic::Possible)
    }

    pub fn part(&self) -> Option<Part> {
        self.part.filter(|_| self.has_traffic())
    }

    /// The constants whose addresses the host may see.
    pub fn shown_constants(&self) -> impl Iterator<Item = GlobalName<'a>> {
        let least = if self.shows_received { Escape::Passed } else { Escape::Shown };
        let shown = self
            .constants
            .iter()
            .filter(move |&(_, &escape)| escape >= least && self.has_traffic());
        shown.map(|(&constant, _)| constant)
    }
}
