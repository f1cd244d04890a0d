//! Files that the compiler may have looked for. One that was absent is an input too: if it appears,
//! it hides a header further down the include path, or changes the answer of `__has_include`.
//!
//! clang lists only the files that it found. So we take every name that could have led to one of
//! those, and every name in a `__has_include`, and try each in every folder. That is more than clang
//! tried, which is harmless. The set of these *candidates* that exist becomes part of a step's key.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::assembler_files::mentions_a_directive;
use super::has_include::Questions;
use super::search::Search;
use crate::cargo::package::TARGET_FOLDER_MARK;
use crate::formats::digest::Digest;
use crate::runner::Runner;
use crate::sys::once::Once;
use crate::sys::{os, paths};

/// The directives that look for a file.
const LOOKUP_WORDS: [&str; 3] = ["include", "import", "embed"];

/// What one source adds to the candidates of its headers.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct OfSource {
    includers: Vec<Includer>,
    questions: Questions,
}

impl OfSource {
    pub fn read(runner: &Runner, source: &Path) -> Self {
        let code = fs::read(source).unwrap_or_default();
        let includers = source.parent().map(|folder| Includer::all_in(runner, &code, folder));
        Self { includers: includers.unwrap_or_default(), questions: Questions::of(&code) }
    }
}

/// A file of the user's. `#include "…"` looks in its folder first.
#[derive(Serialize, Deserialize)]
struct Includer {
    /// The file's folder, named by its package so that it is the same in every checkout.
    folder: String,
    may_miss: bool,
}

impl Includer {
    /// The file with this `code`, and its assembly if that reads files. The assembler looks first
    /// where it runs, which is the package's folder.
    fn all_in(runner: &Runner, code: &[u8], folder: &Path) -> Vec<Self> {
        let new = |folder, may_miss| Self {
            folder: runner.roots.portable(&paths::text(folder)),
            may_miss,
        };
        let code = &String::from_utf8_lossy(code);
        let assembly = mentions_a_directive(code).then(|| new(&runner.package.root, true));
        [new(folder, may_miss_beside(code, folder))].into_iter().chain(assembly).collect()
    }
}

/// Whether `code` may look for a file in its own `folder` and not find it there. Only then can a new
/// file in that folder matter. Sources often lie among Rust files, whose edits should run no script.
fn may_miss_beside(code: &str, folder: &Path) -> bool {
    let code = code.replace("\\\r\n", "").replace("\\\n", "");
    let may_miss = |before: &str, after: &str| {
        let before = before.trim_end_matches([' ', '\t']);
        // Anywhere else the word is prose, or a part of another word.
        if !["#", "%:", "*/"].iter().any(|end| before.ends_with(end)) {
            return false;
        }
        let name = after.trim_start_matches([' ', '\t']);
        match name.strip_prefix('"').and_then(|name| name.split_once('"')) {
            Some((name, _)) => !folder.join(name).is_file(),
            None => !name.starts_with('<'),
        }
    };
    LOOKUP_WORDS.iter().any(|word| {
        os::occurrences(&code, word).any(|at| may_miss(&code[..at], &code[at + word.len()..]))
    })
}

/// The candidates of one compile.
#[derive(Serialize, Deserialize)]
pub(crate) struct Candidates {
    /// The folders in which an [`Includer`] may look for a header and not find it, named as there.
    includers: BTreeSet<String>,
    groups: Vec<Group>,
    has_computed_name: bool,
}

/// The candidates in one subfolder, such as `sys/time.h` and `sys/types.h`. Most search folders
/// have no `sys`, so one look rules out the whole group.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Group {
    /// Empty, or ending in a slash.
    subfolder: String,
    /// Separated by slashes. One string is much quicker to read back than hundreds.
    file_names: String,
}

/// The candidates that exist.
pub(crate) struct Existing {
    pub digest: Digest,
    /// Those outside the toolchain.
    pub user_files: Vec<PathBuf>,
    /// The user's folders in which another could appear.
    user_folders: BTreeSet<String>,
}

/// For each group, the hash of its candidates in the toolchain's folders. Most sources share most
/// groups, so one build looks at each once.
#[derive(Default)]
pub(crate) struct SeenInToolchain(Once<(String, Group), Digest>);

impl Candidates {
    pub fn new(runner: &Runner, search: &Search, source: OfSource, headers: &[PathBuf]) -> Self {
        let mut questions = source.questions;
        let mut includers = source.includers;
        questions.extend(search.questions.clone());
        let mut names = Vec::new();
        for header in headers.iter().filter_map(|header| header.to_str()) {
            let code = fs::read(header).unwrap_or_default();
            questions.extend(Questions::of(&code));
            names.extend(search.names_of(header));
            let folder = split(header).0.trim_end_matches('/');
            if !search.is_toolchain_header(header) {
                includers.extend(Includer::all_in(runner, &code, Path::new(folder)));
            }
        }
        includers.retain(|it| it.may_miss || questions.may_look_beside_any_file());
        let includers = includers.into_iter().map(|it| it.folder).collect();
        let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
        for name in names.into_iter().chain(questions.names.iter().map(String::as_str)) {
            let (subfolder, file_name) = split(name);
            groups.entry(subfolder).or_default().insert(file_name);
        }
        let group = |(subfolder, names): (&str, BTreeSet<&str>)| Group {
            subfolder: subfolder.to_owned(),
            file_names: Vec::from_iter(names).join("/"),
        };
        let groups = groups.into_iter().map(group).collect();
        Self { includers, groups, has_computed_name: questions.has_computed_name }
    }

    pub fn existing(&self, runner: &Runner, search: &Search, seen: &SeenInToolchain) -> Existing {
        let includers = self.includers.iter().map(|folder| runner.roots.local(folder));
        let bases: BTreeSet<_> = includers.chain(search.user_folders.iter().cloned()).collect();
        let (mut files, mut user_folders) = (Vec::new(), bases.clone());
        let mut digests = Vec::new();
        for group in &self.groups {
            digests.push(seen.digest(&search.toolchain_folders, group));
            for folder in bases.iter().filter_map(|base| group.folder_under(base)) {
                files.extend(group.files_in(&folder));
                if !group.subfolder.starts_with('/') && !group.subfolder.contains("..") {
                    user_folders.insert(folder.trim_end_matches('/').to_owned());
                }
            }
        }
        let user_files = files.iter().map(PathBuf::from).collect();
        if self.has_computed_name {
            for base in &bases {
                list_recursively(runner, Path::new(base), &mut Vec::new(), &mut files);
            }
        }
        // Folders sort differently in another checkout, so this sorts their portable forms.
        let portable = runner.roots.portable(&files.join("\n"));
        digests.push(Digest::of_all(BTreeSet::from_iter(portable.lines())));
        Existing { digest: Digest::of_all(digests), user_files, user_folders }
    }
}

impl Group {
    fn folder_under(&self, base: &str) -> Option<String> {
        let is_absolute = self.subfolder.starts_with('/');
        let folder =
            if is_absolute { self.subfolder.clone() } else { format!("{base}/{}", self.subfolder) };
        Path::new(&folder).is_dir().then_some(folder)
    }

    fn files_in(&self, folder: &str) -> Vec<String> {
        let files = self.file_names.split('/').map(|name| [folder, name].concat());
        files.filter(|file| Path::new(file).is_file()).collect()
    }
}

impl SeenInToolchain {
    fn digest(&self, folders: &[String], group: &Group) -> Digest {
        self.0.get((folders.join("\n"), group.clone()), || {
            let existing = folders.iter().filter_map(|base| group.folder_under(base));
            Digest::of_all(existing.flat_map(|folder| group.files_in(&folder)))
        })
    }
}

impl Existing {
    /// Has Cargo run the script again when a candidate appears.
    pub fn watch(&self, runner: &Runner) {
        let mut watched: Vec<&Path> = Vec::new();
        for folder in self.user_folders.iter().map(Path::new) {
            // Cargo would run the script for ever for a missing path. A folder's creation also
            // changes its parent, but a parent outside the package could be of any size.
            let is_near = |it: &&Path| *it == folder || it.starts_with(&runner.package.root);
            let Some(folder) = folder.ancestors().take_while(is_near).find(|it| it.is_dir()) else {
                continue;
            };
            let is_covered = |outer: &&Path| {
                let rest = folder.strip_prefix(outer);
                rest.is_ok_and(|rest| rest.iter().all(|part| part != ".."))
            };
            if !watched.iter().any(is_covered) && !holds_build_output(runner, folder) {
                runner.watch(folder);
                watched.push(folder);
            }
        }
    }
}

/// Whether every build changes something below `folder`. Cargo would then always run the script if
/// it watched the folder.
fn holds_build_output(runner: &Runner, folder: &Path) -> bool {
    runner.package.writes_below(folder)
        || paths::entries(folder).iter().any(|entry| entry.join(TARGET_FOLDER_MARK).exists())
}

/// Adds the files below `folder`, but not a build's own. `above` stops loops of symbolic links.
fn list_recursively(
    runner: &Runner,
    folder: &Path,
    above: &mut Vec<PathBuf>,
    files: &mut Vec<String>,
) {
    let Some(real) = folder.canonicalize().ok().filter(|real| !above.contains(real)) else {
        return;
    };
    above.push(real);
    let (out_dir, work_dir) = (&runner.package.out_dir, runner.package.work_dir());
    for entry in paths::entries(folder) {
        if !entry.is_dir() {
            let is_our_archive = folder == out_dir && entry.extension() == Some("a".as_ref());
            files.extend((!is_our_archive).then(|| paths::text(&entry)));
            continue;
        }
        let is_output =
            entry == *out_dir || entry == work_dir || entry.join(TARGET_FOLDER_MARK).exists();
        if !is_output && paths::file_name(&entry) != ".git" {
            list_recursively(runner, &entry, above, files);
        }
    }
    above.pop();
}

/// Splits a path after its last slash.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}
