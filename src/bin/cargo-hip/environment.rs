//! The variables that the commands give to the library.

use hip_build::internal::Environment;

use crate::failure::Result;

/// What a build script would see: this process's variables, and the `[env]` of Cargo's
/// configuration, which Cargo does not pass to subcommands.
pub fn of_build_scripts() -> Result<Environment> {
    let config = cargo_config2::Config::load().map_err(|error| {
        let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}"));
        format!("{error}{}", cause.unwrap_or_default())
    })?;
    let mut environment = Environment::snapshot();
    for (name, setting) in config.env {
        let value = setting.value.to_string_lossy();
        let settable = !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
        if settable && (setting.force || !environment.has(&name)) {
            environment.set(&name, &value);
        }
    }
    Ok(environment)
}

/// Drops what would make the builder skip its work, override our architectures, or take itself
/// for part of a Cargo build. Makefiles often export `HOST` and `TARGET`.
pub fn outside_cargo(mut environment: Environment) -> Environment {
    const FOR_SCRIPTS: [&str; 5] =
        ["HIP_BUILD_ARCH", "HIP_BUILD_SKIP", "DOCS_RS", "HOST", "TARGET"];
    environment.hide(|name| FOR_SCRIPTS.contains(&name) || name.starts_with("DEP_"));
    environment
}
