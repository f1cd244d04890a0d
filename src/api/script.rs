//! One call of `compile` as Cargo sees it: what it receives, and what it publishes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::artifacts::Artifacts;
use super::leftovers;
use crate::cache::{Caches, Store};
use crate::call::Call;
use crate::cargo::links;
use crate::cargo::manifest::{self, Identity, Library, Manifest};
use crate::cargo::package::{Package, check_name, stores_in};
use crate::cargo::report::{Directive, Report};
use crate::error::{Error, ErrorKind, Result, ScriptCause, SystemCause};
use crate::pipeline::{self, Built};
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::sources::options;
use crate::sys::{lock, os, paths};
use crate::{bindings, link, settings, vendor};

/// No such library exists, so a skipped build passes `cargo check` and fails any link.
const SKIPPED_LIBRARY: &str =
    "hip_build_did_not_compile_the_kernels__unset_HIP_BUILD_SKIP_and_DOCS_RS";

/// A failed tool removes its output, so a disk that was full has about that much room again.
const LOW_DISK_SPACE: u64 = 64 << 20;

/// What this process has built so far, by output folder. A later call of `compile` may use the code
/// of an earlier one. The manifest on disk would not do: it may be left from the script's last run.
static EARLIER_CALLS: Mutex<BTreeMap<PathBuf, Vec<Library>>> = Mutex::new(BTreeMap::new());

pub(crate) fn run(request: &Request, name: &str, env: &Env, report: &Report) -> Result<Artifacts> {
    let result = run_in_package(request, name, env, report);
    env.watched().into_iter().for_each(|name| report.add(Directive::WatchVariable(name)));
    result
}

fn run_in_package(request: &Request, name: &str, env: &Env, report: &Report) -> Result<Artifacts> {
    let name = name.strip_prefix("lib").and_then(|name| name.strip_suffix(".a")).unwrap_or(name);
    check_name("a library's name", name)?;
    let package = &Package::current(env, request)?;
    let result = receive_build_publish(request, name, package, env, report);
    leftovers::note(package, name, result.as_ref().ok().map(|(_, outputs)| outputs.clone()));
    if package.in_build_script() {
        let mut watched = links::folders_to_watch(package, report.watched_paths());
        // What we publish holds absolute paths. Cargo runs a script again in a copied or moved
        // workspace only if the script watches such a path too.
        let manifest_dir = env.unwatched("CARGO_MANIFEST_DIR").map(Path::new);
        if let Some(path) = manifest_dir.map(|it| it.join("Cargo.toml")).filter(|it| it.is_file()) {
            watched.push(paths::absolute(&path)?);
        }
        watched.into_iter().for_each(|path| report.add(Directive::WatchPath(path)));
    }
    result.map(|(artifacts, _)| artifacts)
}

/// Also gives all the files that it has put into the output folder.
fn receive_build_publish(
    request: &Request,
    name: &str,
    package: &Package,
    env: &Env,
    report: &Report,
) -> Result<(Artifacts, Vec<PathBuf>)> {
    let dependencies = manifest::receive(env, &package.name)?;
    let mut earlier = earlier_calls(package, request, name)?;
    let caches = Caches::new(env, package.in_build_script(), &package.work_dir())?;
    let store = &Store::open(&stores_in(&package.out_dir).join(name), &package.out_dir, caches)?;
    let identity = Identity {
        depth: dependencies.iter().map(|dependency| dependency.depth + 1).max().unwrap_or(0),
        call: earlier.len() as u32,
        blobs: paths::text(store.folder()),
        ..identify(package, request, name)?
    };
    let received = &[&earlier[..], &dependencies].concat();
    let call = Call { env, request, package, report, store, library: &identity, received };

    let include_dirs = options::include_dirs(call)?;
    let disabled = settings::is_skipped(env)? || request.disabled;
    let attempt = || {
        let (built, library) = match (disabled, request.disabled) {
            (false, _) => pipeline::build(call)?,
            (true, false) => skip(call)?,
            (true, true) => Default::default(),
        };
        let library = Library { identity: identity.clone(), disabled, ..library };
        let manifest = write_manifest(call, &library)?;
        Ok((built, library, manifest, store.complete_outputs()?))
    };
    let build = || despite_damage(call, attempt);
    let result = if package.in_build_script() { report.showing_progress(build) } else { build() };
    let (built, library, manifest, outputs) =
        result.map_err(|error| if disabled { error } else { after_failure(call, error) })?;
    tell_dependents(call, &library, &manifest);

    let is_interface =
        !request.has_code() && built.modules.is_empty() && built.archives.for_linker.is_empty();
    let archs = library.targets.iter().map(ToString::to_string).collect();
    let artifacts = Artifacts { built, is_interface, manifest, archs, include_dirs };
    // A skipped `cargo check` shares its folder with the real build, whose work must stay.
    if !disabled {
        store.finish()?.into_iter().for_each(|warning| report.warn(warning));
    }
    earlier.push(library);
    lock(&EARLIER_CALLS).insert(package.out_dir.clone(), earlier);
    Ok((artifacts, outputs))
}

/// Builds a second time if stored files prove damaged. Only a dependency's own script can make that
/// crate's files again, so we have Cargo run it in the next build.
fn despite_damage<T>(call: Call, build: impl Fn() -> Result<T>) -> Result<T> {
    let error = match build() {
        Ok(built) => return Ok(built),
        Err(error) => error,
    };
    let folders = call.store.remove_damaged();
    let is_damaged = |library: &&Library| folders.contains(Path::new(&library.blobs));
    let damaged = Vec::from_iter(call.received.iter().filter(is_damaged));
    damaged.iter().flat_map(|it| it.manifest()).for_each(|it| manifest::rerun_its_script(&it));
    match damaged.first() {
        Some(library) => Err(Error::of(ScriptCause::DamagedDependency(library.label().into()))),
        None if folders.is_empty() => Err(error),
        None => build(),
    }
}

fn after_failure(call: Call, error: Error) -> Error {
    // The script may catch the error and succeed, and we do not know every file that could mend it.
    if !matches!(error.kind(), ErrorKind::Toolchain | ErrorKind::Architecture) {
        call.report.rerun_next_time(call.package);
    }
    blame_full_disk(error, &call.package.out_dir)
}

fn blame_full_disk(error: Error, folder: &Path) -> Error {
    match os::free_space(folder).filter(|&free| free < LOW_DISK_SPACE) {
        Some(free_bytes) => {
            Error::of(SystemCause::OnFullDisk { error, folder: folder.into(), free_bytes })
        }
        None => error,
    }
}

fn earlier_calls(package: &Package, request: &Request, name: &str) -> Result<Vec<Library>> {
    let mut earlier = lock(&EARLIER_CALLS).get(&package.out_dir).cloned().unwrap_or_default();
    if let Some(same) = earlier.iter().position(|library| library.name == name) {
        if package.in_build_script() && !request.quiet {
            return Err(Error::of(ScriptCause::SameNameTwice(name.to_owned())));
        }
        // Outside Cargo this is a rebuild, which starts again from here.
        earlier.truncate(same);
    }
    Ok(earlier)
}

/// The library's names and exports.
fn identify(package: &Package, request: &Request, name: &str) -> Result<Identity> {
    let exports = !request.exports.includes.is_empty() || !request.exports.defines.is_empty();
    if exports && package.in_build_script() && !package.has_links {
        return Err(Error::of(ScriptCause::ExportsWithoutLinks(package.name.clone())));
    }
    let folder = |path: &PathBuf| match paths::absolute(path)? {
        folder if folder.is_dir() => Ok(paths::text(&folder)),
        folder => Err(Error::of(ScriptCause::NoExportedFolder(folder))),
    };
    Ok(Identity {
        id: package.library_id(name),
        package: package.name.clone(),
        version: package.version.clone(),
        name: name.to_owned(),
        chosen_label: request.label.clone(),
        root: paths::text(&package.root),
        out_dir: paths::text(package.cargo_out_dir.as_ref().unwrap_or(&package.out_dir)),
        includes: request.exports.includes.iter().map(folder).collect::<Result<_>>()?,
        defines: request.exports.defines.iter().map(options::definition).collect::<Result<_>>()?,
        ..Identity::default()
    })
}

fn skip(call: Call) -> Result<(Built, Library)> {
    if call.has_device_code() || call.request.has_host_sources() || call.receives_units() {
        call.report.add(Directive::LinkShared(SKIPPED_LIBRARY.to_owned()));
    }
    let (mut built, targets) = (Built::default(), vendor::targets_without_toolchain(call));
    built.emitted = link::emit_placeholders(call, &targets)?;
    built.modules = link::module_placeholders(call, &targets)?;
    built.bindings = bindings::without_compiler(call)?;
    Ok((built, Library { targets, ..Library::default() }))
}

fn write_manifest(call: Call, library: &Library) -> Result<PathBuf> {
    let libraries = [library].into_iter().chain(call.received).cloned().collect();
    let text = Manifest::new(&call.package.name, libraries).text();
    let path = call.package.work_dir().join(manifest::FILE_NAME);
    call.store.publish_on_success(call.store.put(text)?, &path);
    Ok(path)
}

fn tell_dependents(call: Call, library: &Library, manifest: &Path) {
    if !call.package.has_links {
        return;
    }
    manifest::backdate(manifest);
    call.report.add(Directive::WatchPath(manifest.to_owned()));
    let libraries = || [library].into_iter().chain(call.received);
    let includes = libraries().flat_map(|library| library.includes.iter().cloned());
    let archives = libraries().flat_map(|library| &library.device_archive);
    let metadata = [
        (manifest::METADATA_KEY, paths::text(manifest)),
        ("root", paths::text(&call.package.out_dir)),
        ("include", Vec::from_iter(includes).join(":")),
        ("device_archives", Vec::from_iter(archives.map(|path| paths::text(path))).join(":")),
    ];
    for (key, value) in metadata {
        call.report.add(Directive::Metadata(key, value));
    }
}
