//! The files that assembly reads with `.include` and `.incbin`, in a source of its own or in an
//! `asm` statement. The assembler opens them after preprocessing, so no depfile lists them.

use std::fs;
use std::path::{Path, PathBuf};

use super::headers::Read;
use super::search::Search;
use crate::context::Context;
use crate::error::Result;
use crate::sys::command::Command;
use crate::sys::jobs::Priority;
use crate::sys::{os, paths};

const INCLUDE: &str = ".include";
const DIRECTIVES: [&str; 2] = [INCLUDE, ".incbin"];

/// Those of a source in plain assembly, which is not preprocessed.
pub(super) fn of_assembly(context: &Context, search: &Search, source: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    add_named(&text_of(source), &folders(context, search), &mut found);
    found
}

/// Those of any other source, whose compile has `read` these headers. Macros often put the name
/// together, so if a directive occurs anywhere, `preprocess` is run with `-E`.
pub(super) fn of_preprocessed(
    context: &Context,
    search: &Search,
    source: &Path,
    read: &Read,
    preprocess: Command,
) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let headers = read.headers.iter().filter(|it| !search.is_toolchain_header(&paths::text(it)));
    let mut files = headers.map(PathBuf::as_path).chain([source]);
    if files.any(|file| mentions_a_directive(&fs::read(file).unwrap_or_default())) {
        let preprocess = preprocess.args(["-E", "-P", "-o", "-"]).path(source);
        // The source has just compiled. If it fails now it has changed, which the tracker notices.
        let printed = context.jobs.with_slot(Priority::Critical, || preprocess.try_run())?;
        let code = printed.map(|it| it.stdout).unwrap_or_default();
        add_named(&code, &folders(context, search), &mut found);
    }
    Ok(found)
}

pub(super) fn mentions_a_directive(code: &[u8]) -> bool {
    DIRECTIVES.iter().any(|directive| {
        let mut rest = code;
        while let Some(at) = os::find_bytes(rest, directive.as_bytes()) {
            rest = &rest[at + directive.len()..];
            // Anything else is C++, such as `options.include_all`.
            if matches!(rest.first(), Some(b' ' | b'\t' | b'\\' | b'"')) {
                return true;
            }
        }
        false
    })
}

/// Where the assembler looks, in its order.
fn folders(context: &Context, search: &Search) -> Vec<PathBuf> {
    let root = &context.package.root;
    [root.clone()].into_iter().chain(search.user_folders.iter().map(|it| root.join(it))).collect()
}

fn text_of(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

fn add_named(code: &str, folders: &[PathBuf], found: &mut Vec<PathBuf>) {
    for directive in DIRECTIVES {
        for after in code.split(directive).skip(1) {
            for name in possible_names(after) {
                let path = folders.iter().map(|folder| folder.join(&name)).find(|it| it.is_file());
                let Some(path) = path.filter(|path| !found.contains(path)) else { continue };
                found.push(path.clone());
                if directive == INCLUDE {
                    add_named(&text_of(&path), folders, found);
                }
            }
        }
    }
}

/// The quoted name that follows a directive. The directive stands either in assembly or a raw
/// string, or in an ordinary string literal. We read it both ways, since a file too many is harmless.
fn possible_names(after_directive: &str) -> impl Iterator<Item = String> {
    [quoted(after_directive.chars()), quoted(rest_of_literal(after_directive))]
        .into_iter()
        .flatten()
}

fn quoted(characters: impl Iterator<Item = char>) -> Option<String> {
    let mut characters = characters.skip_while(|it| it.is_whitespace());
    (characters.next()? == '"').then(|| characters.take_while(|it| *it != '"').collect())
}

/// The value of the string literal in which `code` begins, and of those that continue it.
fn rest_of_literal(code: &str) -> impl Iterator<Item = char> {
    let mut characters = code.chars();
    std::iter::from_fn(move || {
        loop {
            match characters.next()? {
                '\\' => return characters.next().map(|it| if it == 't' { '\t' } else { it }),
                '"' if characters.find(|it| !it.is_whitespace())? == '"' => {}
                '"' => return None,
                other => return Some(other),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::possible_names;

    #[test]
    fn name_is_found_however_the_string_is_spelt() {
        for after in
            [r#" "a b.bin", 4"#, r#"\t\"a b.bin\"\n");"#, "\"\n \" \\\"\" \"a b.bin\" \"\\\"\""]
        {
            assert!(possible_names(after).any(|name| name == "a b.bin"), "{after}");
        }
        assert_eq!(possible_names("s(range);").count(), 0);
    }
}
