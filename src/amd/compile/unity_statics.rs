//! Refuses a unity build that would change what its sources do.

use std::collections::{BTreeMap, BTreeSet};

use super::pass::Passes;
use crate::amd::context::Context;
use crate::error::{CompileCause, Error, Result};
use crate::formats::ir::{Binding, Kind, Symbol};
use crate::formats::symbol_name::demangle;
use crate::sources::source::{Origin, Source};

/// Each source that includes a header gets its own copy of the header's static variables. Compiled
/// as one file, they would share one.
pub(super) fn check(context: &Context, passes: &Passes, unity: &Source) -> Result<()> {
    let Origin::Unity { members, .. } = &unity.origin else { return Ok(()) };
    let statics = |source: &Source| -> Result<BTreeSet<String>> {
        // Optimisation can remove the very variable whose sharing changed the result.
        let flags = ["-w", "-Xclang", "-disable-llvm-passes"].map(String::from).to_vec();
        let shown = format!("{} (to check its statics)", source.shown);
        let variant =
            passes.relocatable(&Source { flags, shown, ..source.clone() }, &passes.device[0])?;
        let summary = passes.ir.own_summary(&variant)?;
        let names = summary.symbols.iter().filter(|symbol| is_static_variable(symbol));
        Ok(names.filter_map(|symbol| symbol.name.split('.').next()).map(str::to_owned).collect())
    };
    if statics(unity)?.is_empty() {
        return Ok(());
    }
    let mut owners = BTreeMap::new();
    for (member, names) in members.iter().zip(context.jobs.map(members, statics)?) {
        for name in names {
            if let Some(first) = owners.insert(name.clone(), &member.shown) {
                return Err(Error::of(CompileCause::UnityMergesStatic {
                    variable: demangle(&name),
                    first: first.clone(),
                    second: member.shown.clone(),
                }));
            }
        }
    }
    Ok(())
}

/// clang gives a static that host code uses an external name with a suffix.
fn is_static_variable(symbol: &Symbol) -> bool {
    let local = symbol.binding == Binding::Local
        && symbol.kind == Kind::Variable
        && symbol.name.starts_with("_Z");
    local || symbol.name.contains(".static.")
}
