//! Errors in how a build script calls `compile`, and in what it receives from its dependencies.

use std::path::PathBuf;

const BUILD_AGAIN: &str =
    "help: build again, which makes it anew; if this error stays, run `cargo clean`";

#[derive(Debug, thiserror::Error)]
pub enum ScriptCause {
    #[error(
        "this script calls `compile(\"{0}\")` twice\n\
         help: give each library its own name, or use one `compile` for all the sources"
    )]
    SameNameTwice(String),

    #[error(
        "`{0}` exports headers, defines or bindings, but has no `links` key, so no dependent can \
         receive them\n\
         help: add `links = \"{0}\"` under [package] in its Cargo.toml, or use `include`, `define` \
         and `emit`"
    )]
    ExportsWithoutLinks(String),

    #[error(
        "the exported folder {} does not exist\n\
         help: correct the path given to `export_include`; it starts at the package's folder",
        .0.display()
    )]
    NoExportedFolder(PathBuf),

    #[error(
        "`{writer}` was built with a newer hip-build than `{reader}` uses\n  \
         {} has format {format}, and this version reads up to {newest_known}\n\
         help: upgrade hip-build in the build dependencies of `{reader}`",
        path.display()
    )]
    NewerManifest { writer: String, reader: String, path: PathBuf, format: u32, newest_known: u32 },

    #[error(
        "the manifest {} is damaged: {problem}\n{BUILD_AGAIN}",
        path.display()
    )]
    DamagedManifest { path: PathBuf, problem: String },

    #[error("the stored device code of `{0}` was damaged, and has been removed\n{BUILD_AGAIN}")]
    DamagedDependency(String),
}
