//! The steps of the device link, in order.

use std::time::Instant;

use super::assembly;
use super::codegen::Codegen;
use super::emit::{self, Emitted};
use super::images::{self, Carrier, Outcome};
use super::linked::Linked;
use super::modules::{self, ModuleFile};
use super::refusal::refusal;
use super::{ordinary, visible};
use crate::cargo::manifest;
use crate::compile::{Compiler, DeviceCode};
use crate::context::Context;
use crate::error::Result;
use crate::plan::{self, Unit};

pub(crate) struct Linker<'a> {
    context: &'a Context<'a>,
    compiler: &'a Compiler<'a>,
    codegen: Codegen<'a>,
}

impl<'a> Linker<'a> {
    pub fn new(context: &'a Context<'a>, compiler: &'a Compiler<'a>) -> Self {
        let codegen = Codegen::new(context, compiler.link_flags(), compiler.ir());
        Self { context, compiler, codegen }
    }

    /// Writes the files that `emit` asked for.
    pub fn emit(&self, device: &DeviceCode) -> Result<Emitted> {
        emit::all(self.context, &self.codegen, device)
    }

    /// Writes the fat binary of each module.
    pub fn modules(&self, device: &DeviceCode) -> Result<Vec<ModuleFile>> {
        modules::link_all(self.context, &self.codegen, &device.modules)
    }

    /// Makes the images that go into the program.
    pub fn plan_and_link(&self, device: &DeviceCode) -> Result<Linked> {
        let (context, codegen, start) = (self.context, &self.codegen, Instant::now());
        let units = match context.links_now() {
            true => visible::with_received(context, &device.units, codegen.ir)?,
            false => visible::own_units(context, &device.units, codegen.ir)?,
        };
        let definitions = images::definitions(context, &units[..device.units.len()])?;
        let (records, relocatable) = match context.links_now() {
            true => self.link_relocatable(&units, definitions.is_some(), start)?,
            false => Default::default(),
        };
        let code_objects =
            ordinary::code_objects(context, self.compiler, codegen, &device.ordinary)?;
        let ordinary = images::ordinary(context, &device.ordinary, code_objects)?;

        let objects =
            |carriers: &[Carrier]| Vec::from_iter(carriers.iter().map(|it| it.object.clone()));
        Ok(Linked {
            records,
            ordinary_objects: objects(&ordinary),
            relocatable_objects: objects(&relocatable).into_iter().chain(definitions).collect(),
            images: ordinary.into_iter().chain(relocatable).map(|carrier| carrier.code).collect(),
        })
    }

    /// Plans again whenever LLVM rejects cut code, with its units uncut. That ends, because uncut
    /// code links or gives an error, and all that did link is found in the cache the next time.
    fn link_relocatable(
        &self,
        units: &[Unit],
        has_definitions: bool,
        start: Instant,
    ) -> Result<(Vec<manifest::Image>, Vec<Carrier>)> {
        let context = self.context;
        let mut request = visible::request(context, units);
        loop {
            let planned = plan::plan(&request).map_err(|problem| refusal(context, &problem))?;
            if request.rejected.is_empty() {
                let seconds = start.elapsed().as_secs_f64();
                context.explain(|| format!("planned {} units in {seconds:.3} s", units.len()));
            }
            match images::relocatable(context, &self.codegen, &planned, has_definitions)? {
                Outcome::Linked { records, carriers } => {
                    assembly::save_temporaries(context, &self.codegen, &planned)?;
                    return Ok((records, carriers));
                }
                Outcome::Rejected(units) => request.rejected.extend(units),
            }
        }
    }
}
