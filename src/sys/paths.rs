//! Paths that can be handed to Cargo and clang, and that mean the same in another checkout.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result, SettingCause};
use crate::sys::os;

/// Makes `path` absolute, and refuses what neither a directive nor a depfile can hold.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    let path: PathBuf = std::path::absolute(path).cannot("resolve", path)?.components().collect();
    match path.to_str() {
        Some(text) if !text.contains(['\n', '\r']) => Ok(path),
        _ => Err(Error::of(SettingCause::PathUnfitForCargo { path })),
    }
}

/// The text of a path, exact for any that came from [`absolute`].
pub(crate) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub(crate) fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).cannot("read", file)
}

/// A file as text for us to search. It is empty if the file cannot be read, which the compiler reports.
pub(crate) fn text_in(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

/// Whether both lead to one file or folder, which exists.
pub(crate) fn is_same(one: impl AsRef<Path>, other: impl AsRef<Path>) -> bool {
    fs::canonicalize(one).is_ok_and(|one| fs::canonicalize(other).is_ok_and(|other| one == other))
}

/// The entries of a folder in order; none if it cannot be read.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    // All are in one folder, so comparing them as text gives the same order as comparing them as
    // paths, and is far quicker.
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// The first of `folders` that holds `file`.
pub(crate) fn folder_with(file: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    folders.iter().find(|folder| folder.join(file).is_file()).cloned()
}

pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Letters and digits of `text`, for use inside a symbol or file name.
pub(crate) fn identifier(text: &str, limit: usize) -> String {
    text.chars().take(limit).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// Folders whose paths differ between checkouts and profiles, such as a package's folder and its
/// `OUT_DIR`. Stored text holds a name in place of each, so that it is valid in any checkout.
#[derive(Default)]
pub(crate) struct Roots {
    /// Longest first, since a target folder usually lies inside its package.
    roots: Vec<Root>,
}

pub(crate) struct Root {
    pub folder: String,
    pub name: String,
}

impl Root {
    /// The flag with which gcc or clang calls the folder by its name in one `kind` of output.
    pub fn prefix_map(&self, kind: &str) -> String {
        format!("-f{kind}-prefix-map={}={}", self.folder, self.name)
    }

    /// What stands for the folder in debug information that is corrected later. It is an absolute
    /// path of one component, because clang splits a file's path after any components that it
    /// shares with the current folder.
    pub fn placeholder(&self) -> String {
        format!("/hip-build@{}@", self.name.replace('/', ":"))
    }
}

/// Stands before and after a root's name in portable text. No path or flag can hold it.
const MARK: char = '\0';

/// Options that take a path with nothing in between.
const JOINED_OPTIONS: [&str; 7] =
    ["-I", "-isystem", "-iquote", "-idirafter", "-isysroot", "-include", "-imacros"];

/// Whether a path that follows `before` starts there, and is not the tail of a longer one.
fn begins_path(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let follows_separator = line.ends_with([' ', '"', '\'', '<', '=']);
    line.is_empty()
        || JOINED_OPTIONS.contains(&line)
        || follows_separator && !line.contains(['/', MARK])
}

impl Roots {
    pub fn add(&mut self, folder: &str, name: String) {
        // clang splits a prefix map at the first `=`.
        let mappable = !folder.contains('=') && folder.len() > "/".len();
        if mappable && !self.roots.iter().any(|root| root.folder == folder || root.name == name) {
            self.roots.push(Root { folder: folder.to_owned(), name });
            self.roots.sort_by_key(|root| std::cmp::Reverse(root.folder.len()));
        }
    }

    /// `text` with each root replaced by its name, wherever a path begins with that whole folder.
    pub fn portable(&self, text: &str) -> String {
        self.roots.iter().fold(text.to_owned(), |text, Root { folder, name }| {
            let (mut portable, mut copied) = (String::new(), 0);
            while let Some(offset) = os::find_bytes(&text.as_bytes()[copied..], folder.as_bytes()) {
                let (start, end) = (copied + offset, copied + offset + folder.len());
                let ends_component = matches!(text.as_bytes().get(end), None | Some(b'/' | b'\n'));
                if ends_component && begins_path(&text[..start]) {
                    portable += &format!("{}{MARK}{name}{MARK}", &text[copied..start]);
                } else {
                    portable += &text[copied..end];
                }
                copied = end;
            }
            portable + &text[copied..]
        })
    }

    /// The inverse of [`Roots::portable`], for this checkout.
    pub fn local(&self, text: &str) -> String {
        let folder = |name| self.roots.iter().find(|root| root.name == name).map(|it| &*it.folder);
        // Marks come in pairs, so every second piece is a name.
        let pieces = text.split(MARK).zip([false, true].into_iter().cycle());
        pieces
            .map(|(piece, is_name)| if is_name { folder(piece).unwrap_or(piece) } else { piece })
            .collect()
    }

    /// A path from debug information, with a root's name in place of its folder or placeholder.
    pub fn by_name(&self, path: &Path) -> PathBuf {
        let renamed = self.roots.iter().find_map(|root| {
            let rest = path.strip_prefix(&root.folder).or(path.strip_prefix(root.placeholder()));
            Some(Path::new(&root.name).join(rest.ok()?))
        });
        renamed.unwrap_or_else(|| path.to_owned())
    }

    /// A folder comes before those that it lies in.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Root> {
        self.roots.iter()
    }

    /// The names alone, which is all that the prefix maps put into an output.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.roots.iter().map(|root| root.name.as_str()).collect();
        names.sort_unstable();
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roots(checkout: &str) -> Roots {
        let mut roots = Roots::default();
        roots.add(checkout, "blur".into());
        roots.add(&format!("{checkout}/target/out"), "blur/out".into());
        roots
    }

    #[test]
    fn a_path_moves_to_another_checkout() {
        let portable = roots("/a").portable("/a/x.h\n/a/target/out/y.h\n/usr/z.h");
        assert_eq!(roots("/b c").local(&portable), "/b c/x.h\n/b c/target/out/y.h\n/usr/z.h");
    }

    #[test]
    fn only_a_whole_folder_at_the_start_of_a_path_moves() {
        let moved = |text: &str| roots("/b").local(&roots("/a").portable(text));
        for text in
            ["/a", "-I/a", "-isystem/a/x", "#include \"/a/x.h\"", "from /a/x.h:1:", "/a\n/a"]
        {
            assert_eq!(moved(text), text.replace("/a", "/b"));
        }
        for text in ["/a-common/v.h", "/a copy/v.h", "/mnt/a/v.h", "/my /a/v.h", "-Isub/a"] {
            assert_eq!(moved(text), text);
        }
        assert_eq!(moved("/a/a/target/outer"), "/b/a/target/outer");
    }

    #[test]
    fn a_line_break_in_a_path_is_refused() {
        assert!(absolute(Path::new("/a\ncargo::rustc-link-lib=x")).is_err());
    }
}
