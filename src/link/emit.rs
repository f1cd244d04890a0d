//! The outputs that are not linked into the program: fat binaries, code objects and bitcode.

use std::path::PathBuf;

use super::codegen::read_ir;
use super::{Linker, bundle, refusal};
use crate::artifacts::Artifacts;
use crate::context::Call;
use crate::error::{ErrorKind, Result};
use crate::formats::digest::Digest;
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;
use crate::plan::{self, Unit};
use crate::settings::request::Output;
use crate::toolchain::targets;

fn publish_fatbin(call: Call, name: &str, blob: Digest) -> Result<Option<PathBuf>> {
    let path = call.package.out_dir.join(format!("{name}.hipfb"));
    call.store.publish(blob, &path).map(|()| Some(path))
}

/// Publishes one file for each target.
fn publish_each(
    call: Call,
    name: &str,
    extension: &str,
    targets: &[Target],
    blobs: &[Digest],
) -> Result<Vec<(Target, PathBuf)>> {
    let publish = |(target, &blob): (&Target, &Digest)| {
        let path = call.package.out_dir.join(format!("{name}-{target}.{extension}"));
        call.store.publish(blob, &path).map(|()| (target.clone(), path))
    };
    targets.iter().zip(blobs).map(publish).collect()
}

/// Gives `include_bytes!` something to read in a skipped build, which cannot be linked.
pub(crate) fn emit_placeholders(call: Call, name: &str, artifacts: &mut Artifacts) -> Result<()> {
    let targets = targets::choose(call.env, call.request, Vec::new(), None).unwrap_or_default();
    artifacts.archs = targets.iter().map(Target::to_string).collect();
    let empty = call.store.put("")?;
    let each =
        |extension| publish_each(call, name, extension, &targets, &vec![empty; targets.len()]);
    for output in &call.request.outputs {
        match output {
            Output::Fatbin => artifacts.fatbin = publish_fatbin(call, name, empty)?,
            Output::CodeObjects => artifacts.code_objects = each("hsaco")?,
            Output::Bitcode => artifacts.bitcode = each("bc")?,
        }
    }
    Ok(())
}

impl<'a> Linker<'a> {
    pub fn emit<'u>(&self, units: &'u [Unit<'u>], artifacts: &mut Artifacts) -> Result<()>
    where
        'a: 'u,
    {
        let (context, library) = (self.context, self.library);
        let wanted = |output| context.request.outputs.contains(&output);
        let own: Vec<_> = units.iter().filter(|unit| unit.library.id == library.id).collect();
        let publish_each = |blobs: &[Digest], extension| {
            publish_each(**context, &library.name, extension, &library.targets, blobs)
        };
        if wanted(Output::Bitcode) {
            let indices: Vec<_> = (0..library.targets.len()).collect();
            artifacts.bitcode = publish_each(
                &context.jobs.map(&indices, |&index| self.bitcode(&own, index))?,
                "bc",
            )?;
        }
        if !wanted(Output::Fatbin) && !wanted(Output::CodeObjects) {
            return Ok(());
        }
        let code_objects =
            context.jobs.map(&library.targets, |target| self.standalone(units, target))?;
        if wanted(Output::CodeObjects) {
            artifacts.code_objects = publish_each(&code_objects, "hsaco")?;
        }
        if wanted(Output::Fatbin) {
            let bundle = bundle::bundle(
                context,
                &library.targets.iter().zip(code_objects).collect::<Vec<_>>(),
            )?;
            artifacts.fatbin =
                publish_fatbin(**context, &library.name, context.store.put(bundle)?)?;
        }
        Ok(())
    }

    fn standalone<'u>(&self, units: &'u [Unit<'u>], target: &Target) -> Result<Digest>
    where
        'a: 'u,
    {
        let (context, library) = (self.context, self.library);
        let (slice, shared) = plan::standalone(units, library, target)
            .map_err(|problem| refusal(context, library, &problem))?;
        if let Some(variable) = shared {
            let (name, variable) = (&library.name, demangle(variable));
            context.report.warn(format!(
                "hip-build: the code emitted for `{name}` has its own copy of the variable `{variable}`, and does not share it with linked kernels"
            ));
        }
        Ok(self.compile(&slice, target, true)?.blob)
    }

    fn bitcode(&self, units: &[&Unit], target: usize) -> Result<Digest> {
        let (context, name) = (self.context, &self.library.name);
        let ir = |unit: &&Unit| unit.record.variants[target].ir;
        let label = format!("emitted the bitcode of {name} for {}", self.library.targets[target]);
        let step =
            context.step(label).input("its device code", Digest::of_all(units.iter().map(ir)));
        context.store.blob(&step, || {
            let scratch = context.store.scratch()?;
            let modules =
                units.iter().map(|unit| read_ir(unit, ir(unit))).collect::<Result<Vec<_>>>()?;
            context.run(
                &step,
                &self.assemble(&scratch, &modules)?,
                ErrorKind::Link,
                &format!("cannot link the bitcode of {name}"),
            )?;
            context.store.put_file(&scratch.join("linked.bc"))
        })
    }
}
