//! The folders in which a compiler looks for headers. Flags, variables and configuration files all
//! add to them, so we ask the compiler instead of working them out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::has_include::Questions;
use super::options::COMPILER_VARIABLES;
use crate::cache::Task;
use crate::context::Context;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::json;
use crate::runner::Runner;
use crate::settings::language::Language;
use crate::sys::command::Command;
use crate::sys::paths;

/// The options that put a file before the source.
const FORCING_OPTIONS: [&str; 3] = ["-include", "-imacros", "-include-pch"];

/// The options that name a folder of system headers. clang turns `CPLUS_INCLUDE_PATH` into the last.
const SYSTEM_OPTIONS: [&str; 3] = ["-isystem", "-idirafter", "-cxx-isystem"];

/// The search folders for one set of flags. Those that do not exist are among them.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Search {
    /// The folders of the compiler, HIP and the system.
    pub toolchain_folders: Vec<String>,
    /// All others, as absolute paths.
    pub user_folders: Vec<String>,
    /// Those of the user's folders that are marked as the system's, by `-isystem` or the like.
    #[serde(default)]
    pub system_folders: Vec<String>,
    /// Whether the compiler was given any of the user's folders as a relative path.
    pub has_relative_folder: bool,
    /// Whether a flag puts a file of the user's before the source.
    pub has_forced_header: bool,
    /// Whether the compiler has `-w`, from whatever place.
    pub hides_warnings: bool,
    /// What macros on the command line ask with `__has_include`.
    pub questions: Questions,
    /// False if the compiler did not tell. Then no result can be known to be fresh.
    pub is_known: bool,
    /// The hash of the flags.
    #[serde(skip)]
    pub key: Digest,
}

impl Search {
    /// Where gcc, or a compiler like it, looks. `command` ends with `flags`.
    pub fn of_host_compiler(
        context: &Context,
        command: Command,
        flags: &[String],
        language: Language,
        key: Digest,
    ) -> Result<Self> {
        let asked_as = if language == Language::Cpp { language } else { Language::C };
        let english = [("LC_ALL".to_owned(), "C".to_owned())];
        let command = command.variables(&english).args(["-w", "-x", asked_as.name()]);
        let variables = COMPILER_VARIABLES.iter().filter_map(|name| context.env.get(name));
        let named: Vec<_> = flags.iter().map(String::as_str).chain(variables).collect();
        let is_built_in = |folder: &str| {
            context.tools.include_dirs.iter().any(|own| own == Path::new(folder))
                || !named.iter().any(|word| word.contains(folder))
        };
        Self::ask(context, command, flags, key, |printed| {
            let mut search = Self::parse(printed, flags, is_built_in)?;
            // An assembler looks for the file of an `.include` in the current folder first.
            search.user_folders.extend(language.is_assembly().then(|| ".".to_owned()));
            Some(search)
        })
    }

    /// `parse` reads what the compiler prints under `-v`.
    pub fn ask(
        runner: &Runner,
        command: Command,
        flags: &[String],
        key: Digest,
        parse: impl FnOnce(&str) -> Option<Self>,
    ) -> Result<Self> {
        let step = runner.step(Task::AskForIncludePath, &[]).shared().input("a flag", key);
        let mut search = match runner.store.lookup(&step)? {
            Some(blob) => runner.store.read_json(blob)?,
            None => {
                // If the compiler refuses the flags, the real compile will say so.
                let printed = command.args(["-v", "-E", "/dev/null"]).try_run()?.ok();
                let mut search = printed.and_then(|it| parse(&it.stderr)).unwrap_or_default();
                search.user_folders.extend(assembler_folders(flags));
                search.rewrite_folders(|folder| runner.roots.portable(folder));
                if search.is_known {
                    runner.store.record(&step, &runner.store.put(json(&search))?)?;
                }
                search
            }
        };
        search.rewrite_folders(|folder| absolute(runner, &runner.roots.local(folder)));
        Ok(Self { key, ..search })
    }

    /// Reads what `-v` printed for a preprocessor with these `arguments`.
    pub fn parse(
        printed: &str,
        arguments: &[String],
        is_built_in: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let (before, list) = printed.split_once("#include \"...\" search starts here:\n")?;
        let (list, _) = list.split_once("End of search list.")?;
        let ignored = before.lines().filter_map(|line| {
            line.strip_prefix("ignoring ")?.split_once(" directory \"")?.1.strip_suffix('"')
        });
        let mut folders: BTreeSet<&str> =
            ignored.chain(list.lines().filter_map(|line| line.strip_prefix(' '))).collect();
        folders.extend(arguments.iter().filter_map(|arg| arg.strip_prefix("--embed-dir=")));
        let (toolchain_folders, mut user_folders): (Vec<_>, Vec<_>) =
            folders.into_iter().map(str::to_owned).partition(|folder| is_built_in(folder));

        let forced = arguments.windows(2).filter(|pair| FORCING_OPTIONS.contains(&&*pair[0]));
        let forced: Vec<_> = forced.map(|it| &it[1]).collect();
        // Such a file is looked for in the current folder first.
        user_folders.extend(forced.iter().any(|it| !it.starts_with('/')).then(|| ".".to_owned()));
        Some(Self {
            has_relative_folder: user_folders.iter().any(|folder| !folder.starts_with('/')),
            has_forced_header: !forced.is_empty(),
            hides_warnings: arguments.iter().any(|argument| argument == "-w"),
            questions: Questions::of(definitions(arguments).as_bytes()),
            is_known: true,
            key: Digest::default(),
            system_folders: system_folders(arguments),
            toolchain_folders,
            user_folders,
        })
    }

    fn rewrite_folders(&mut self, rewrite: impl Fn(&str) -> String) {
        let lists = [&mut self.toolchain_folders, &mut self.user_folders, &mut self.system_folders];
        for folder in lists.into_iter().flatten() {
            *folder = rewrite(folder);
        }
    }

    pub fn is_toolchain_header(&self, header: &str) -> bool {
        self.toolchain_folders.iter().any(|folder| name_under(folder, header).is_some())
    }

    /// Those of `headers` that are not the compiler's, ROCm's or the system's.
    pub fn users_headers<'h>(&self, headers: &'h [PathBuf]) -> impl Iterator<Item = &'h PathBuf> {
        headers.iter().filter(|header| !self.is_toolchain_header(&paths::text(header)))
    }

    /// The names that an `#include` may have used to find `header` in one of the folders.
    pub fn names_of<'a>(&'a self, header: &'a str) -> impl Iterator<Item = &'a str> {
        let folders = self.toolchain_folders.iter().chain(&self.user_folders);
        folders.filter_map(move |folder| name_under(folder, header))
    }
}

fn system_folders(arguments: &[String]) -> Vec<String> {
    let folder = |(at, argument): (usize, &String)| match SYSTEM_OPTIONS
        .iter()
        .find_map(|option| argument.strip_prefix(option))?
    {
        "" => arguments.get(at + 1).cloned(),
        joined => Some(joined.to_owned()),
    };
    arguments.iter().enumerate().filter_map(folder).collect()
}

/// The folders that `-Wa,` and `-Xassembler` give to the assembler alone.
fn assembler_folders(flags: &[String]) -> Vec<String> {
    let mut words = Vec::new();
    for (position, flag) in flags.iter().enumerate() {
        if let Some(list) = flag.strip_prefix("-Wa,") {
            words.extend(list.split(','));
        } else if flag == "-Xassembler" {
            words.extend(flags.get(position + 1).map(String::as_str));
        }
    }
    let folders =
        words.iter().enumerate().filter_map(|(position, word)| match word.strip_prefix("-I")? {
            "" => words.get(position + 1).copied(),
            folder => Some(folder),
        });
    folders.map(str::to_owned).collect()
}

/// The `-D` options among `arguments`, as lines of code.
fn definitions(arguments: &[String]) -> String {
    let lines = format!("\n{}", arguments.join("\n"));
    lines.replace("\n-D\n", "\n#define ").replace("\n-D", "\n#define ")
}

/// A compiler names a header by writing the `#include`'s own text after the folder's.
fn name_under<'a>(folder: &str, header: &'a str) -> Option<&'a str> {
    Some(header.strip_prefix(folder)?.strip_prefix('/')?.trim_start_matches('/'))
}

/// A folder as it appears in the paths of headers, from which clang drops a leading `./`.
fn absolute(runner: &Runner, folder: &str) -> String {
    let relative = format!("{folder}/");
    let path = runner.package.root.join(Path::new(relative.trim_start_matches("./")));
    paths::text(&path).trim_end_matches('/').to_owned()
}
