//! Reads the command with which a compiler would link a program, to learn which libraries it adds.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::sys::paths;

/// Rust's standard library brings these, or others in their place.
const LINKED_BY_RUST: [&str; 10] =
    ["c", "m", "dl", "rt", "util", "pthread", "gcc", "gcc_s", "gcc_eh", "unwind"];
/// We link it anyway, from the toolchain's own folder.
const HIP_RUNTIME: &str = "amdhip64";
/// Has the functions that the compiler itself calls, such as `__truncsfbf2` to convert to `__bf16`.
/// Rust and an older libgcc lack some of them. Most programs need none, so it may be missing.
const COMPILER_SUPPORT: &str = "libclang_rt.builtins";

/// The linker's options whose value is the next word, and could be taken for a library.
const WITH_VALUE: [&str; 7] =
    ["-o", "-m", "-z", "-rpath", "-rpath-link", "-dynamic-linker", "-plugin"];

/// The linker's options whose value we need. It is either attached, as in `-lm`, or the next word.
const WITH_WANTED_VALUE: [&str; 3] = ["-l", "-L", "-u"];

#[derive(Default)]
pub(crate) struct HostLink {
    /// In the order of that link.
    pub libraries: Vec<HostLibrary>,
    /// The folders in which that link looks for libraries that are given by name.
    pub folders: Vec<PathBuf>,
    /// Symbols that must be linked though no code uses them, such as the one that writes a profile.
    pub required_symbols: Vec<String>,
}

pub(crate) enum HostLibrary {
    /// `-l<name>`.
    Named { name: String, is_static: bool },
    /// The path of an archive or shared library. Of a `whole` archive, every member is linked.
    File { path: PathBuf, whole: bool },
}

pub(crate) fn read(command: &[String]) -> Result<HostLink> {
    let (mut link, mut is_static, mut whole) = (HostLink::default(), false, false);
    let mut words = command.iter().skip(1).map(String::as_str);
    while let Some(word) = words.next() {
        let value = WITH_WANTED_VALUE.contains(&word).then(|| words.next()).flatten();
        let word = &*format!("{word}{}", value.unwrap_or_default());
        match word {
            "-Bstatic" | "-Bdynamic" => is_static = word == "-Bstatic",
            "--whole-archive" | "--no-whole-archive" => whole = word == "--whole-archive",
            _ if WITH_VALUE.contains(&word) => _ = words.next(),
            _ if word.starts_with("-u") => link.required_symbols.push(word["-u".len()..].into()),
            _ if word.starts_with("-L") => {
                link.folders.push(paths::absolute(word["-L".len()..].as_ref())?)
            }
            _ if is_hip_runtime(word) => {}
            _ if word.starts_with("-l") => {
                let name = word["-l".len()..].to_owned();
                // A name with a colon is that of a file, as in `-l:libunwind.so`.
                let stem = name.strip_prefix(":lib").and_then(|it| it.split('.').next());
                if !LINKED_BY_RUST.contains(&stem.unwrap_or(&name)) {
                    link.libraries.push(HostLibrary::Named { name, is_static });
                }
            }
            _ if word.starts_with('-') => {}
            _ if word.contains(COMPILER_SUPPORT) && !Path::new(word).is_file() => {}
            _ if word.ends_with(".a") || word.ends_with(".so") => {
                link.libraries
                    .push(HostLibrary::File { path: paths::absolute(word.as_ref())?, whole });
            }
            _ => {}
        }
    }
    Ok(link)
}

fn is_hip_runtime(word: &str) -> bool {
    word == format!("-l{HIP_RUNTIME}") || word.ends_with(&format!("/lib{HIP_RUNTIME}.so"))
}
