//! Asks Cargo for the packages, and has it run their build scripts.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};

use cargo_metadata::{DependencyKind, Message, MetadataCommand, Node, Package, PackageId};
use hip_build::internal::{Environment, Library, Manifest};

use super::args::Args;
use crate::failure::Result;

const MANIFEST: &str = "hip-build/manifest.json";

pub struct Workspace {
    pub crates: BTreeMap<PackageId, Crate>,
    /// Whether `cargo check` succeeded.
    pub complete: bool,
}

pub struct Crate {
    pub package: Package,
    pub dependencies: Vec<PackageId>,
    /// Its script calls `compile`, or would if it had not failed.
    pub compiles: bool,
    /// Its own, without those that it received.
    pub libraries: Vec<Library>,
}

impl Workspace {
    /// The selected packages and their normal dependencies, the only ones that pass device code on.
    pub fn load(args: &Args) -> Result<Self> {
        let options = args.shared_options();
        let metadata = MetadataCommand::new().other_options(options.clone()).exec();
        let metadata = metadata.map_err(|error| error.to_string().trim_end().to_owned())?;
        let mut pending: Vec<_> = match &args.package[..] {
            [] => metadata.workspace_members.iter().collect(),
            names => {
                let named = metadata.packages.iter().filter(|it| names.contains(&it.name));
                named.map(|package| &package.id).collect()
            }
        };
        let (mut manifests, complete) = check(args, &options)?;
        let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
        let nodes: BTreeMap<_, _> = nodes.map(|node| (&node.id, node)).collect();
        let mut crates = BTreeMap::new();
        while let Some(id) = pending.pop() {
            let Some(node) = nodes.get(id).filter(|_| !crates.contains_key(id)) else { continue };
            pending.extend(dependencies(node, DependencyKind::Normal));
            let package = metadata[id].clone();
            let manifest = manifests.remove(id);
            let compiles = manifest.is_some()
                || !complete
                    && script_dependencies(node, &nodes)
                        .iter()
                        .any(|&id| metadata[id].name == "hip-build");
            let version = package.version.to_string();
            let mut libraries = manifest.map(|manifest| manifest.libraries).unwrap_or_default();
            libraries.retain(|it| it.package == package.name && it.version == version);
            libraries.sort_by_key(|library| library.call);
            let dependencies = dependencies(node, DependencyKind::Normal).cloned().collect();
            crates.insert(id.clone(), Crate { package, dependencies, compiles, libraries });
        }
        Ok(Self { crates, complete })
    }

    /// The crates below `top`, through any depth of those that `passes` accepts.
    pub fn below<'a>(&'a self, top: &'a Crate, passes: fn(&Crate) -> bool) -> Vec<&'a Crate> {
        let (mut found, mut seen) = (vec![top], BTreeSet::new());
        let mut next = 0;
        while let Some(&dependent) = found.get(next) {
            let new = dependent.dependencies.iter().filter(|id| seen.insert(*id));
            found.extend(new.filter_map(|id| self.crates.get(id)).filter(|it| passes(it)));
            next += 1;
        }
        found.split_off(1)
    }

    pub fn has_dependents(&self, of: &Crate) -> bool {
        self.crates.values().any(|other| other.dependencies.contains(&of.package.id))
    }
}

impl Crate {
    pub fn has_units(&self) -> bool {
        self.libraries.iter().any(|library| !library.units.is_empty())
    }

    pub fn forwards(&self) -> bool {
        self.compiles && self.package.links.is_some()
    }

    pub fn is_program(&self) -> bool {
        let mut targets = self.package.targets.iter();
        targets.any(|target| target.is_bin() || target.is_cdylib() || target.is_staticlib())
    }
}

/// All that a build script is linked with. A workspace's scripts may share a crate of helpers, and
/// use hip-build only through that.
fn script_dependencies<'a>(
    node: &'a Node,
    nodes: &BTreeMap<&PackageId, &'a Node>,
) -> BTreeSet<&'a PackageId> {
    let mut pending = Vec::from_iter(dependencies(node, DependencyKind::Build));
    let mut found = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            pending.extend(dependencies(nodes[id], DependencyKind::Normal));
        }
    }
    found
}

fn dependencies(node: &Node, kind: DependencyKind) -> impl Iterator<Item = &PackageId> {
    let edges = node.deps.iter();
    edges.filter(move |edge| edge.dep_kinds.iter().any(|it| it.kind == kind)).map(|edge| &edge.pkg)
}

/// The manifests that the scripts wrote, and whether all went well. Cargo shows its own progress.
#[allow(clippy::disallowed_methods, reason = "the library's starter would hide that progress")]
fn check(args: &Args, options: &[String]) -> Result<(BTreeMap<PackageId, Manifest>, bool)> {
    let mut command = Command::new(Environment::snapshot().get("CARGO").unwrap_or("cargo"));
    command.args(["check", "--keep-going", "--message-format=json-render-diagnostics"]);
    command.args(options).args(args.check_options()).stderr(Stdio::inherit());
    let output = command.output().map_err(|cause| format!("cannot run cargo: {cause}"))?;
    let mut manifests = BTreeMap::new();
    for message in Message::parse_stream(&*output.stdout) {
        let Message::BuildScriptExecuted(script) = message? else { continue };
        // A script that calls `out_dir` still gives that folder to the linker.
        let searched = script.linked_paths.iter().filter_map(|it| it.as_str().split_once('='));
        let mut folders = vec![script.out_dir.as_str()];
        folders.extend(searched.map(|(_, folder)| folder));
        let mut paths = folders.iter().map(|it| std::path::Path::new(it).join(MANIFEST));
        if let Some(path) = paths.find(|path| path.is_file()) {
            manifests.insert(script.package_id, Manifest::read(&path, "cargo hip")?);
        }
    }
    Ok((manifests, output.status.success()))
}
