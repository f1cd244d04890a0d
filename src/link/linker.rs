//! The steps of the device link, in order.

use std::time::Instant;

use super::assembly;
use super::codegen::Codegen;
use super::emit::{self, Emitted};
use super::images::{self, Carrier};
use super::linked::Linked;
use super::refusal::refusal;
use super::visible;
use crate::cargo::manifest;
use crate::compile::{DeviceCode, LinkFlags};
use crate::context::Context;
use crate::error::Result;
use crate::plan::{self, Image, LiveImage, Unit};

pub(crate) struct Linker<'a> {
    context: &'a Context<'a>,
    codegen: Codegen<'a>,
}

impl<'a> Linker<'a> {
    pub fn new(context: &'a Context<'a>, flags: &'a LinkFlags) -> Self {
        Self { context, codegen: Codegen::new(context, flags) }
    }

    /// Writes the files that `emit` asked for.
    pub fn emit(&self, device: &DeviceCode) -> Result<Emitted> {
        emit::all(self.context, &self.codegen, device)
    }

    /// Makes the images that go into the program.
    pub fn plan_and_link(&self, device: &DeviceCode) -> Result<Linked> {
        let (context, start) = (self.context, Instant::now());
        let units = match context.links_now() {
            true => visible::with_received(context, &device.units, &device.summaries)?,
            false => visible::own_units(context, &device.units, &device.summaries)?,
        };
        let planned = if context.links_now() { self.plan(&units, start)? } else { Vec::new() };

        let ordinary = images::ordinary(context, &device.ordinary)?;
        let definitions = images::definitions(context, &units[..device.units.len()])?;
        let (records, relocatable) =
            images::relocatable(context, &self.codegen, &planned, definitions.is_some())?;
        assembly::save_temporaries(context, &self.codegen, &planned)?;
        let objects = |carriers: &[Carrier]| {
            carriers.iter().map(|carrier| carrier.object.clone()).collect::<Vec<_>>()
        };
        Ok(Linked {
            records,
            ordinary_objects: objects(&ordinary),
            relocatable_objects: objects(&relocatable).into_iter().chain(definitions).collect(),
            images: ordinary.into_iter().chain(relocatable).map(|carrier| carrier.code).collect(),
        })
    }

    fn plan<'u>(&'u self, units: &'u [Unit<'u>], start: Instant) -> Result<Vec<Image<'u>>> {
        let context = self.context;
        let live = manifest::live_images(context.received).into_iter();
        let request = plan::Request {
            units,
            live: live.map(|(library, record)| LiveImage { library, record }).collect(),
            library: context.library,
            toolchain: &context.toolchain_name,
            targets: &context.targets,
            whole_program: context.settings.whole_program,
        };
        let images = plan::plan(&request).map_err(|problem| refusal(context, &problem))?;
        context.explain(|| {
            format!("planned {} units in {:.3} s", units.len(), start.elapsed().as_secs_f64())
        });
        Ok(images)
    }
}
