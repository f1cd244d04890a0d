//! The stages of a build in order: toolchain, targets, compile, plan, link, archive.

use std::collections::BTreeSet;
use std::time::Instant;

use crate::arch::{self, Target};
use crate::archive::{self, Contents};
use crate::artifacts::Artifacts;
use crate::compile::Compiler;
use crate::context::{Call, Context};
use crate::error::{Error, Result};
use crate::link::{self, Linker};
use crate::manifest::{self, Library};
use crate::plan::{self, LiveImage, Request};
use crate::summaries::Summaries;
use crate::{package, paths, runtime};

/// Fills in `library` and `artifacts`.
pub(crate) fn build(call: Call, library: &mut Library, artifacts: &mut Artifacts) -> Result<()> {
    if !call.config.has_code() && !call.config.outputs.is_empty() {
        let error =
            Error::input(format!("`{}` has no device code of its own to emit", library.name));
        return Err(error.help("add a source, or remove `emit`"));
    }
    let defers = call.config.deferred && call.package.has_links;
    let links_now = !defers && !call.config.device_only;
    let receives_code = links_now && call.received.iter().any(|library| !library.units.is_empty());
    if !call.config.has_code() && !receives_code && call.config.link_libs.is_empty() {
        return archive::remove_all(call, library);
    }
    package::check_rust_target(call.env)?;
    let context = &Context::new(call, library)?;
    library.toolchain = context.toolchain.description();
    if call.config.has_code() || receives_code {
        library.targets = arch::choose(
            call.env,
            call.config,
            inherited_targets(call.received),
            Some(&context.toolchain),
        )?;
        artifacts.archs = library.targets.iter().map(Target::to_string).collect();
        let contents = compile_and_link(context, library, links_now, artifacts)?;
        archive::write_all(context, library, contents, artifacts)?;
    }
    library.archives = artifacts.archives.iter().map(|path| paths::text(path)).collect();
    library.device_archive = artifacts.device_archive.as_deref().map(paths::text);
    runtime::link(context, artifacts)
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
    let summaries = Summaries::default();
    compiler.with_host_passes(|| {
        let device = compiler.device_code(&summaries)?;
        library.units = device.units;
        library.ordinary_sources =
            device.ordinary.iter().map(|code| paths::text(&code.path)).collect();
        let own = &*library;
        let linker = Linker::new(context, own, compiler.link_flags());
        let start = Instant::now();
        let imports = links_now || !context.config.outputs.is_empty();
        let visible = [own].into_iter().chain(context.received.iter().filter(|_| imports));
        let records =
            visible.flat_map(|library| library.units.iter().map(move |record| (library, record)));
        let records: Vec<_> =
            records.chain(device.for_outputs.iter().map(|record| (own, record))).collect();
        let loaded = summaries.load_all(context, &records)?;
        let mut units = loaded.units(&records);
        linker.emit(&units, artifacts)?;
        units.truncate(records.len() - device.for_outputs.len());

        let mut contents = Contents {
            early: links_now,
            ordinary_images: linker.ordinary_images(&device.ordinary)?,
            ..Contents::default()
        };
        let definitions = linker.definitions(&units[..own.units.len()])?;
        let images = if links_now { plan_images(context, own, &units, start)? } else { Vec::new() };
        let (records, objects) = linker.images(&images, definitions.is_some())?;
        contents.images = objects.into_iter().chain(definitions).collect();
        library.images = records;
        Ok(contents)
    })
}

fn plan_images<'a>(
    context: &Context<'a>,
    library: &'a Library,
    units: &'a [plan::Unit<'a>],
    start: Instant,
) -> Result<Vec<plan::Image<'a>>> {
    let everywhere = context.env.switch("HIP_BUILD_WHOLE_PROGRAM")?.unwrap_or(false);
    let whole_program = context.config.whole_program || everywhere && !context.package.has_links;
    let live = manifest::live_images(context.received)
        .into_iter()
        .map(|(library, record)| LiveImage { library, record });
    let request = Request { units, live: live.collect(), library, whole_program };
    let images =
        plan::plan(&request).map_err(|problem| link::refusal(context, library, &problem))?;
    context.explain(|| {
        format!("planned {} units in {:.3} s", units.len(), start.elapsed().as_secs_f64())
    });
    Ok(images)
}
