//! Compiles several sources as one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::source::{Origin, Source};
use crate::context::Context;
use crate::error::{CompileCause, Error, Result};
use crate::formats::digest::Digest;
use crate::formats::symbol_name::demangle;
use crate::runner::Runner;
use crate::sys::paths;

/// In a unity build, replaces the relocatable sources that have no flags of their own with one that
/// includes them.
pub(crate) fn combine(context: &Context, sources: Vec<Source>) -> Result<Vec<Source>> {
    let combinable = |source: &Source| source.relocatable && source.flags.is_empty();
    if !context.settings.unity || sources.iter().filter(|source| combinable(source)).count() < 2 {
        return Ok(sources);
    }
    let (members, mut others): (Vec<_>, Vec<_>) = sources.into_iter().partition(combinable);
    others.insert(0, of(context, members, "unity")?);
    Ok(others)
}

/// A source that includes all of `members`. `purpose` tells it from others in names and messages.
pub(crate) fn of(context: &Context, members: Vec<Source>, purpose: &str) -> Result<Source> {
    let text = members.iter().map(include_line).collect::<Result<String>>()?;
    let name = format!("{}-{purpose}.hip", context.library.name);
    let shown = format!("{} and {} more ({purpose})", members[0].shown, members.len() - 1);
    let size = members.iter().map(|member| member.size).sum();
    let (path, origin) = generate(context, &name, &text, members)?;
    Ok(Source { size, ..Source::new(context.library, path, shown, origin) })
}

/// Writes the file `name`, whose `text` includes `members`.
pub(super) fn generate(
    runner: &Runner,
    name: &str,
    text: &str,
    members: Vec<Source>,
) -> Result<(PathBuf, Origin)> {
    let path = runner.package.work_dir().join(name);
    runner.store.publish(runner.store.put(text)?, &path)?;
    Ok((path, Origin::Unity { members, text: Digest::of(runner.roots.portable(text)) }))
}

/// Each source that includes a header gets its own copy of the header's static variables. Compiled
/// as one file, they would share one. `statics` gives the names of those of one member.
pub(crate) fn check_statics(
    runner: &Runner,
    members: &[Source],
    statics: impl Fn(&Source) -> Result<BTreeSet<String>> + Sync,
) -> Result<()> {
    let mut owners = BTreeMap::new();
    for (member, names) in members.iter().zip(runner.jobs.map(members, statics)?) {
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

/// An `#include` has no escapes, only two kinds of quotes.
pub(crate) fn include_line(source: &Source) -> Result<String> {
    match paths::text(&source.path) {
        path if !path.contains('"') => Ok(format!("#include \"{path}\"\n")),
        path if !path.contains('>') => Ok(format!("#include <{path}>\n")),
        path => Err(Error::of(CompileCause::UnityPath(path))),
    }
}
