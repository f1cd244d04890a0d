//! The pieces of C++ that generated programs are made of.
//!
//! Each use of a feature lies in a namespace of its own, and its text has these placeholders:
//!
//! | Text | Becomes |
//! |---|---|
//! | `$I` | A number for this use, for names that a namespace does not keep apart. |
//! | `$M` | This use's own 16 slots of `mail` (see `language.h`), as a `void**`. |
//! | `$N` | A small random number. |
//! | `«a\|b»` | One of the alternatives. |
//!
//! The host functions are called in the order in which they are written, and then again in any
//! order. No feature may break the one-definition rule, or compare the addresses of constants or
//! functions between kernels, which the manual lists as a limit.

mod classes;
mod data;
mod functions;
mod pointers;
mod symbols;

pub struct Feature {
    pub name: &'static str,
    /// Goes into every file that has a part, as a header would.
    pub header: &'static str,
    /// Parts that each may use those before them.
    pub definitions: &'static [&'static str],
    /// Parts that may use all definitions, but not one another.
    pub users: &'static [&'static str],
    pub spread: Spread,
    /// Whether it forces its files into one image. Programs get few of these, because files that
    /// one feature ties together cannot show that another failed to.
    pub ties: bool,
    /// Whether hip-build may link its files uncut.
    pub may_be_uncut: bool,
    /// Whether clang's own link needs `-O2` to accept it.
    pub needs_optimiser: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    /// Its parts may share a file, and may all lie in one ordinary source.
    Anywhere,
    /// Each part has a file of its own.
    Apart,
    /// The same, and each part's crate is or depends on those of the parts before it. The manual
    /// says which of two weak definitions wins only for such crates.
    Stacked,
}

const STATELESS: Feature = Feature {
    name: "",
    header: "",
    definitions: &[],
    users: &[],
    spread: Spread::Anywhere,
    ties: false,
    may_be_uncut: false,
    needs_optimiser: false,
};

const TYING: Feature = Feature { ties: true, ..STATELESS };

pub fn all() -> impl Iterator<Item = &'static Feature> {
    [classes::ALL, data::ALL, functions::ALL, pointers::ALL, symbols::ALL].into_iter().flatten()
}
