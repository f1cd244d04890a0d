//! Writes `compile_commands.json`, so that clangd understands the sources.

use std::path::{Path, PathBuf};

use crate::call::Call;
use crate::cargo::manifest::Library;
use crate::error::Result;
use crate::formats::json;
use crate::sys::paths;

/// How one file is compiled, as JSON.
pub(crate) struct Entry(String);

impl Entry {
    /// The first arguments of a command. Most sources share theirs, so this is done once for all.
    pub fn start(arguments: &[String]) -> String {
        arguments.iter().map(|argument| json(argument) + ",").collect()
    }

    pub fn new(start: &str, own_arguments: &[String], language: &str, file: &Path) -> Self {
        let (own, file) = (Self::start(own_arguments), json(&paths::text(file)));
        Self(format!(r#""arguments":[{start}{own}"-c","-x","{language}",{file}],"file":{file}"#))
    }
}

pub(crate) fn write(call: Call, entries: impl Iterator<Item = Entry>) -> Result<Option<PathBuf>> {
    let package = call.package;
    let folder = json(&paths::text(&package.root));
    let line = |Entry(entry)| format!(r#"{{"directory":{folder},{entry}}}"#);
    let mut entries: Vec<_> = entries.map(line).collect();

    // Earlier calls of this script have written their entries there, one to a line.
    let path = package.out_dir.join("compile_commands.json");
    let wrote_one = |earlier: &Library| {
        earlier.same_script(call.library)
            && !earlier.disabled
            && !(earlier.targets.is_empty() && earlier.archives.is_empty())
    };
    if call.received.iter().any(wrote_one) {
        let earlier = std::fs::read_to_string(&path).unwrap_or_default();
        let lines = earlier
            .lines()
            .filter(|line| line.starts_with('{'))
            .map(|line| line.trim_end_matches(',').to_owned());
        entries.splice(0..0, lines);
    }
    call.store.publish(call.store.put(format!("[\n{}\n]\n", entries.join(",\n")))?, &path)?;
    Ok((!entries.is_empty()).then_some(path))
}
