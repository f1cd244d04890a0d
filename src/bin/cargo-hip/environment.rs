//! Changes to this process's variables, which the library reads. Each is made before any thread
//! starts, which is what makes it safe.

#![allow(clippy::disallowed_methods, reason = "the library's reader cannot write")]

use std::env;

use crate::Result;

/// Takes on the `[env]` of Cargo's configuration, which build scripts get and subcommands do not.
pub fn adopt_cargo_config() -> Result<()> {
    let config = cargo_config2::Config::load().map_err(|error| {
        let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}"));
        format!("{error}{}", cause.unwrap_or_default())
    })?;
    for (name, setting) in config.env {
        let settable = !name.is_empty()
            && !name.contains(['=', '\0'])
            && !setting.value.as_encoded_bytes().contains(&0);
        if settable && (setting.force || env::var_os(&name).is_none()) {
            // SAFETY: see the module's comment.
            unsafe { env::set_var(name, setting.value) };
        }
    }
    Ok(())
}

/// Drops what would make the builder skip its work, override our architectures, or take itself
/// for part of a Cargo build. Makefiles often export `HOST` and `TARGET`.
pub fn leave_cargo() {
    const FOR_SCRIPTS: [&str; 5] =
        ["HIP_BUILD_ARCH", "HIP_BUILD_SKIP", "DOCS_RS", "HOST", "TARGET"];
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if FOR_SCRIPTS.contains(&&*text) || text.starts_with("DEP_") {
            // SAFETY: see the module's comment.
            unsafe { env::remove_var(&name) };
        }
    }
}

pub fn explain_builds() {
    // SAFETY: see the module's comment.
    unsafe { env::set_var("HIP_BUILD_VERBOSE", "1") };
}
