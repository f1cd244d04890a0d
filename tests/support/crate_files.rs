//! The files of a generated crate. The benchmarks include this file too, so it imports nothing
//! from its neighbours.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The Cargo side of a crate: what goes into its `Cargo.toml`, `build.rs` and Rust source.
#[derive(Default)]
pub struct CrateFiles {
    pub name: String,
    pub is_program: bool,
    /// Whether it declares `links`, which it needs to pass device code on to its dependents.
    pub links: bool,
    /// The names of crates in the folders beside its own.
    pub dependencies: Vec<String>,
    /// Lines of `[build-dependencies]`, which count only if it has a script.
    pub build_dependencies: Vec<String>,
    /// Text for the end of `Cargo.toml`.
    pub manifest_tail: String,
    /// The text of `build.rs`.
    pub script: Option<String>,
    /// The text of `src/main.rs` or `src/lib.rs`.
    pub rust: String,
}

impl CrateFiles {
    /// Every file, by its path in the crate.
    pub fn render(&self) -> BTreeMap<String, String> {
        let root = if self.is_program { "src/main.rs" } else { "src/lib.rs" };
        let mut files = BTreeMap::from([
            ("Cargo.toml".to_owned(), self.manifest()),
            (root.to_owned(), self.uses() + &self.rust),
        ]);
        files.extend(self.script.clone().map(|script| ("build.rs".to_owned(), script)));
        files
    }

    pub fn write_to(&self, folder: &Path) -> io::Result<()> {
        self.render().iter().try_for_each(|(path, text)| write_if_changed(&folder.join(path), text))
    }

    fn manifest(&self) -> String {
        let name = &self.name;
        let mut lines =
            vec![format!("[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"")];
        if self.links {
            lines.push(format!("links = {name:?}"));
        }
        lines.push("[dependencies]".to_owned());
        lines.extend(self.dependencies.iter().map(|name| sibling_dependency(name)));
        if self.script.is_some() {
            lines.push("[build-dependencies]".to_owned());
            lines.extend(self.build_dependencies.iter().cloned());
        }
        format!("{}\n{}", lines.join("\n"), self.manifest_tail)
    }

    /// rustc leaves out a dependency that no Rust code names, and with it that crate's kernels.
    fn uses(&self) -> String {
        let line = |name: &String| format!("use {} as _;\n", name.replace('-', "_"));
        self.dependencies.iter().map(line).collect()
    }
}

/// The line of a manifest for the crate `name` in `folder`.
pub fn path_dependency(name: &str, folder: impl Into<PathBuf>) -> String {
    format!("{name} = {{ path = {:?} }}", folder.into())
}

/// The line of a manifest for a crate in the folder beside this crate's.
pub fn sibling_dependency(name: &str) -> String {
    path_dependency(name, format!("../{name}"))
}

/// The start of a workspace's `Cargo.toml`.
pub fn workspace_manifest(members: &[impl std::fmt::Debug]) -> String {
    format!("[workspace]\nresolver = \"3\"\nmembers = {members:?}\n")
}

/// Gives the workspace in `folder` the versions of dependencies that this checkout uses.
pub fn copy_lock_file(folder: &Path) -> io::Result<()> {
    let ours = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.lock"))?;
    write_if_changed(&folder.join("Cargo.lock"), ours)
}

/// Writes a file and its folders, but leaves an equal file alone, so that Cargo sees no change.
pub fn write_if_changed(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == content.as_ref()) {
        return Ok(());
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, content)
}
