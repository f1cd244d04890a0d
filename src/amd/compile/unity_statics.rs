//! Refuses a unity build that would change what its sources do.

use std::collections::BTreeSet;

use super::pass::Passes;
use crate::context::Context;
use crate::error::Result;
use crate::formats::ir::{Binding, Kind, Symbol};
use crate::sources::source::{Origin, Source};
use crate::sources::unity;

pub(super) fn check(context: &Context, passes: &Passes, whole: &Source) -> Result<()> {
    let Origin::Unity { members, .. } = &whole.origin else { return Ok(()) };
    let statics = |source: &Source| -> Result<BTreeSet<String>> {
        // Optimisation can remove the very variable whose sharing changed the result.
        let flags = ["-w", "-Xclang", "-disable-llvm-passes"].map(String::from).to_vec();
        let shown = format!("{} (to check its statics)", source.shown);
        let source = &Source { flags, shown, ..source.clone() };
        let summary = context.own_summary(&passes.ir(source, &context.targets[0], false)?)?;
        let names = summary.symbols.iter().filter(|symbol| is_static_variable(symbol));
        Ok(names.filter_map(|symbol| symbol.name.split('.').next()).map(str::to_owned).collect())
    };
    if statics(whole)?.is_empty() {
        return Ok(());
    }
    unity::check_statics(context, members, statics)
}

/// Whether this is a `static` variable. If host code uses one, clang gives it an external name with
/// `.static.` in it.
fn is_static_variable(symbol: &Symbol) -> bool {
    let local = symbol.binding == Binding::Local
        && symbol.kind == Kind::Variable
        && symbol.name.starts_with("_Z");
    local || symbol.name.contains(".static.")
}
