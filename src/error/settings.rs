//! Errors in the environment's variables, and in the names and paths that a build script gives.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum SettingCause {
    #[error("{name} is `{value}`, which is neither on nor off\nhelp: set {name} to 1 or 0")]
    NotASwitch { name: String, value: String },

    #[error(
        "{name} has an unclosed quote: {value}\nhelp: close the quote, or put a backslash before it"
    )]
    UnclosedQuote { name: String, value: String },

    #[error(
        "HIP_BUILD_CACHE_DIR is the relative path {}, and each package builds in another folder\n\
         help: give an absolute path, or set `relative = true` for it in .cargo/config.toml",
        folder.display()
    )]
    RelativeCacheFolder { folder: PathBuf },

    #[error(
        "HIP_BUILD_CACHE_SIZE is `{value}`, which is not a size\nhelp: write it like 500M or 5G"
    )]
    BadCacheSize { value: String },

    #[error(
        "OUT_DIR is not set, so this is not a build script\nhelp: name a folder with `out_dir`"
    )]
    NoOutDir,

    #[error(
        "{name:?} cannot be {role}\nhelp: use 1 to {longest} letters, digits, `_`, `-`, `+` and `.`"
    )]
    BadName { name: String, role: String, longest: usize },

    #[error(
        "the path {path:?} has a line break or is not UTF-8\n\
         help: rename it: Cargo cannot be told about such a path"
    )]
    PathUnfitForCargo { path: PathBuf },
}
