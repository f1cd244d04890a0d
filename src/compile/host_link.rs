//! Learns from clang which libraries its own link of a program would add for the user's flags, such
//! as OpenMP's for `-fopenmp`. Here rustc links the program, and would not know of them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::user_flags::UserFlags;
use super::{configuration, dry_run, flag_reader, flags};
use crate::context::Context;
use crate::error::Result;
use crate::settings::flag::{Flag, Side};
use crate::sys::paths;
use crate::toolchain::driver_jobs;

/// Rust's standard library brings these, or others in their place.
const LINKED_BY_RUST: [&str; 10] =
    ["c", "m", "dl", "rt", "util", "pthread", "gcc", "gcc_s", "gcc_eh", "unwind"];
/// We link it anyway, from the toolchain's own folder.
const HIP_RUNTIME: &str = "amdhip64";
const COMPILER_SUPPORT: &str = "libclang_rt.builtins";

/// The linker's options whose value is the next word, and could be taken for a library.
const WITH_VALUE: [&str; 7] =
    ["-o", "-m", "-z", "-rpath", "-rpath-link", "-dynamic-linker", "-plugin"];

/// Those whose value we need. It is either attached, as in `-lm`, or the next word.
const WITH_WANTED_VALUE: [&str; 3] = ["-l", "-L", "-u"];

/// clang's own flags that only its link obeys.
const FOR_THE_LINKER: [&str; 8] =
    ["-T", "-e", "-u", "-z", "-rpath", "-rdynamic", "-fuse-ld", "--ld-path"];

/// How the linker's options begin that choose libraries.
const ABOUT_LIBRARIES: [&str; 6] =
    ["-l", "-L", "-Bstatic", "-Bdynamic", "--whole-archive", "--no-whole-archive"];

/// Links an empty source as C++, without device code. With `-no-hip-rt` or `-nogpulib`, clang 23
/// would leave out the part of the profiler's runtime that HIP's host code calls.
const LINK_A_PROGRAM: [&str; 9] = [
    "--driver-mode=g++",
    "-w",
    "--cuda-host-only",
    "-nogpuinc",
    "--hip-link",
    "-oprogram",
    "-x",
    "hip",
    "/dev/null",
];

#[derive(Default)]
pub(crate) struct HostLink {
    /// In the order of clang's link.
    pub libraries: Vec<HostLibrary>,
    /// Where clang's link looks for those that are named.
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

pub(crate) fn host_link(context: &Context) -> Result<HostLink> {
    let user = UserFlags::read(context)?;
    let mut by_source = BTreeMap::<_, Vec<_>>::new();
    for given in &context.request.file_flags {
        by_source.entry(&given.source).or_default().push(given.flag.clone());
    }
    // A host source's flags are for another compiler.
    by_source.retain(|source, _| !context.request.is_host_source(source));
    let mut of_sources = Vec::new();
    for words in by_source.values() {
        of_sources.extend(flag_reader::read(context, words, "`file_flag`")?);
    }
    let all = of_sources.iter().chain(user.for_host());
    let configured = flags::digest(context, &configuration::words(context, all.clone())?)?;
    let mut arguments = context.toolchain.clang_flags().to_vec();
    for flag in all.filter(|flag| flag.side != Side::Device) {
        if steers_the_linker(flag) {
            context.report.warn(format!(
                "hip-build: `{}` has no effect, because rustc links the program. To pass it on, print \
                 `cargo::rustc-link-arg=` and the flag in the build script of the program's package",
                flag.typed
            ));
        } else {
            // Not every version applies a flag after `-Xarch_host` to its link.
            arguments.extend_from_slice(flag.bare());
        }
    }

    let step = (context.step("asked clang about the host's link"))
        .input("a flag", flags::digest(context, &arguments)?)
        .input("its configuration", configured);
    let printed =
        context.store.text(&step, || dry_run::run(context, &arguments, &LINK_A_PROGRAM))?;
    driver_jobs(&printed).last().map_or_else(|| Ok(HostLink::default()), |job| read(&job))
}

/// Whether it tells the linker more than which libraries to link, which is all that Cargo lets a
/// library pass on.
fn steers_the_linker(flag: &Flag) -> bool {
    let names_libraries = |word: &str| {
        !word.starts_with('-') || ABOUT_LIBRARIES.iter().any(|start| word.starts_with(start))
    };
    match (flag.name(), flag.bare()[0].strip_prefix("-Wl,")) {
        (_, Some(words)) => !words.split(',').all(names_libraries),
        ("-Xlinker", _) => !flag.value().is_some_and(names_libraries),
        (name, _) => FOR_THE_LINKER.contains(&name),
    }
}

fn read(command: &[String]) -> Result<HostLink> {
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
            _ if word.starts_with('-') || word.contains(COMPILER_SUPPORT) => {}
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
