//! The source and the headers of one pass, other than the system's.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::model::{Interface, Item, Kind, Name};
use super::read::{Comments, UserFile};
use crate::formats::kernel_bodies::Bodies;
use crate::sources::compiled::Output;
use crate::sources::source::Source;
use crate::sys::paths;
use crate::sys::paths::Roots;

pub(super) struct UserFiles<'a> {
    package: &'a str,
    roots: &'a Roots,
    system_folders: Vec<PathBuf>,
    /// Each file by its name from [`Self::name_of`], with its text. The source comes first.
    texts: Vec<(PathBuf, String)>,
}

impl<'a> UserFiles<'a> {
    /// `text` is what the pass has read as the source.
    pub fn new(
        package: &'a str,
        roots: &'a Roots,
        output: &Output,
        source: &Source,
        text: &str,
    ) -> Self {
        let search = output.search;
        let mut files = Self { package, roots, system_folders: Vec::new(), texts: Vec::new() };
        let folders = search.toolchain_folders.iter().chain(&search.system_folders);
        files.system_folders = folders.map(|folder| files.name_of(Path::new(folder))).collect();
        files.texts.push((files.name_of(&source.path), text.to_owned()));
        for header in &output.read.headers {
            let name = files.name_of(header);
            if !files.is_system(&name) && name != files.texts[0].0 {
                files.texts.push((name, paths::text_in(header)));
            }
        }
        files
    }

    /// A name that is the same on every machine, if the file lies in a package.
    fn name_of(&self, file: &Path) -> PathBuf {
        let plain = |file: &Path| {
            let mut path = PathBuf::new();
            for part in file.components() {
                match part {
                    Component::CurDir => {}
                    Component::ParentDir if path.pop() => {}
                    _ => path.push(part),
                }
            }
            path
        };
        let path = plain(&self.roots.by_name(&plain(file)));
        path.strip_prefix(self.package).unwrap_or(&path).to_owned()
    }

    fn is_system(&self, name: &Path) -> bool {
        // The package's own folder has the empty name, which every path starts with.
        let holds = |folder: &PathBuf| {
            name.starts_with(folder) && name.is_absolute() == folder.is_absolute()
        };
        self.texts.first().is_none_or(|(source, _)| source != name)
            && self.system_folders.iter().any(holds)
    }

    /// `path` is from debug information.
    pub fn find(&self, path: &str) -> Option<Rc<UserFile>> {
        let name = Some(self.name_of(Path::new(path))).filter(|name| !self.is_system(name))?;
        let position = self.texts.iter().position(|(own, _)| *own == name);
        let comments = position.map(|at| Comments::of(&self.texts[at].1)).unwrap_or_default();
        Some(Rc::new(UserFile { shown: shown(&name), is_source: position == Some(0), comments }))
    }

    /// Adds what only the text tells, and what can only become a comment in the bindings: templates
    /// that have no instance, and doc comments that stand at a kernel's declaration.
    pub fn add_guesses(&self, interface: &mut Interface) {
        for (name, text) in self.texts.iter().filter(|(_, text)| text.contains("__global__")) {
            list_templates(interface, text, &shown(name));
            let comments = Comments::of(text);
            for declared in Bodies::of(text).declared() {
                let mut namesakes =
                    interface.items.iter_mut().filter(|it| it.name.rest == declared.name);
                match (namesakes.next(), namesakes.next()) {
                    (Some(item @ Item { kind: Kind::Kernel { .. }, .. }), None)
                        if item.comment.is_empty() =>
                    {
                        item.comment = comments.at(declared.line);
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Adds each template kernel as left out. That is dropped again if any source has an instance.
pub(super) fn list_templates(interface: &mut Interface, text: &str, place: &str) {
    for template in Bodies::of(text).declared().iter().filter(|it| it.is_template) {
        let name = Name { namespaces: Vec::new(), rest: template.name.to_owned() };
        interface.items.push(Item::unbound(name, place.to_owned(), Kind::Template));
    }
}

/// Drops the templates that [`list_templates`] added, and of which some interface has an instance.
pub(super) fn forget_instantiated(mut interfaces: Vec<&mut Interface>) {
    let items = interfaces.iter().flat_map(|interface| &interface.items);
    let instantiated = items.filter_map(|item| Some(item.name.rest.split_once('<')?.0.to_owned()));
    let instantiated: std::collections::BTreeSet<_> = instantiated.collect();
    let is_listed = |item: &Item| matches!(item.kind, Kind::Template);
    for interface in &mut interfaces {
        interface.items.retain(|item| !is_listed(item) || !instantiated.contains(&item.name.rest));
    }
}

fn shown(name: &Path) -> String {
    if name.is_absolute() { paths::file_name(name).to_owned() } else { paths::text(name) }
}
