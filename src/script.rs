//! One call of `compile` as Cargo sees it: what it receives, and what it publishes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::formats::json;

use crate::artifacts::Artifacts;
use crate::cache::Store;
use crate::cache::shared::SharedCache;
use crate::cargo::manifest::{self, Library, Manifest};
use crate::cargo::package::{Package, check_name};
use crate::cargo::report::{Directive, Report};
use crate::compile;
use crate::context::Call;
use crate::error::{Error, ErrorKind, Result};
use crate::link;
use crate::pipeline;
use crate::settings::env::Env;
use crate::settings::request::Request;
use crate::sys::lock;
use crate::sys::paths;

/// No such library exists, so a skipped build passes `cargo check` and fails any link.
const SKIPPED_LIBRARY: &str =
    "hip_build_did_not_compile_the_kernels__unset_HIP_BUILD_SKIP_and_DOCS_RS";

/// What this process has built so far, by output folder. A file could be a leftover of another run.
static EARLIER_CALLS: Mutex<BTreeMap<PathBuf, Vec<Library>>> = Mutex::new(BTreeMap::new());

pub(crate) fn run(request: &Request, name: &str, env: &Env, report: &Report) -> Result<Artifacts> {
    let result = receive_build_publish(request, name, env, report);
    env.watched().into_iter().for_each(|name| report.add(Directive::WatchVariable(name)));
    result
}

fn receive_build_publish(
    request: &Request,
    name: &str,
    env: &Env,
    report: &Report,
) -> Result<Artifacts> {
    let name = name.strip_prefix("lib").and_then(|name| name.strip_suffix(".a")).unwrap_or(name);
    check_name("a library's name", name)?;
    let package = Package::current(env, request)?;
    let dependencies = manifest::receive(env, &package.name)?;
    let mut own = earlier_calls(&package, request, name)?;
    let mut library = Library {
        depth: dependencies.iter().map(|dependency| dependency.depth + 1).max().unwrap_or(0),
        call: own.len() as u32,
        ..describe(&package, request, name)?
    };
    let received: Vec<_> = own.iter().cloned().chain(dependencies).collect();

    let store =
        Store::open(&package.work_dir().join("store").join(name), SharedCache::from_env(env)?)?;
    library.blobs = paths::text(store.folder());
    let call = Call { env, request, package: &package, report, store: &store, received: &received };
    let mut artifacts =
        Artifacts { include_dirs: compile::include_dirs(call, &library)?, ..Artifacts::default() };
    let skipped = env.switch("HIP_BUILD_SKIP")?.unwrap_or(false) || env.get("DOCS_RS").is_some();
    library.disabled = request.disabled || skipped;
    if !library.disabled {
        pipeline::build(call, &mut library, &mut artifacts).map_err(|error| {
            // If the script carries on, we do not know all the files whose change could help.
            if !matches!(error.kind(), ErrorKind::Toolchain | ErrorKind::Architecture) {
                call.rerun_next_time();
            }
            blame_full_disk(error, &package.out_dir)
        })?;
    } else if !request.disabled {
        skip(call, name, &mut artifacts)?;
    }
    artifacts.is_interface = !request.has_code() && artifacts.archives.is_empty();
    artifacts.manifest = publish(call, &library)?;
    // A skipped `cargo check` shares its folder with the real build, whose work must stay.
    if !library.disabled {
        store.finish()?.into_iter().for_each(|warning| report.warn(warning));
    }
    own.push(library);
    lock(&EARLIER_CALLS).insert(package.out_dir.clone(), own);
    Ok(artifacts)
}

fn blame_full_disk(error: Error, folder: &std::path::Path) -> Error {
    // A failed tool removes its output, so a disk that was full has about that much room again.
    const LOW_DISK_SPACE: u64 = 64 << 20;
    match crate::sys::os::free_space(folder).filter(|&free| free < LOW_DISK_SPACE) {
        Some(free_bytes) => Error::of(crate::error::SystemCause::OnFullDisk {
            error,
            folder: folder.into(),
            free_bytes,
        }),
        None => error,
    }
}

fn earlier_calls(package: &Package, request: &Request, name: &str) -> Result<Vec<Library>> {
    let mut earlier = lock(&EARLIER_CALLS).get(&package.out_dir).cloned().unwrap_or_default();
    if let Some(same) = earlier.iter().position(|library| library.name == name) {
        if package.in_build_script() && !request.quiet {
            return Err(Error::input(format!("this script calls `compile(\"{name}\")` twice"))
                .help("give each library its own name, or use one `compile` for all the sources"));
        }
        // Outside Cargo this is a rebuild, which starts again from here.
        earlier.truncate(same);
    }
    Ok(earlier)
}

/// The library's name and exports, which need no toolchain.
fn describe(package: &Package, request: &Request, name: &str) -> Result<Library> {
    let exports = !request.exported_includes.is_empty() || !request.exported_defines.is_empty();
    if exports && package.in_build_script() && !package.has_links {
        let links = &package.name;
        return Err(Error::input(format!("`{links}` exports headers or defines, but has no `links` key, so no dependent can receive them"))
            .help(format!("add `links = \"{links}\"` under [package] in its Cargo.toml, or use `include` and `define`")));
    }
    let folder = |path: &PathBuf| match paths::absolute(path)? {
        folder if folder.is_dir() => Ok(paths::text(&folder)),
        folder => {
            Err(Error::input(format!("the exported folder {} does not exist", folder.display()))
                .help(
                    "correct the path given to `export_include`; it starts at the package's folder",
                ))
        }
    };
    Ok(Library {
        id: package.library_id(name),
        package: package.name.clone(),
        version: package.version.clone(),
        name: name.to_owned(),
        root: paths::text(&package.root),
        out_dir: paths::text(package.cargo_out_dir.as_ref().unwrap_or(&package.out_dir)),
        includes: request.exported_includes.iter().map(folder).collect::<Result<_>>()?,
        defines: request.exported_defines.iter().map(compile::definition).collect::<Result<_>>()?,
        ..Library::default()
    })
}

fn skip(call: Call, name: &str, artifacts: &mut Artifacts) -> Result<()> {
    if call.request.has_code() || call.received.iter().any(|library| !library.units.is_empty()) {
        call.report.add(Directive::LinkShared(SKIPPED_LIBRARY.to_owned()));
    }
    link::emit_placeholders(call, name, artifacts)
}

fn publish(call: Call, library: &Library) -> Result<PathBuf> {
    let libraries = [library].into_iter().chain(call.received).cloned().collect();
    let manifest = Manifest::new(&call.package.name, libraries);
    let path = call.package.work_dir().join("manifest.json");
    call.store.publish(call.store.put(json(&manifest))?, &path)?;

    let list = |items: Vec<&String>| items.into_iter().cloned().collect::<Vec<_>>().join(":");
    let libraries = || manifest.libraries.iter();
    let metadata = [
        (manifest::METADATA_KEY, paths::text(&path)),
        ("root", paths::text(&call.package.out_dir)),
        ("include", list(libraries().flat_map(|library| &library.includes).collect())),
        (
            "device_archives",
            list(libraries().flat_map(|library| &library.device_archive).collect()),
        ),
    ];
    for (key, value) in metadata.into_iter().filter(|_| call.package.has_links) {
        call.report.add(Directive::Metadata(key, value));
    }
    Ok(path)
}
