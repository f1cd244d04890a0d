//! Everything that steers a build: what the build script asked for, and the environment.

pub(crate) mod bindings;
pub(crate) mod define;
pub(crate) mod env;
pub(crate) mod flag;
pub(crate) mod language;
pub(crate) mod options;
pub(crate) mod platform;
pub(crate) mod request;
pub(crate) mod targets;

use std::num::NonZeroUsize;
use std::path::Path;

use env::Env;
use request::{Output, Request};

use crate::error::Result;
use crate::sys::paths;

/// The choices on which both the script and the environment have a say, decided once.
pub(crate) struct Settings {
    pub verbose: bool,
    /// The program is meant for a debugger. Outside Cargo, only the flags can say, so this is true.
    pub is_debug_build: bool,
    pub unity: bool,
    pub whole_program: bool,
    /// Each kernel is optimised and compiled on its own.
    pub incremental: bool,
    /// The command that goes before clang, if any.
    pub wrapper: Vec<String>,
    /// The most tools that may run at once, if Cargo has said.
    pub jobs: Option<NonZeroUsize>,
}

impl Settings {
    /// `has_links` tells whether the package can pass device code on to its dependents.
    pub fn resolve(
        request: &Request,
        env: &Env,
        has_links: bool,
        in_build_script: bool,
    ) -> Result<Self> {
        // The variable is meant for programs. In a library it would only add to the work.
        let whole_programs = env.switch("HIP_BUILD_WHOLE_PROGRAM")?.unwrap_or(false);
        let whole_program = request.link.whole_program || whole_programs && !has_links;
        // Incremental builds are the default in debug profiles, as Cargo's own are. Outside a build
        // script there is no profile, and they are off.
        let by_profile =
            in_build_script && env.unwatched("PROFILE").is_some_and(|it| it != "release");
        // sccache can only share whole compiles, and an incremental build has none for the device.
        let wrapper = wrapper(env)?;
        let by_default = by_profile && !wrapper.first().is_some_and(|it| is_sccache(it));
        let incremental =
            env.switch("HIP_BUILD_INCREMENTAL")?.or(request.link.incremental).unwrap_or(by_default);
        // A whole-program link and `Output::Bitcode` both promise the code that clang itself would
        // have made.
        let wants_clangs_own =
            whole_program || whole_programs || request.outputs.contains(&Output::Bitcode);
        Ok(Self {
            incremental: incremental && !wants_clangs_own,
            verbose: env.switch("HIP_BUILD_VERBOSE")?.unwrap_or(false),
            is_debug_build: !in_build_script || env.unwatched("DEBUG") != Some("false"),
            unity: env.switch("HIP_BUILD_UNITY")?.unwrap_or(request.sources.unity),
            whole_program,
            wrapper,
            jobs: env.unwatched("NUM_JOBS").and_then(|jobs| jobs.parse().ok()),
        })
    }
}

fn wrapper(env: &Env) -> Result<Vec<String>> {
    Ok(match env.path("HIP_BUILD_WRAPPER") {
        Some(path) if path.is_file() => vec![paths::text(&path)],
        Some(_) => env.words("HIP_BUILD_WRAPPER")?,
        None => {
            let of_rustc = env.unwatched("RUSTC_WRAPPER").filter(|it| is_sccache(it));
            Vec::from_iter(of_rustc.map(String::from))
        }
    })
}

pub(crate) fn is_sccache(program: &str) -> bool {
    paths::file_name(Path::new(program)) == "sccache"
}

/// Whether to build nothing, so that `cargo check` and docs.rs work on a machine without ROCm.
pub(crate) fn is_skipped(env: &Env) -> Result<bool> {
    Ok(env.switch("HIP_BUILD_SKIP")?.unwrap_or(false) || env.get("DOCS_RS").is_some())
}
