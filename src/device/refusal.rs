//! Turns the planner's refusals into errors. This is not in the planner, because some of the advice
//! needs a look at the source files, and the planner reads none.

use std::path::Path;

use crate::call::Call;
use crate::cargo::manifest::Identity;
use crate::error::{Choice, Error, LinkCause, Place, Searched, SymbolSort, UndefinedAdvice};
use crate::formats::ir::{Kind, Symbol};
use crate::formats::symbol_name::demangle;
use crate::plan::{Problem, Request, Uncut, Undefined, Unit};
use crate::settings::request::Caller;
use crate::sys::paths;

pub(crate) fn refusal(&Request { library, toolchain, .. }: &Request, problem: &Problem) -> Error {
    let choice = |library: &Identity, value: &str| Choice {
        library: library.label().to_owned(),
        value: value.to_owned(),
    };
    Error::of(match problem {
        Problem::Duplicate { symbol, first, second }
        | Problem::TwoBodies { symbol, first, second } => {
            let ([first, second], name, sort) =
                (places(first, second), demangle(&symbol.name), sort_of(symbol));
            match problem {
                Problem::Duplicate { .. } => LinkCause::DefinedTwice { name, sort, first, second },
                _ => LinkCause::TwoBodies { name, sort, first, second },
            }
        }
        Problem::MissingTarget { unit, wanted_by, target } => LinkCause::MissingTarget {
            user: wanted_by.label().to_owned(),
            target: target.to_string(),
            code: unit.place(),
            built_for: unit.record.variants.iter().map(|it| it.target.to_string()).collect(),
        },
        Problem::ConflictingTargets([(first, first_target), (second, second_target)]) => {
            let first = choice(first, first_target.as_str());
            LinkCause::ConflictingTargets(first, choice(second, second_target.as_str()))
        }
        Problem::OtherToolchain(unit) => LinkCause::OtherToolchain {
            own: choice(library, toolchain),
            other: choice(unit.library, unit.toolchain),
        },
        &Problem::OtherSetting { setting, values } => {
            let [first, second] = values.map(|(unit, _)| unit.place());
            LinkCause::OtherSetting { setting, first, second, values: values.map(|it| it.1) }
        }
        Problem::EarlierCall { earlier, reason } => LinkCause::EarlierCall {
            earlier: earlier.name.clone(),
            later: library.name.clone(),
            reason: reason.as_ref().map(|reason| reason.describe()),
        },
    })
}

/// Where the two units are. If they are in two versions of one crate, the versions are shown too.
fn places<'a>(first: &Unit<'a>, second: &Unit<'a>) -> [Place; 2] {
    let (a, b) = (first.library, second.library);
    [first, second].map(|unit| match a.label() == b.label() && a.version != b.version {
        true => {
            Place { library: format!("{} {}", a.label(), unit.library.version), ..unit.place() }
        }
        false => unit.place(),
    })
}

fn sort_of(symbol: &Symbol) -> SymbolSort {
    match symbol.kind {
        Kind::Kernel => SymbolSort::Kernel,
        Kind::Function => SymbolSort::Function,
        _ => SymbolSort::Variable,
    }
}

/// The error for a link that failed on a symbol that nothing defines, if it did. `names` are those
/// that the linker complained of.
pub(crate) fn undefined(call: Call, uncut: &Uncut, names: &[&str]) -> Option<LinkCause> {
    // lld prints C++ names, and spaces them in its own way.
    let unspaced = |name: &str| name.split(" (.").next().unwrap_or(name).replace(' ', "");
    let is_named = |it: &&Undefined| {
        let demangled = unspaced(&demangle(&it.symbol.name));
        names.iter().any(|name| *name == it.symbol.name || unspaced(name) == demangled)
    };
    let &Undefined { symbol, user } = uncut.undefined.iter().find(is_named)?;
    let name = demangle(&symbol.name);
    // Advice looks for the bare name in sources: `lerp`, from `float geo::lerp<float>(float)`.
    let qualified = name.split(['(', '<']).next().unwrap_or(&name);
    let identifier = qualified.rsplit([':', ' ']).next().unwrap_or(qualified);
    let mentions = |source: &&String| paths::text_in(Path::new(source)).contains(identifier);
    let members = user.record.members.iter().filter(mentions);
    let by_library = uncut.searched.chunk_by(|a, b| a.library.id == b.library.id);
    let searched = by_library
        .map(|units| Searched { library: units[0].library.label().to_owned(), units: units.len() });
    Some(LinkCause::Undefined {
        sort: sort_of(symbol),
        user: user.place(),
        mentioned_in: members.map(|member| within(user.library, member)).collect(),
        searched: searched.collect(),
        advice: advice(call, symbol, user, &mentions),
        name,
    })
}

/// `mentions` tells whether a source has the symbol's name in its text.
fn advice(
    call: Call,
    symbol: &Symbol,
    user: &Unit,
    mentions: &dyn Fn(&&String) -> bool,
) -> UndefinedAdvice {
    let request = call.request;
    let own_ordinary: Vec<_> = (request.sources.files.iter())
        .filter(|source| !request.is_relocatable(source))
        .map(|source| paths::text(&source.path))
        .collect();
    let received = call.received.iter().map(|it| (&it.identity, &it.ordinary_sources));
    let ordinary = [(call.library, &own_ordinary)].into_iter().chain(received).find_map(
        |(library, sources)| {
            let file = within(library, sources.iter().find(mentions)?);
            Some(Place { file, library: library.label().to_owned() })
        },
    );
    let disabled = call.received.iter().find(|library| library.disabled);
    if symbol.name.contains(".static.") {
        UndefinedAdvice::LostStatic
    } else if let Some(place) = ordinary {
        UndefinedAdvice::OrdinarySource(place)
    } else if let Some(library) = disabled {
        UndefinedAdvice::DisabledLibrary(library.label().to_owned())
    } else if request.options.no_default_device_libs && symbol.name.starts_with("__oc") {
        UndefinedAdvice::DefaultDeviceLibs
    } else if request.caller == Caller::LinkCommand {
        UndefinedAdvice::AddArchive
    } else if call.package.has_links || !user.library.same_script(call.library) {
        UndefinedAdvice::AddSourceOrDefer(call.library.label().to_owned())
    } else {
        UndefinedAdvice::AddSource
    }
}

fn within(library: &Identity, source: &str) -> String {
    paths::text(Path::new(source).strip_prefix(&library.root).unwrap_or(Path::new(source)))
}
