//! From the described sources to the file of bindings.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::compare::{self, View};
use super::describe::Described;
use super::model::Interface;
use super::write::{self, Embedded, Library, SharedTypes, Unit};
use super::{merge, named, publish, twins, user_files};
use crate::cache::{Task, Warned, blobs};
use crate::cargo::package::Package;
use crate::context::{BuiltFor, Context};
use crate::error::{BindingsCause, Error, Result, ScriptCause};
use crate::formats::digest::Digest;
use crate::formats::{cpp, json};
use crate::host::code::HostObject;
use crate::link::ModuleFile;
use crate::settings::bindings::Bound;
use crate::sys::paths;

struct Generated {
    text: Digest,
    /// The [`SharedTypes`] for dependents.
    exported: Digest,
}
blobs!(Generated { text, exported });

/// Gives the file, and the types that dependents can use. The host objects get the symbols that the
/// bindings refer to.
pub(crate) fn write(
    context: &Context,
    built_for: BuiltFor,
    sources: &[Described],
    modules: &[ModuleFile],
    objects: &mut [HostObject],
) -> Result<(Option<PathBuf>, SharedTypes)> {
    let (request, store, name) = (context.request, context.store, &context.library.name);
    if !request.bindings.wanted {
        return Ok(Default::default());
    }
    for object in &mut *objects {
        let source = sources.iter().find(|source| source.id == object.id);
        object.blob =
            source.and_then(|source| source.host.as_ref()).map_or(object.blob, |it| it.object);
    }
    let hosts: Vec<_> = sources.iter().filter_map(|source| source.host.as_ref()).collect();
    twins::follow_renames(context, context.library, &hosts, objects)?;
    let bound = &request.bindings.bound;
    check_bound(bound)?;
    let exported_as = request.bindings.exported_as.as_deref();
    exported_as.into_iter().try_for_each(|module| check_export(context.package, module))?;
    // Rust code can name only the crates that its own depends on.
    let direct = context.received.iter().filter(|library| library.is_direct);
    let received = &SharedTypes::from_iter(direct.flat_map(|it| it.rust_types.clone()));
    let own = || Embedded { module: None, name: name.clone(), stem: name.clone() };
    let embedded = modules.iter().map(|ModuleFile { name, path }| {
        let stem = paths::file_name(&path.with_extension("")).to_owned();
        Embedded { module: Some(name.clone()), name: name.clone(), stem }
    });
    let embedded = embedded.chain((request.device_only && request.has_code()).then(own));
    let embedded = Vec::from_iter(BTreeSet::from_iter(embedded));

    // Most edits change no signature, and then nothing is read or written again.
    let mut inputs =
        vec![format!("{name} {:?} {} {received:?}", request.bindings, request.device_only)];
    for Described { shown, passes, host, .. } in sources {
        inputs.push(format!("{shown} {:?}", host.as_ref().map(|host| host.exports)));
        inputs.extend(passes.iter().map(|pass| pass.side.clone() + &pass.interface.to_string()));
    }
    let step =
        context.step(Task::WriteBindings, &[]).input("a declaration", Digest::of_all(inputs));
    let generated = store.remember(&step, || {
        let (units, archs_file) = (&units(context, sources)?, &publish::archs_file(name));
        let embedded = &embedded;
        let written =
            write::rust(&Library { units, embedded, bound, received, exported_as, archs_file });
        let warn = |cpp| {
            format!(
                "hip-build: `bind_type` names `{cpp}`, which the bindings of `{name}` do not use"
            )
        };
        let warnings: Vec<_> = written.unused_bindings.iter().map(warn).collect();
        let (text, exported) = (store.put(written.text)?, store.put(json(&written.exported))?);
        Ok(Warned { warnings: store.put(warnings.join("\n"))?, made: Generated { text, exported } })
    })?;
    let Generated { text, exported } = context.replay_warnings(generated)?;
    Ok((Some(publish::generated(context.call(), built_for, text)?), store.read_json(exported)?))
}

fn check_export(package: &Package, module: &str) -> Result<()> {
    let is_name = |part| cpp::is_name(part) && !["crate", "self", "super"].contains(&part);
    if !module.split("::").all(is_name) {
        return Err(Error::of(BindingsCause::NotARustPath(module.into())));
    }
    match package.in_build_script() && !package.has_links {
        true => Err(Error::of(ScriptCause::ExportsWithoutLinks(package.name.clone()))),
        false => Ok(()),
    }
}

/// The Rust type is pasted into the bindings, so text that could be more than a type is refused.
fn check_bound(all: &[Bound]) -> Result<()> {
    for bound @ Bound { cpp, rust } in all {
        let mut open = Vec::new();
        let fits = |c: char| match c {
            '<' | '[' | '(' => {
                open.push(c);
                true
            }
            '>' | ']' | ')' => {
                ["<>", "[]", "()"].contains(&&*String::from_iter(open.pop().into_iter().chain([c])))
            }
            ';' => open.last() == Some(&'['),
            ',' => !open.is_empty(),
            _ => c.is_alphanumeric() || " _:*#".contains(c),
        };
        if rust.is_empty() || !rust.chars().all(fits) || !open.is_empty() {
            return Err(Error::of(BindingsCause::NotARustType(rust.clone())));
        }
        if let Some(other) =
            all.iter().find(|other| bound.is_for(&other.cpp) && other.rust != *rust)
        {
            let (cpp, first, second) = (cpp.clone(), rust.clone(), other.rust.clone());
            return Err(Error::of(BindingsCause::BoundTwice { cpp, first, second }));
        }
    }
    Ok(())
}

fn units(context: &Context, sources: &[Described]) -> Result<Vec<Unit>> {
    let read = |source: &Described| {
        source.passes.iter().map(|pass| context.store.read_json(pass.interface)).collect()
    };
    let interfaces: Vec<Vec<Interface>> = context.jobs.map(sources, read)?;
    check_agreement(sources, &interfaces)?;
    let items = || interfaces.iter().flatten().flat_map(|interface| &interface.items);
    let mut names = context.request.bindings.names.iter();
    if let Some(name) = names.find(|name| !items().any(|item| named::is_for(item, name))) {
        return Err(Error::of(BindingsCause::NothingToBind(name.clone())));
    }
    let mut units = Vec::new();
    for (source, interfaces) in sources.iter().zip(interfaces) {
        let mut interface = merge::merge(interfaces, source.host.is_some());
        if let Some(host) = &source.host {
            twins::name_host_symbols(&mut interface, &context.store.read_json(host.exports)?);
        }
        units.push((
            source,
            Unit { stem: source.stem.clone(), module: source.module.clone(), interface },
        ));
    }
    for module in BTreeSet::from_iter(sources.iter().map(|source| &source.module)) {
        let own = units.iter_mut().filter(|(_, unit)| unit.module == *module);
        user_files::forget_instantiated(own.map(|(_, unit)| &mut unit.interface).collect());
    }
    // Sorted, so that the order of the build script's calls does not show in the file.
    units.sort_by_key(|(source, _)| &source.shown);
    Ok(units.into_iter().map(|(_, unit)| unit).collect())
}

/// Compares the passes of each source, and the sources that stand in for each other in a module.
fn check_agreement(sources: &[Described], interfaces: &[Vec<Interface>]) -> Result<()> {
    let mut earlier = Vec::<(&Described, View)>::new();
    for (source, interfaces) in sources.iter().zip(interfaces) {
        let has_side = |side: &str| source.passes.iter().any(|pass| pass.side == side);
        earlier.retain(|(other, _)| other.module.is_some() && other.module == source.module);
        for (pass, interface) in source.passes.iter().zip(interfaces) {
            let view = View { source: &source.shown, side: &pass.side, interface };
            let is_rival =
                |(other, view): &&(&Described, View)| other.id == source.id || !has_side(view.side);
            for (_, other) in earlier.iter().filter(is_rival) {
                compare::check(*other, view)?;
            }
            earlier.push((source, view));
        }
    }
    Ok(())
}
