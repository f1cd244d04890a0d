//! The files that assembly reads with `.include` and `.incbin`, in a source of its own or in an
//! `asm` statement. The assembler opens them after preprocessing, so no depfile lists them.

use std::path::{Path, PathBuf};

use super::search::Search;
use crate::error::Result;
use crate::formats::cpp;
use crate::runner::Runner;
use crate::sys::command::Command;
use crate::sys::jobs::Priority;
use crate::sys::os::occurrences;
use crate::sys::paths;

/// The assembler also accepts its directives in capitals.
const DIRECTIVES: [&str; 4] = [".include", ".incbin", ".INCLUDE", ".INCBIN"];
/// Inside these, the assembler replaces `\name` with an argument.
const MACRO_DIRECTIVES: [&str; 4] = [".macro", ".irp", ".MACRO", ".IRP"];

#[derive(Default)]
pub(crate) struct AssemblerFiles {
    pub paths: Vec<PathBuf>,
    /// Whether a macro of the assembler makes a name, so that any file might be read.
    pub has_unknown: bool,
}

impl AssemblerFiles {
    /// The files that a source in plain assembly reads. Such a source is not preprocessed.
    pub fn of_assembly(runner: &Runner, search: &Search, source: &Path) -> Self {
        Self::named_in(runner, search, source, &paths::text_in(source))
    }

    /// The files that any other source reads, whose compile has read `headers`. A macro often puts
    /// the name together, so if a directive occurs anywhere, `preprocess` is run with `-E`.
    pub fn of_preprocessed(
        runner: &Runner,
        search: &Search,
        source: &Path,
        headers: &[PathBuf],
        preprocess: Command,
    ) -> Result<Self> {
        let mut files = search.users_headers(headers).map(PathBuf::as_path).chain([source]);
        if !files.any(|file| mentions_a_directive(&paths::text_in(file))) {
            return Ok(Self::default());
        }
        let preprocess = preprocess.args(["-E", "-P", "-o", "-"]).path(source);
        // The source has just compiled. If it fails now it has changed, which the tracker notices.
        let printed = runner.jobs.with_slot(Priority::Critical, || preprocess.try_run())?;
        let code = printed.map(|it| it.stdout).unwrap_or_default();
        Ok(Self::named_in(runner, search, source, &code))
    }

    fn named_in(runner: &Runner, search: &Search, source: &Path, code: &str) -> Self {
        let users_folders = search.user_folders.iter().map(Path::new);
        let folders = Vec::from_iter(users_folders.chain([runner.package.root.as_path()]));
        let mut found = Self::default();
        found.add_named(code, &folders);
        if found.has_unknown {
            runner.explain(|| {
                let source = runner.package.show(source);
                format!("{source} is compiled in every build: an assembler macro names a file")
            });
        }
        found
    }

    /// Takes the file of a name from every folder that has one, since their order is not known here.
    fn add_named(&mut self, code: &str, folders: &[&Path]) {
        let has_macro = MACRO_DIRECTIVES.iter().any(|it| occurrences(code, it).next().is_some());
        for (directive, after) in directives_in(code) {
            let in_every_folder = |name: String| folders.iter().map(move |it| it.join(&name));
            let paths = possible_names(after).flat_map(in_every_folder);
            let paths = Vec::from_iter(paths.filter(|path| path.is_file()));
            let has_argument = after.lines().next().is_some_and(|line| line.contains('\\'));
            self.has_unknown |= paths.is_empty() && has_macro && has_argument;
            for path in paths {
                if self.paths.contains(&path) {
                    continue;
                }
                self.paths.push(path.clone());
                if directive.eq_ignore_ascii_case(".include") {
                    self.add_named(&paths::text_in(&path), folders);
                }
            }
        }
    }
}

pub(crate) fn mentions_a_directive(code: &str) -> bool {
    directives_in(code).next().is_some()
}

/// Each directive that reads a file, with the code that follows it.
fn directives_in(code: &str) -> impl Iterator<Item = (&'static str, &str)> {
    let all = DIRECTIVES.into_iter().flat_map(move |directive| {
        occurrences(code, directive).map(move |at| (directive, &code[at + directive.len()..]))
    });
    // Anything else is C++, such as `options.include_all`.
    all.filter(|(_, after)| after.starts_with([' ', '\t', '\\', '"']))
}

/// The quoted name that follows a directive. The directive stands either in assembly or a raw
/// string, or in an ordinary string literal. We read it both ways, since a file too many is harmless.
fn possible_names(after_directive: &str) -> impl Iterator<Item = String> {
    [quoted(after_directive), quoted(&rest_of_literal(after_directive))].into_iter().flatten()
}

fn quoted(assembly: &str) -> Option<String> {
    Some(assembly.trim_start().strip_prefix('"')?.split('"').next()?.to_owned())
}

/// The value of the string literal in which `code` begins, and of those that continue it.
fn rest_of_literal(code: &str) -> String {
    let (code, mut value) = (format!("\"{code}"), String::new());
    let mut characters = cpp::code(&code).map_while(|token| token.string()).flat_map(str::chars);
    while let Some(character) = characters.next() {
        value.extend(match character {
            '\\' => characters.next().map(|it| if it == 't' { '\t' } else { it }),
            _ => Some(character),
        });
    }
    value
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
