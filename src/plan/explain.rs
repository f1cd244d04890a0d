//! The planner's merges and refusals, in words.

use super::Unit;
use crate::cargo::manifest::Library;
use crate::error::{Error, ErrorKind};
use crate::formats::ir::{Kind, Symbol};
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

impl<'a> Reason<'a> {
    pub fn symbol(&self) -> Option<&'a str> {
        match self.cause {
            Cause::Variable(name) | Cause::FunctionPointer(name) => Some(name),
            Cause::SameImage | Cause::WholeProgram => None,
        }
    }

    /// `symbol` is [`Reason::symbol`], demangled.
    pub fn describe(&self, symbol: &str) -> String {
        let [a, b] = self.units.map(place);
        match self.cause {
            Cause::Variable(_) => format!("{a} and {b} share the variable `{symbol}`"),
            Cause::FunctionPointer(_) => {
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
    Undefined { symbol: &'a Symbol, user: &'a Unit<'a> },
    Duplicate { symbol: &'a Symbol, units: [&'a Unit<'a>; 2] },
    MissingTarget { unit: &'a Unit<'a>, wanted_by: &'a Library, target: Target },
    ConflictingTargets([(&'a Library, Target); 2]),
    OtherToolchain(&'a Unit<'a>),
    OtherSetting { setting: &'static str, values: [(&'a Unit<'a>, u32); 2] },
    EarlierCall { earlier: &'a Library, reason: Option<Reason<'a>> },
}

impl<'a> Problem<'a> {
    pub fn symbol(&self) -> Option<&'a str> {
        match self {
            Self::Undefined { symbol, .. } | Self::Duplicate { symbol, .. } => Some(&symbol.name),
            Self::EarlierCall { reason, .. } => reason.as_ref()?.symbol(),
            _ => None,
        }
    }

    /// The error for the build of `library`. `name` is [`Problem::symbol`], demangled.
    pub fn to_error(&self, library: &Library, name: &str) -> Error {
        let link = |message: String| Error::new(ErrorKind::Link, message);
        let arch = |message: String| {
            Error::new(ErrorKind::Architecture, message)
                .help("give both crates the same targets: HIP_BUILD_ARCH sets them for every crate")
        };
        match self {
            Self::Undefined { symbol, user } => {
                let verb = if is_code(symbol) { "calls" } else { "uses" };
                link(format!("`{}` {verb} a {} that nothing defines: {name}", user.library.label(), noun(symbol)))
                    .detail(format!("used in {}", user.record.source))
            }
            Self::Duplicate { symbol, units } => link(format!("a {} is defined twice: {name}", noun(symbol)))
                .details(units.map(|unit| format!("defined in {}", place(unit))))
                .help("keep one definition, or make them `static`, `inline` or weak"),
            Self::MissingTarget { unit, wanted_by, target } => {
                let built: Vec<_> = unit.record.variants.iter().map(|variant| variant.target.as_str()).collect();
                let (user, owner) = (wanted_by.label(), unit.library.label());
                arch(format!("`{user}` needs device code of `{owner}` for {target}, but that was built for {}", built.join(", ")))
                    .detail(format!("the code is in {}", unit.record.source))
            }
            Self::ConflictingTargets([(a, first), (b, second)]) => arch(format!(
                "`{}` ({first}) and `{}` ({second}) must share an image, which cannot hold both targets",
                a.label(),
                b.label()
            )),
            Self::OtherToolchain(unit) => {
                let (own, other) = (library.label(), unit.library.label());
                Error::new(ErrorKind::Toolchain, format!("`{own}` links device code of `{other}`, which another toolchain built"))
                    .details([library, unit.library].map(|each| format!("{}: {}", each.label(), each.toolchain)))
                    .help("use one compiler for both: HIP_BUILD_CLANG sets it for every crate")
            }
            Self::OtherSetting { setting, values } => {
                let [a, b] = values.map(|(unit, _)| unit.library.label());
                link(format!("device code of `{a}` and `{b}` is linked together, but differs in its {setting}"))
                    .details(values.map(|(unit, value)| format!("{}: {value}", place(unit))))
                    .help(format!("compile both with the same {setting}: HIP_BUILD_FLAGS reaches every crate"))
            }
            Self::EarlierCall { earlier, reason } => link(format!(
                "`compile(\"{}\")` would have to relink what `compile(\"{}\")` linked earlier in this script",
                library.name, earlier.name
            ))
            .detail(reason.as_ref().map_or("it overrides a weak definition".to_owned(), |reason| reason.describe(name)))
            .help("use one `compile` for the sources of both"),
        }
    }
}

fn place(unit: &Unit) -> String {
    format!("{} ({})", unit.record.source, unit.library.label())
}

fn is_code(symbol: &Symbol) -> bool {
    matches!(symbol.kind, Kind::Kernel | Kind::Function)
}

fn noun(symbol: &Symbol) -> &'static str {
    match symbol.kind {
        Kind::Kernel => "kernel",
        Kind::Function => "device function",
        Kind::Variable | Kind::Constant => "device variable",
    }
}
