//! Asks clang where it looks for headers.

use super::arguments::Arguments;
use crate::amd::cuda;
use crate::amd::toolchain::Toolchain;
use crate::amd::toolchain::driver_jobs;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::runner::Runner;
use crate::sources::search::Search;
use crate::sys::paths;

/// The header that clang itself puts before every HIP source.
const WRAPPER_HEADER: &str = "__clang_hip_runtime_wrapper.h";

/// Where clang looks under `arguments`, whose hash is `key`.
pub(crate) fn of_clang(
    runner: &Runner,
    toolchain: &Toolchain,
    arguments: &Arguments,
    key: Digest,
) -> Result<Search> {
    let flags = &arguments.to_run();
    let command = (toolchain.command(toolchain.clang()).args(flags))
        // `-print-preamble` is an action that opens no header.
        .args(["-Xclang", "-print-preamble", "-Wno-everything", "-x", "hip"]);
    let hip_folder = paths::text(toolchain.include_dir());
    Search::ask(runner, command, flags, key, |printed| parse_clang(printed, &hip_folder))
}

/// Reads what clang prints under `-v`. That includes its front end's arguments, in which
/// `-internal-…` marks clang's own folders.
fn parse_clang(printed: &str, hip_folder: &str) -> Option<Search> {
    let mut job = driver_jobs(printed).find(|job| job.iter().any(|arg| arg == "-cc1"))?;
    // A header that a flag forces on every source rules out precompiled headers. These two do not,
    // because every precompiled header begins with them.
    let is_ours = |name: &str| name == WRAPPER_HEADER || name.ends_with(cuda::FIRST_HEADER);
    while let Some(at) = job.windows(2).position(|it| it[0] == "-include" && is_ours(&it[1])) {
        job.drain(at..at + 2);
    }
    let internal = job.windows(2).filter(|pair| pair[0].starts_with("-internal-"));
    let built_in: Vec<_> = internal.map(|pair| pair[1].as_str()).chain([hip_folder]).collect();
    Search::parse(printed, &job, |folder| built_in.contains(&folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_folders_count_and_the_toolchains_are_told_apart() {
        let printed = r#" "/bin/clang" -cc1 -internal-isystem /usr/include -include own.h
ignoring nonexistent directory "/my folder/new"
ignoring duplicate directory "/usr/include"
  as it is a non-system directory that duplicates a system directory
#include "..." search starts here:
 quoted
#include <...> search starts here:
 /opt/rocm/include
 /usr/include
End of search list.
"#;
        let search = parse_clang(printed, "/opt/rocm/include").unwrap();
        assert_eq!(search.toolchain_folders, ["/opt/rocm/include", "/usr/include"]);
        assert_eq!(search.user_folders, ["/my folder/new", "quoted", "."]);
        assert!(search.has_forced_header);
        assert_eq!(Vec::from_iter(search.names_of("/usr/include/sys/a.h")), ["sys/a.h"]);
        assert!(!search.is_toolchain_header("/usr/include2/a.h"));
        assert!(parse_clang(&printed.replace("End of", ""), "").is_none());
    }
}
