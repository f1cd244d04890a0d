//! Compiles several sources as one.

use super::source::{Origin, Source};
use crate::context::Context;
use crate::error::{CompileCause, Error, Result};
use crate::formats::digest::Digest;
use crate::sys::paths;

/// Replaces the relocatable sources that have no flags of their own with one that includes them.
pub(crate) fn combine(context: &Context, sources: Vec<Source>) -> Result<Vec<Source>> {
    let combinable = |source: &Source| source.relocatable && source.flags.is_empty();
    if !context.settings.unity || sources.iter().filter(|source| combinable(source)).count() < 2 {
        return Ok(sources);
    }
    let (members, mut others): (Vec<_>, Vec<_>) = sources.into_iter().partition(combinable);
    let text = members.iter().map(include_line).collect::<Result<String>>()?;
    let path = context.package.work_dir().join(format!("{}-unity.hip", context.library.name));
    context.store.publish(context.store.put(&text)?, &path)?;
    let shown = format!("{} and {} more (unity)", members[0].shown, members.len() - 1);
    let size = members.iter().map(|member| member.size).sum();
    let origin = Origin::Unity { members, text: Digest::of(context.roots.portable(&text)) };
    others.insert(0, Source { size, ..Source::new(context.library, path, shown, origin) });
    Ok(others)
}

/// An `#include` has no escapes, only two kinds of quotes.
pub(crate) fn include_line(source: &Source) -> Result<String> {
    match paths::text(&source.path) {
        path if !path.contains('"') => Ok(format!("#include \"{path}\"\n")),
        path if !path.contains('>') => Ok(format!("#include <{path}>\n")),
        path => Err(Error::of(CompileCause::UnityPath(path))),
    }
}
