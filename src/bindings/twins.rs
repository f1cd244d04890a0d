//! Gives the kernels and variables of linked code symbols that no other crate has, nor another
//! version of this one. The bindings name those.

use std::collections::BTreeSet;

use super::model::{Interface, Kind, PRIVATE};
use crate::cache::{Task, blobs};
use crate::cargo::manifest::Identity;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::elf::{Editor, Exports, Prefixes};
use crate::formats::json;
use crate::host::code::{self, HostObject};
use crate::runner::Runner;
use crate::sources::source::Source;

pub(super) struct Host {
    /// The host object, with the symbols that the bindings need.
    pub object: Digest,
    pub exports: Digest,
}
blobs!(Host { object, exports });

fn prefix(id: &str) -> String {
    format!("hip_build_{:016x}_", Digest::of(id).short())
}

pub(super) fn export(
    runner: &Runner,
    library: &Identity,
    source: &Source,
    object: Digest,
) -> Result<Host> {
    let store = runner.store;
    let prefixes = Prefixes { library: &prefix(&library.id), source: &prefix(&source.id) };
    let name = Digest::of(format!("{} {}", source.id, source.relocatable));
    let step = runner.step(Task::ExportKernels, &[&source.shown]);
    store.remember(&step.input("its name", name).input("its host code", object), || {
        let bytes = store.read(object)?;
        let mut editor = Editor::parse(&bytes).expect("the host pass has parsed this object");
        let exports = editor.export(&prefixes, !source.relocatable);
        Ok(Host { object: store.put(editor.finish())?, exports: store.put(json(&exports))? })
    })
}

/// One source may launch a kernel that another defines, and must then use its new name.
pub(super) fn follow_renames(
    runner: &Runner,
    library: &Identity,
    hosts: &[&Host],
    objects: &mut [HostObject],
) -> Result<()> {
    let store = runner.store;
    let mut renamed = BTreeSet::new();
    for host in hosts.iter().filter(|_| objects.len() > 1) {
        renamed.extend(store.read_json::<Exports>(host.exports)?.renamed);
    }
    let (prefix, names) = (prefix(&library.id), Digest::of_all(&renamed));
    for object in objects.iter_mut().filter(|_| !renamed.is_empty()) {
        let step = runner.step(Task::RenameKernels, &[&object.shown]);
        let step = step.input("a kernel's name", Digest::of_all([names, Digest::of(&prefix)]));
        object.blob =
            code::edit(runner, step, object.blob, |it| it.follow_renames(&renamed, &prefix))?;
    }
    Ok(())
}

/// Linked code is reached through the symbols that the host object registers.
pub(super) fn name_host_symbols(interface: &mut Interface, exports: &Exports) {
    const UNREGISTERED: &str = "the compiler does not tell the runtime of a variable that the host \
        does not see, or whose definition is `extern` or `inline`";
    for item in &mut interface.items {
        let reason = match (&item.kind, exports.registered.get(&item.symbol)) {
            (Kind::Kernel { .. }, Some(export)) if export.is_static => PRIVATE,
            (Kind::Kernel { .. } | Kind::Variable { .. }, Some(export)) => {
                item.symbol = export.symbol.clone();
                continue;
            }
            (Kind::Kernel { .. }, None) => "host code does not define it",
            (Kind::Variable { .. }, None) => UNREGISTERED,
            _ => continue,
        };
        item.kind = Kind::LeftOut(reason.into());
    }
}
