//! clang's configuration files, which hold flags that no command line shows.
//!
//! clang reads those that `--config` names. From version 16 it also looks for files such as
//! `clang++.cfg`, beside itself and in two folders that flags can change. It tells us which it found.

use std::path::{Path, PathBuf};

use super::dry_run;
use super::flag_reader;
use crate::amd::context::Context;
use crate::amd::toolchain::syntax::CLANG;
use crate::cache::{Step, Task};
use crate::error::Result;
use crate::formats::arguments;
use crate::formats::digest::Digest;
use crate::settings::flag::Flag;
use crate::sources::flag_files;
use crate::sys::paths;

/// The starts of the flags that decide which configuration files clang reads.
const CHOOSING: [&str; 5] =
    ["--config", "--no-default-config", "--target", "--driver-mode", "-m32"];

/// In a configuration file, this stands for the file's own folder.
const OWN_FOLDER: &str = "<CFGDIR>";

pub(crate) fn is_chosen_by(flag: &Flag) -> bool {
    CHOOSING.iter().any(|start| flag.name().starts_with(start))
}

/// All the words in the files that clang reads when it is given `flags`. Cargo watches those files,
/// and the folders in which a new one would be found.
pub(crate) fn words<'f>(
    context: &Context,
    flags: impl Iterator<Item = &'f Flag>,
) -> Result<Vec<String>> {
    let choosing: Vec<_> = flags.filter(|flag| is_chosen_by(flag)).collect();
    let arguments: Vec<_> = choosing.iter().flat_map(|flag| flag.words.iter().cloned()).collect();
    let task = &["-v", "-c", "-x", "c++", "/dev/null"];
    let ask = |step: &Step| dry_run::run(context.store, &context.toolchain, step, &arguments, task);
    // Relative paths in the flags and in the answer start at the package's folder.
    let question = Digest::of_all(arguments.iter().chain([&paths::text(&context.package.root)]));
    let step = context.step(Task::AskAboutConfiguration, &[]).input("a flag", question);
    let variable = context.env.get("CLANG_NO_DEFAULT_CONFIG").unwrap_or_default();
    let step = step.input("a variable", Digest::of(variable));
    let printed = ask(&step)?;

    let mut folders = paths_after(&printed, "User configuration file directory: ");
    folders.extend(paths_after(&printed, "System configuration file directory: "));
    for folder in &folders {
        // Cargo reruns a script for as long as a watched folder is missing. That is right only if
        // the user named it.
        if folder.exists() || choosing.iter().any(|flag| flag.name().ends_with("-dir")) {
            context.watch(&paths::absolute(folder)?);
        }
    }
    folders.push(context.toolchain.llvm_bin_dir().to_owned());
    let listing = folders.iter().flat_map(|folder| paths::entries(folder));
    let listing = Digest::of_all(listing.map(|path| paths::text(&path)));
    let printed = ask(&step.clone().input("a folder", listing))?;

    let mut all = Vec::new();
    for file in paths_after(&printed, "Configuration file: ") {
        let words = read(context, &file, &folders, &mut Vec::new())?;
        let origin = format!("the configuration file {}", file.display());
        flag_reader::check(&CLANG.parse(&words), &origin)?;
        all.extend(words);
    }
    Ok(all)
}

fn paths_after(printed: &str, start: &str) -> Vec<PathBuf> {
    printed.lines().filter_map(|line| line.strip_prefix(start)).map(PathBuf::from).collect()
}

/// The words of a file, with those of the files that it includes.
fn read(
    context: &Context,
    file: &Path,
    folders: &[PathBuf],
    open: &mut Vec<PathBuf>,
) -> Result<Vec<String>> {
    let own_folder = file.parent().unwrap_or(file);
    let mut words = Vec::new();
    for word in arguments::split_configuration(&flag_files::enter(context.call(), file, open)?) {
        let word = word.replace(OWN_FOLDER, &paths::text(own_folder));
        let included = match (word.strip_prefix('@'), word.strip_prefix("--config=")) {
            (Some(name), _) => Some(own_folder.join(name)),
            (_, Some(name)) if name.contains('/') => Some(own_folder.join(name)),
            (_, Some(name)) => folders.iter().map(|it| it.join(name)).find(|path| path.is_file()),
            (None, None) => None,
        };
        match included {
            Some(path) => words.extend(read(context, &path, folders, open)?),
            None => words.push(word),
        }
    }
    open.pop();
    Ok(words)
}
