//! Writes `compile_commands.json`, so that clangd understands the sources.

use std::path::PathBuf;

use super::clang::{Recipe, Recipes};
use super::host_sources::HostSources;
use super::sources::{Origin, Source};
use crate::cargo::manifest::Library;
use crate::context::Context;
use crate::error::Result;
use crate::formats::json;
use crate::sys::paths;

/// Each source gets its host pass, in which clang checks device code too.
pub(super) fn write<'s>(
    context: &Context,
    host: &Recipes,
    sources: impl Iterator<Item = &'s Source>,
    host_sources: &HostSources,
) -> Result<Option<PathBuf>> {
    let package = context.package;
    // Most of an entry is the same for all sources, and is turned into JSON once.
    let start = |recipe: &Recipe| {
        let clang = paths::text(context.toolchain.clang());
        let arguments =
            Vec::from_iter([&clang].into_iter().chain(&recipe.flags).map(json)).join(",");
        format!(r#"{{"directory":{},"arguments":[{arguments},"#, json(&paths::text(&package.root)))
    };
    let (ordinary, relocatable) = (start(&host.ordinary), start(&host.relocatable));
    let files = sources.flat_map(|source| match &source.origin {
        Origin::File => std::slice::from_ref(source),
        Origin::Unity { members, .. } => members,
        Origin::Prebuilt { .. } | Origin::Described { .. } => &[],
    });
    let entry = |source: &Source| {
        let flags: String = source.flags.iter().map(|flag| json(flag) + ",").collect();
        let file = json(&paths::text(&source.path));
        format!(
            r#"{}{flags}"-c","-x","hip",{file}],"file":{file}}}"#,
            if source.relocatable { &relocatable } else { &ordinary }
        )
    };
    let mut entries: Vec<_> = files.map(entry).collect();
    entries.extend(host_sources.sources.iter().map(|source| {
        let (folder, file) = (json(&paths::text(&package.root)), paths::text(&source.path));
        let arguments = json(&[host_sources.arguments(source), vec![file.clone()]].concat());
        format!(r#"{{"directory":{folder},"arguments":{arguments},"file":{}}}"#, json(&file))
    }));

    // Earlier calls of this script have written their entries there, one to a line.
    let path = package.out_dir.join("compile_commands.json");
    let wrote_one = |earlier: &Library| {
        earlier.same_script(context.library)
            && !earlier.disabled
            && !(earlier.contents.targets.is_empty() && earlier.contents.archives.is_empty())
    };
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
