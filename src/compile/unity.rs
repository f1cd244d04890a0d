//! Compiles several sources as one, and refuses where that would change what they do.

use std::collections::{BTreeMap, BTreeSet};

use super::pass::Passes;
use super::sources::{Origin, Source};
use crate::cargo::manifest::Library;
use crate::compile::summaries::Summaries;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::formats::digest::Digest;
use crate::formats::ir::{Binding, Kind, Symbol};
use crate::formats::symbol_name::demangle;
use crate::sys::paths;

/// Replaces the relocatable sources that have no flags of their own with one that includes them.
pub(super) fn combine(
    context: &Context,
    library: &Library,
    sources: Vec<Source>,
) -> Result<Vec<Source>> {
    let wanted = context.env.switch("HIP_BUILD_UNITY")?.unwrap_or(context.request.unity);
    let combinable = |source: &Source| source.rdc && source.flags.is_empty();
    if !wanted || sources.iter().filter(|source| combinable(source)).count() < 2 {
        return Ok(sources);
    }
    let (members, mut others): (Vec<_>, Vec<_>) = sources.into_iter().partition(combinable);
    let text = members.iter().map(include_line).collect::<Result<String>>()?;
    let path = context.package.work_dir().join(format!("{}-unity.hip", library.name));
    context.store.publish(context.store.put(&text)?, &path)?;
    let shown = format!("{} and {} more (unity)", members[0].shown, members.len() - 1);
    let size = members.iter().map(|member| member.size).sum();
    let origin = Origin::Unity { members, text: Digest::of(context.roots.portable(&text)) };
    others.insert(0, Source { size, ..Source::new(library, path, shown, origin) });
    Ok(others)
}

/// An `#include` has no escapes, only two kinds of quotes.
fn include_line(source: &Source) -> Result<String> {
    match paths::text(&source.path) {
        path if !path.contains('"') => Ok(format!("#include \"{path}\"\n")),
        path if !path.contains('>') => Ok(format!("#include <{path}>\n")),
        path => Err(Error::input(format!(
            "a unity build cannot include {path}, whose path has both `\"` and `>`"
        ))
        .help("rename it, or turn unity off")),
    }
}

/// Says so if unity is the likely cause of a compile error.
pub(super) fn advise(source: &Source, error: Error) -> Error {
    let clash =
        ["redefinition of", "is ambiguous"].iter().any(|sign| error.message().contains(sign));
    match source.origin {
        Origin::Unity { .. } if clash => error.help(
            "`unity(true)` compiles the sources as one file, so their static names clash: \
             rename one, or turn unity off",
        ),
        _ => error,
    }
}

/// A header's static variable is one per source, but one in all under unity.
pub(super) fn check_statics(
    context: &Context,
    passes: &Passes,
    unity: &Source,
    summaries: &Summaries,
) -> Result<()> {
    let Origin::Unity { members, .. } = &unity.origin else { return Ok(()) };
    let statics = |source: &Source| -> Result<BTreeSet<String>> {
        // Optimisation can remove the very variable whose sharing changed the result.
        let flags = ["-w", "-Xclang", "-disable-llvm-passes"].map(String::from).to_vec();
        let shown = format!("{} (to check its statics)", source.shown);
        let variant = passes.relocatable(&Source { flags, shown, ..source.clone() }, 0)?;
        let summary = summaries.own(context, &variant)?;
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
                let name = demangle(&name);
                return Err(Error::input(format!(
                    "a unity build would make one variable of the static `{name}`"
                ))
                .detail(format!("{first} and {} each have their own, from a header", member.shown))
                .help("declare it `extern` in the header and define it once, or turn unity off"));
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
