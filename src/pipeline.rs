//! The stages of a build in order: toolchain, targets, compile, plan, link, archive.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use crate::artifacts::Artifacts;
use crate::cargo::manifest::{self, Library};
use crate::cargo::package;
use crate::compile::summaries::Summaries;
use crate::compile::{Compiler, DeviceCode};
use crate::context::{Call, Context};
use crate::error::{Error, Result};
use crate::formats::target::Target;
use crate::link::archives::{self, Contents};
use crate::link::host_libraries;
use crate::link::{self, Linked, Linker, Registrant};
use crate::plan::{self, LiveImage};
use crate::sys::paths;
use crate::toolchain::targets;

/// Fills in `library` and `artifacts`.
pub(crate) fn build(call: Call, library: &mut Library, artifacts: &mut Artifacts) -> Result<()> {
    if !call.request.has_code() && !call.request.outputs.is_empty() {
        let error =
            Error::input(format!("`{}` has no device code of its own to emit", library.name));
        return Err(error.help("add a source, or remove `emit`"));
    }
    let defers = call.request.deferred && call.package.has_links;
    let links_now = !defers && !call.request.device_only;
    let receives_code = links_now && call.received.iter().any(|library| !library.units.is_empty());
    if !call.request.has_code() && !receives_code && call.request.link_libs.is_empty() {
        return archives::remove_all(call, library);
    }
    package::check_rust_target(call.env)?;
    let context = &Context::new(call, library)?;
    library.toolchain = context.toolchain.description();
    if call.request.has_code() || receives_code {
        library.targets = targets::choose(
            call.env,
            call.request,
            inherited_targets(call.received),
            Some(&context.toolchain),
        )?;
        artifacts.archs = library.targets.iter().map(Target::to_string).collect();
        let contents = compile_and_link(context, library, links_now, artifacts)?;
        archives::write_all(context, library, contents, artifacts)?;
    }
    library.archives = artifacts.archives.iter().map(|path| paths::text(path)).collect();
    library.device_archive = artifacts.device_archive.as_deref().map(paths::text);
    host_libraries::link(context, artifacts)
}

/// The targets that all received device code can serve, or failing any, all that it has.
fn inherited_targets(received: &[Library]) -> Vec<Target> {
    let libraries = || received.iter().filter(|library| !library.units.is_empty());
    let all: BTreeSet<_> = libraries().flat_map(|library| &library.targets).collect();
    let serves =
        |library: &Library, target: &Target| library.targets.iter().any(|own| own.fits(target));
    let common: Vec<_> =
        all.iter().filter(|target| libraries().all(|library| serves(library, target))).collect();
    if common.is_empty() {
        all.into_iter().cloned().collect()
    } else {
        common.into_iter().copied().cloned().collect()
    }
}

fn compile_and_link(
    context: &Context,
    library: &mut Library,
    links_now: bool,
    artifacts: &mut Artifacts,
) -> Result<Contents> {
    let compiler = Compiler::new(context, library)?;
    artifacts.compile_commands = compiler.write_database(library)?;
    let mut linked = Vec::new();
    let contents = compiler.with_host_passes(|| {
        let summaries = Summaries::default();
        let mut device = compiler.device_code(&summaries)?;
        library.units = std::mem::take(&mut device.units);
        library.ordinary_sources =
            device.ordinary.iter().map(|code| paths::text(&code.path)).collect();

        let start = Instant::now();
        let imports = links_now || !context.request.outputs.is_empty();
        let records = visible_units(library, if imports { context.received } else { &[] }, &device);
        let loaded = summaries.load_all(context, &records)?;
        let for_outputs = loaded.units(&records);
        let units = &for_outputs[..records.len() - device.for_outputs.len()];
        let images =
            if links_now { plan_images(context, library, units, start)? } else { Vec::new() };

        let linker = Linker::new(context, library, compiler.link_flags());
        linker.emit(&for_outputs, artifacts)?;
        let ordinary_images = linker.ordinary_images(&device.ordinary)?;
        let definitions = linker.definitions(&units[..library.units.len()])?;
        let (records, mut images) = linker.images(&images, definitions.is_some())?;
        images.extend(definitions);
        linked = linker.into_linked();
        library.images = records;
        Ok(Contents { early: links_now, ordinary_images, images, ..Contents::default() })
    })?;
    verify(context, library, &compiler, &linked)?;
    Ok(contents)
}

fn verify(
    context: &Context,
    library: &mut Library,
    compiler: &Compiler,
    linked: &[Linked],
) -> Result<()> {
    let own = compiler.registrations()?;
    for unit in &mut library.units {
        unit.host.iter_mut().for_each(|host| host.registrations = Some(own[unit.position].2));
    }
    let mut registrants = HashMap::new();
    for (id, source, registrations) in own {
        registrants.insert(id, Registrant { source, library, registrations });
    }
    for library in context.received {
        for unit in &library.units {
            if let Some(registrations) = unit.host.as_ref().and_then(|host| host.registrations) {
                let source = &unit.source;
                registrants.insert(&unit.id, Registrant { source, library, registrations });
            }
        }
    }
    link::verify(context, linked, &registrants)
}

/// The library's own units, then the received ones, then those that only emitted files hold.
fn visible_units<'a>(
    own: &'a Library,
    received: &'a [Library],
    device: &'a DeviceCode,
) -> Vec<(&'a Library, &'a manifest::Unit)> {
    let lists = [own].into_iter().chain(received).map(|library| (library, &library.units));
    let lists = lists.chain([(own, &device.for_outputs)]);
    lists.flat_map(|(library, units)| units.iter().map(move |unit| (library, unit))).collect()
}

fn plan_images<'a>(
    context: &Context<'a>,
    library: &'a Library,
    units: &'a [plan::Unit<'a>],
    start: Instant,
) -> Result<Vec<plan::Image<'a>>> {
    let everywhere = context.env.switch("HIP_BUILD_WHOLE_PROGRAM")?.unwrap_or(false);
    let whole_program = context.request.whole_program || everywhere && !context.package.has_links;
    let live = manifest::live_images(context.received)
        .into_iter()
        .map(|(library, record)| LiveImage { library, record });
    let request = plan::Request { units, live: live.collect(), library, whole_program };
    let images =
        plan::plan(&request).map_err(|problem| link::refusal(context, library, &problem))?;
    context.explain(|| {
        format!("planned {} units in {:.3} s", units.len(), start.elapsed().as_secs_f64())
    });
    Ok(images)
}
