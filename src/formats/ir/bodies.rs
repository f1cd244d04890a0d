//! Finds two different bodies of one inline function or template. C++ forbids them, but no linker
//! notices.
//!
//! Equal source gives equal IR only before optimisation, and under the same flags. So each body
//! gets two hashes, called its *wording*: one of its code, and one of the circumstances that may
//! rightly change the code, called its *class*. Only bodies of one class are compared. A body gets
//! no wording if we are unsure what may change it.

use super::module::{GlobalId, Module, Reference, Referent};
use super::summary::{Binding, Summary, Wording};
use crate::formats::digest::Digest;
use crate::sys::os::occurrences;

/// How clang passes a reference to a type that this source has not defined.
const INCOMPLETE_TYPE: &str = "nonnull align 1 %";

/// Adds the wording of each inline function of unoptimised IR. `flags` stands for all that steers
/// the compiler's front end.
pub(crate) fn add_wordings(module: &Module, summary: &mut Summary, flags: Digest) {
    // The toolchain's own functions change with macros that are meant to be set for each source.
    let is_toolchains = |name: &str| {
        name.contains("__") || ["_ZSt", "_ZNSt", "_ZNKSt"].iter().any(|it| name.starts_with(it))
    };
    for symbol in summary.symbols.iter_mut().filter(|it| it.binding == Binding::Inline) {
        let id = module.find(&symbol.name).filter(|&id| module.global(id).is_code());
        symbol.wording =
            id.filter(|_| !is_toolchains(&symbol.name)).and_then(|id| wording(module, id, flags));
    }
}

fn wording(module: &Module, id: GlobalId, flags: Digest) -> Option<Wording> {
    let span = &module.global(id).span;
    let mut copied = span.start + module.at(span).find('\n')?;
    let (mut class, mut code) = (flags.to_string(), String::new());
    for Reference { to, span } in module.references_of(id) {
        if span.start < copied || matches!(to, Referent::String | Referent::IndirectCall) {
            continue;
        }
        // Numbered things, such as `!5`, and the names of static things depend on the rest of the
        // source, so they must not count as a difference.
        code += &module.text[copied..span.start];
        copied = span.end;
        let &Referent::Global(other) = to else { continue };
        let other = module.global(other);
        match &*other.name {
            // An `assert` comes and goes with `NDEBUG`, which may rightly differ between sources.
            "__assert_fail" => return None,
            name if other.binding == Binding::Local || name.contains(".static.") => {}
            name if other.is_code() => code += name,
            // A source that sees a constant's value puts the value in place of the name. So bodies
            // that name other symbols are of another class.
            name => class += name,
        }
    }
    code += &module.text[copied..span.end];
    let is_certain = occurrences(&code, INCOMPLETE_TYPE).next().is_none();
    is_certain.then(|| Wording(Digest::of(class).short() as u32, Digest::of(code).short() as u32))
}
