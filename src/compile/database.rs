//! Writes `compile_commands.json`, so that clangd understands the sources.

use std::path::PathBuf;

use crate::formats::json;

use super::pass::Passes;
use super::sources::{Origin, Source};
use crate::cargo::manifest::Library;
use crate::context::Context;
use crate::error::Result;
use crate::sys::paths;

/// Each source gets its host pass, in which clang checks device code too.
pub(super) fn write(
    context: &Context,
    library: &Library,
    passes: &Passes,
    sources: &[Source],
) -> Result<Option<PathBuf>> {
    let package = context.package;
    let start = passes.host.each_ref().map(|recipe| {
        let arguments = [paths::text(context.toolchain.clang())]
            .into_iter()
            .chain(recipe.flags.iter().cloned());
        let arguments = arguments.map(|argument| json(&argument)).collect::<Vec<_>>().join(",");
        format!(r#"{{"directory":{},"arguments":[{arguments},"#, json(&paths::text(&package.root)))
    });
    let files = sources.iter().flat_map(|source| match &source.origin {
        Origin::File => std::slice::from_ref(source),
        Origin::Unity { members, .. } => members,
        Origin::Prebuilt { .. } => &[],
    });
    let entry = |source: &Source| {
        let flags: String = source.flags.iter().map(|flag| json(&flag) + ",").collect();
        let file = json(&paths::text(&source.path));
        format!(
            r#"{}{flags}"-c","-x","hip",{file}],"file":{file}}}"#,
            start[usize::from(source.rdc)]
        )
    };
    let mut entries: Vec<_> = files.map(entry).collect();

    // Earlier calls of this script have written their entries there, one to a line.
    let path = package.out_dir.join("compile_commands.json");
    let wrote_one = |earlier: &Library| earlier.same_script(library) && !earlier.targets.is_empty();
    if context.received.iter().any(wrote_one) {
        let earlier = std::fs::read_to_string(&path).unwrap_or_default();
        let lines = earlier
            .lines()
            .filter(|line| line.starts_with('{'))
            .map(|line| line.trim_end_matches(',').to_owned());
        entries.splice(0..0, lines);
    }
    context.store.publish(context.store.put(format!("[\n{}\n]\n", entries.join(",\n")))?, &path)?;
    Ok((!entries.is_empty()).then_some(path))
}
