//! The workspace's device code as plain data.

use std::collections::BTreeSet;

use hip_build::internal as manifest;
use serde::Serialize;

use super::warnings::{self, Warning};
use super::workspace::{Crate, Workspace};

#[derive(Serialize)]
pub struct Report {
    pub crates: Vec<Package>,
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub links: Option<String>,
    /// The listed crates that it depends on directly, each as `name@version`.
    pub dependencies: Vec<String>,
    pub libraries: Vec<Library>,
}

/// The result of one `compile`.
#[derive(Serialize)]
pub struct Library {
    pub name: String,
    pub disabled: bool,
    pub targets: Vec<String>,
    pub ordinary_sources: Vec<String>,
    pub units: Vec<Unit>,
    pub images: Vec<Image>,
}

#[derive(Serialize)]
pub struct Unit {
    pub id: String,
    pub source: String,
    /// It has kernels or variables.
    pub needs_image: bool,
    /// The ids of images. Each program of the workspace may end up with another.
    pub served_by: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Image {
    pub id: String,
    /// Some program keeps it.
    pub live: bool,
    pub sliced: bool,
    pub units: Vec<String>,
    pub replaces: Vec<String>,
    /// Why its units were merged.
    pub reasons: Vec<String>,
}

/// Libraries, and the images among them that some program keeps.
struct Survey<'a> {
    libraries: Vec<&'a manifest::Library>,
    live: BTreeSet<String>,
}

impl Report {
    pub fn of(workspace: &Workspace) -> Self {
        let libraries = workspace.crates.values().flat_map(|it| &it.libraries).collect();
        let survey = Survey { libraries, live: live_images(workspace) };
        let listed = |it: &&Crate| {
            it.compiles || workspace.below(it, |_| true).iter().any(|below| below.compiles)
        };
        let mut crates: Vec<_> = workspace.crates.values().filter(listed).collect();
        crates.sort_by_cached_key(|it| {
            (std::cmp::Reverse(workspace.below(it, |_| true).len()), &it.package.name)
        });
        let package = |one: &&Crate| Package {
            name: one.package.name.clone(),
            version: one.package.version.to_string(),
            links: one.package.links.clone(),
            dependencies: (crates.iter().map(|other| &other.package))
                .filter(|other| one.dependencies.contains(&other.id))
                .map(|other| format!("{}@{}", other.name, other.version))
                .collect(),
            libraries: one.libraries.iter().map(|library| survey.library(library)).collect(),
        };
        Self { crates: crates.iter().map(package).collect(), warnings: warnings::find(workspace) }
    }
}

/// One program can replace an image that another keeps, so each is looked at alone.
fn live_images(workspace: &Workspace) -> BTreeSet<String> {
    let mut live = BTreeSet::new();
    for top in
        workspace.crates.values().filter(|it| it.is_program() || !workspace.has_dependents(it))
    {
        let linked = [top].into_iter().chain(workspace.below(top, |_| true));
        let libraries: Vec<_> = linked.flat_map(|it| it.libraries.clone()).collect();
        let images = manifest::live_images(&libraries);
        live.extend(images.into_iter().map(|(library, image)| image_id(library, image.name)));
    }
    live
}

fn image_id(library: &manifest::Library, name: manifest::Digest) -> String {
    format!("{}/{:.8}", library.label(), name.to_string())
}

fn with_code(library: &manifest::Library) -> impl Iterator<Item = &manifest::Image> {
    library.images.iter().filter(|image| image.has_code)
}

impl Survey<'_> {
    fn library(&self, library: &manifest::Library) -> Library {
        let root = format!("{}/", library.root);
        let relative = |path: &String| path.strip_prefix(&root).unwrap_or(path).to_owned();
        Library {
            name: library.name.clone(),
            disabled: library.disabled,
            targets: library.targets.iter().map(ToString::to_string).collect(),
            ordinary_sources: library.ordinary_sources.iter().map(relative).collect(),
            units: library.units.iter().map(|unit| self.unit(unit)).collect(),
            images: with_code(library).map(|image| self.image(library, image)).collect(),
        }
    }

    fn unit(&self, unit: &manifest::Unit) -> Unit {
        let images = self.libraries.iter().flat_map(|library| {
            let serving = with_code(library).filter(|image| image.units.contains(&unit.id));
            serving.map(|image| image_id(library, image.name))
        });
        Unit {
            id: unit.id.clone(),
            source: unit.source.clone(),
            needs_image: unit.registers(),
            served_by: images.filter(|id| self.live.contains(id)).collect(),
        }
    }

    fn image(&self, library: &manifest::Library, image: &manifest::Image) -> Image {
        let replaced = image.replaces.iter().filter_map(|(owner, name)| {
            let owner = self.libraries.iter().find(|library| library.id == *owner)?;
            with_code(owner).any(|image| image.name == *name).then(|| image_id(owner, *name))
        });
        let id = image_id(library, image.name);
        Image {
            live: self.live.contains(&id),
            id,
            sliced: image.sliced,
            units: image.units.clone(),
            replaces: replaced.collect(),
            reasons: image.reasons.clone(),
        }
    }
}
