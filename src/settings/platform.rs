//! Chooses the vendor of a build.

use std::collections::BTreeSet;

use super::env::Env;
use super::request::Request;
use super::targets::{self, Named};
use crate::error::{ArchitectureCause, Error, Result};
use crate::formats::target::Platform;

/// How much of one vendor's software and hardware a machine has. Finding that out takes time, so
/// most builds never ask.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Presence {
    Nothing,
    Toolchain,
    /// Also a GPU, or a variable of another tool's that names architectures.
    ToolchainAndTargets,
}

/// What else has a say, where the script and the environment leave the vendor open.
pub(crate) struct Surroundings<'a> {
    /// The vendor of the compiler that the script names.
    pub compiler: Option<Platform>,
    /// The vendor of the dependencies' linked code.
    pub dependencies: Option<Platform>,
    pub presence: &'a dyn Fn(Platform) -> Presence,
}

/// One vendor, or both for a library that has only modules and names architectures of both.
pub(crate) fn choose(env: &Env, request: &Request, around: &Surroundings) -> Result<Vec<Platform>> {
    let Named { text, origin } = targets::chosen(env, request);
    let vendors: Vec<_> = targets::words(&text).map(|word| targets::platform_of(&word)).collect();
    if let Some((platform, chooser)) = demanded(env, request)? {
        let may_be_its_own = |vendor: &Option<Platform>| vendor.is_none_or(|it| it == platform);
        if !vendors.is_empty() && !vendors.iter().any(may_be_its_own) {
            let names = Vec::from_iter(targets::words(&text)).join(", ");
            let platform = platform.to_string();
            return Err(Error::of(ArchitectureCause::NoneOfPlatform {
                chooser,
                platform,
                origin,
                names,
            }));
        }
        return Ok(vec![platform]);
    }
    let named = Vec::from_iter(BTreeSet::from_iter(vendors.into_iter().flatten()));
    let has_only_modules = !request.modules.is_empty()
        && !request.has_code()
        && !request.has_host_sources()
        && around.dependencies.is_none();
    if named.len() == 1 || named.len() > 1 && has_only_modules {
        return Ok(named);
    }
    if let Some(platform) = around.compiler.or(around.dependencies) {
        return Ok(vec![platform]);
    }
    // Among architectures of both vendors, only what is installed may choose.
    let presence = |platform| match (around.presence)(platform) {
        Presence::ToolchainAndTargets if !named.is_empty() => Presence::Toolchain,
        presence => presence,
    };
    match (presence(Platform::Amd), presence(Platform::Nvidia)) {
        (amd, nvidia) if amd < nvidia => Ok(vec![Platform::Nvidia]),
        (amd, nvidia)
            if amd == nvidia
                && amd != Presence::Nothing
                && (amd != Presence::Toolchain || !named.is_empty()) =>
        {
            Err(Error::of(ArchitectureCause::EitherPlatform))
        }
        // If neither has what a build needs, AMD's search says what is missing.
        _ => Ok(vec![Platform::Amd]),
    }
}

/// The vendor that the user insists on, with the method or variable that says so.
fn demanded(env: &Env, request: &Request) -> Result<Option<(Platform, &'static str)>> {
    if let Some(platform) = request.gpus.platform {
        return Ok(Some((platform, "`platform`")));
    }
    let Some(value) = env.get("HIP_PLATFORM") else { return Ok(None) };
    // hipcc still takes its compilers' names.
    match &*value.trim_matches(['"', '\'']).to_ascii_lowercase() {
        "amd" | "hcc" | "clang" => Ok(Some((Platform::Amd, "HIP_PLATFORM"))),
        "nvidia" | "nvcc" => Ok(Some((Platform::Nvidia, "HIP_PLATFORM"))),
        _ => Err(Error::of(ArchitectureCause::UnknownPlatform(value.to_owned()))),
    }
}
