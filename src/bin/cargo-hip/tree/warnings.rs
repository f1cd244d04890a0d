//! Finds the crates at which device code stops on its way to a dependent.

use serde::Serialize;

use super::workspace::{Crate, Workspace};

#[derive(Serialize)]
pub struct Warning {
    /// `missing-links` or `hides-device-code`.
    kind: &'static str,
    package: String,
    pub message: String,
    pub help: String,
}

pub fn find(workspace: &Workspace) -> Vec<Warning> {
    let blocking = workspace.crates.values().filter(|it| !it.forwards());
    let warnings = blocking.flat_map(|it| [missing_links(workspace, it), hides(workspace, it)]);
    warnings.flatten().collect()
}

fn missing_links(workspace: &Workspace, library: &Crate) -> Option<Warning> {
    let name = &library.package.name;
    let is_library = workspace.has_dependents(library) || !library.is_program();
    (library.has_units() && is_library).then(|| Warning {
        kind: "missing-links",
        package: name.clone(),
        message: format!(
            "`{name}` has relocatable device code but no `links` key, so no dependent can call it"
        ),
        help: add_links(name),
    })
}

/// Only a dependent that calls `compile` can miss anything.
fn hides(workspace: &Workspace, middle: &Crate) -> Option<Warning> {
    let received = |by| workspace.below(by, Crate::forwards);
    let holds = |crates: &[&Crate], one: &Crate| {
        crates.iter().any(|other| other.package.id == one.package.id)
    };
    let stopped: Vec<_> = received(middle).into_iter().filter(|it| it.has_units()).collect();
    if stopped.is_empty() {
        return None;
    }
    let dependents = workspace.crates.values().filter(|it| it.compiles);
    let mut dependents = dependents.filter(|it| holds(&workspace.below(it, |_| true), middle));
    let (dependent, hidden) = dependents.find_map(|dependent| {
        let seen = received(dependent);
        let hidden = stopped.iter().filter(|it| !holds(&seen, it));
        let hidden: Vec<_> = hidden.map(|it| format!("`{}`", it.package.name)).collect();
        (!hidden.is_empty()).then(|| (&dependent.package.name, hidden.join(", ")))
    })?;
    let name = &middle.package.name;
    let call = format!("call `HipBuild::new().compile(\"{name}\")` in its build.rs");
    let fixes = [
        middle.package.links.is_none().then(|| add_links(name)),
        (!middle.compiles).then_some(call),
    ];
    Some(Warning {
        kind: "hides-device-code",
        package: name.clone(),
        message: format!("`{name}` hides the device code of {hidden} from `{dependent}`"),
        help: fixes.into_iter().flatten().collect::<Vec<_>>().join(", and "),
    })
}

fn add_links(name: &str) -> String {
    format!("add `links = \"{name}\"` under [package] in its Cargo.toml")
}
