//! Learns from clang which libraries its own link of a program would add for the user's flags, such
//! as OpenMP's for `-fopenmp`. Here rustc links the program, and would not know of them.

use std::collections::BTreeMap;

use crate::amd::clang::arguments::Arguments;
use crate::amd::clang::configuration;
use crate::amd::clang::dry_run;
use crate::amd::clang::flag_reader;
use crate::amd::clang::flags;
use crate::amd::context::Context;
use crate::amd::toolchain::driver_jobs;
use crate::cache::Task;
use crate::error::Result;
use crate::host::libraries::Runtime;
use crate::host::link_command::{self, HostLink};
use crate::settings::flag::{Flag, Side};

/// clang's own flags that only its link obeys.
const FOR_THE_LINKER: [&str; 8] =
    ["-T", "-e", "-u", "-z", "-rpath", "-rdynamic", "-fuse-ld", "--ld-path"];

/// The starts of the linker's options that choose libraries.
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

pub(crate) fn runtime(context: &Context) -> Result<Runtime> {
    Ok(Runtime {
        shared: Some("amdhip64"),
        link: host_link(context)?,
        linker: context.toolchain.tool("lld").args(["-flavor", "gnu"]),
    })
}

fn host_link(context: &Context) -> Result<HostLink> {
    let user = context.user_flags()?;
    let mut by_source = BTreeMap::<_, Vec<_>>::new();
    for given in &context.request.flags.by_file {
        by_source.entry(&given.source).or_default().push(given.flag.clone());
    }
    // A host source's flags are for another compiler.
    by_source.retain(|source, _| !context.request.sources.is_host(source));
    let mut of_sources = Vec::new();
    for words in by_source.values() {
        of_sources.extend(flag_reader::read(context.call(), words, "`file_flag`")?);
    }
    let all = of_sources.iter().chain(user.for_host());
    let configured = Arguments::of(configuration::words(context, all.clone())?);
    let mut arguments = context.toolchain.clang_flags().to_vec();
    // As hipcc and AMD's own clang do. The user's flags come later, and may choose otherwise.
    arguments.push("--rtlib=compiler-rt".into());
    for flag in all.filter(|flag| flag.side != Side::Device) {
        if steers_the_linker(flag) {
            context.report.warn(format!(
                "hip-build: `{}` has no effect, because rustc links the program. To pass it on, print \
                 `cargo:rustc-link-arg=` and the flag in the build script of the program's package",
                flag.typed
            ));
        } else {
            // Not every version applies a flag after `-Xarch_host` to its link.
            arguments.extend_from_slice(flag.bare());
        }
    }

    let step = (context.step(Task::AskClangAboutLink, &[]))
        .input("a flag", flags::digest(context, &Arguments::of(&arguments))?)
        .input("its configuration", flags::digest(context, &configured)?);
    let printed =
        dry_run::run(context.store, &context.toolchain, &step, &arguments, &LINK_A_PROGRAM)?;
    link_command::read(&driver_jobs(&printed).last().unwrap_or_default())
}

/// Whether a flag tells the linker more than which libraries to link. Cargo lets a library pass on
/// nothing else.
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
