//! Carries out a plan: makes each image, and the host object that carries it.

pub(crate) mod archives;
mod bundle;
mod codegen;
mod emit;
pub(crate) mod host_libraries;
mod refusal;
mod verify;
mod wrapper;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::sync::{Arc, Mutex};

use codegen::Compiled;
pub(crate) use emit::emit_placeholders;
pub(crate) use refusal::refusal;
pub(crate) use verify::{Linked, Registrant, verify};
use wrapper::Wrapper;

use crate::cache::Step;
use crate::cargo::manifest::{self, Library};
use crate::compile::{LinkFlags, OrdinaryCode};
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::host_symbols;
use crate::formats::ir::Module;
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;
use crate::link::archives::Member;
use crate::plan::{self, Code, Image, Reason, Unit};
use crate::sys::lock;
use crate::sys::paths;

pub(crate) struct Linker<'a> {
    context: &'a Context<'a>,
    library: &'a Library,
    flags: &'a LinkFlags,
    imported: Mutex<HashMap<Digest, Arc<Module>>>,
    linked: Mutex<Vec<Linked>>,
}

impl<'a> Linker<'a> {
    pub fn new(context: &'a Context<'a>, library: &'a Library, flags: &'a LinkFlags) -> Self {
        Self { context, library, flags, imported: Mutex::default(), linked: Mutex::default() }
    }

    /// The images that were made for the program, to be checked against their host objects.
    pub fn into_linked(self) -> Vec<Linked> {
        std::mem::take(&mut lock(&self.linked))
    }

    fn note_linked(&self, serves: Vec<String>, code: &[(&Target, Digest)]) {
        let code_objects = code.iter().map(|&(target, blob)| (target.clone(), blob)).collect();
        lock(&self.linked).push(Linked { serves, code_objects });
    }

    pub fn ordinary_images(&self, sources: &[OrdinaryCode]) -> Result<Vec<Member>> {
        self.context.jobs.map(sources, |source| {
            let code: Vec<_> =
                self.library.targets.iter().zip(source.code_objects.iter().copied()).collect();
            self.note_linked(vec![source.id.clone()], &code);
            let wrapper =
                || Wrapper { image_symbols: vec![source.symbol.clone()], ..Wrapper::default() };
            let blob = self.wrap(Digest::of(&source.symbol), &code, wrapper)?;
            Ok(Member::new(paths::file_name(&source.path), &format!("{}-image", source.id), blob))
        })
    }

    /// The object that claims the strong definitions of the library's own `units`, so that the
    /// host link fails if a crate that cannot see them has its own or relies on a weak one.
    pub fn definitions<'u>(&self, units: &'u [Unit<'u>]) -> Result<Option<Member>> {
        let linked = || units.iter().filter(|unit| unit.record.host.is_some());
        if linked().next().is_none() {
            return Ok(None);
        }
        let claims: Vec<_> = self
            .library
            .targets
            .iter()
            .map(|target| (target, plan::definitions(linked(), target)))
            .collect();
        let names = claims.iter().flat_map(|(target, claims)| {
            claims.keys().map(String::as_str).chain([target.as_str()])
        });
        let blob = self.wrap(Digest::of_all(names), &[], || {
            let mut wrapper = Wrapper {
                provides: Some(host_symbols::definitions(&self.library.id)),
                ..Wrapper::default()
            };
            claims.iter().for_each(|(target, claims)| wrapper.claims.add(target, claims));
            wrapper
        })?;
        Ok(Some(Member::new(&self.library.id, "definitions", blob)))
    }

    /// The manifest's record of each image, and the objects of those that have code.
    pub fn images<'p>(
        &self,
        images: &'p [Image],
        has_definitions: bool,
    ) -> Result<(Vec<manifest::Image>, Vec<Member>)> {
        let jobs = &self.context.jobs;
        let codes = images.iter().flat_map(|image| &image.code);
        let slices: Vec<Vec<_>> =
            codes.map(|code| code.slices.iter().map(|slice| (code, slice)).collect()).collect();
        let compiled = jobs.map_groups(
            &slices,
            |(_, slice)| slice.parts.iter().map(|part| part.symbols.len() as u64).sum(),
            |(code, slice)| self.compile(slice, &code.target, code.slices.len() == 1),
        )?;

        let mut compiled = compiled.into_iter();
        let mut pieces = Vec::new();
        for image in images {
            let slices: Vec<_> = image.code.iter().zip(compiled.by_ref()).collect();
            let reasons = image.reasons.iter().map(|reason| self.describe(reason)).collect();
            pieces.push((image, image.record(name(image, &slices), reasons), slices));
        }
        let objects = jobs.map(&pieces, |(image, record, slices)| {
            let with_code = slices.iter().filter(|(_, slices)| !slices.is_empty());
            let join = |(code, slices): &(&'p Code, Vec<_>)| {
                Ok((&code.target, self.join(&image.serves, &code.target, slices)?))
            };
            let code = with_code.map(join).collect::<Result<Vec<_>>>()?;
            self.note_linked(record.units.clone(), &code);
            record.has_code.then(|| self.object(image, record, &code, has_definitions)).transpose()
        })?;
        let records = pieces.into_iter().map(|(_, record, _)| record).collect();
        Ok((records, objects.into_iter().flatten().collect()))
    }

    fn describe(&self, reason: &Reason) -> String {
        let text = reason.describe(&demangle(reason.symbol().unwrap_or_default()));
        self.context.explain(|| format!("merged {text}"));
        text
    }

    fn object(
        &self,
        image: &Image,
        record: &manifest::Image,
        code: &[(&Target, Digest)],
        has_definitions: bool,
    ) -> Result<Member> {
        let symbol = |unit: &&Unit| Some(unit.record.host.as_ref()?.symbol.clone());
        let image_symbols: Vec<_> = image.serves.iter().filter_map(symbol).collect();
        // Managed memory exists only if the host object that defines it registers it.
        let managed = image
            .serves
            .iter()
            .filter(|unit| unit.summaries.iter().any(|summary| summary.has_managed_variable()));
        let mut needs: Vec<_> =
            managed.filter_map(symbol).map(|image| host_symbols::host(&image)).collect();
        needs.extend(has_definitions.then(|| host_symbols::definitions(&self.library.id)));
        let replaces: BTreeSet<_> = record.replaces.iter().map(|(_, name)| *name).collect();

        let names = image_symbols.iter().chain(&needs).map(String::as_bytes);
        let contents =
            Digest::of_all(names.chain(replaces.iter().chain([&record.name]).map(Digest::as_ref)));
        let blob = self.wrap(contents, code, || {
            let replaces = replaces.into_iter().collect();
            let mut wrapper = Wrapper {
                name: Some(record.name),
                image_symbols,
                replaces,
                needs,
                ..Wrapper::default()
            };
            image.code.iter().for_each(|code| wrapper.claims.add(&code.target, &code.claims));
            wrapper
        })?;
        let first = image.serves[0].record;
        Ok(Member::new(&first.source, &format!("{}-image", first.id), blob))
    }

    /// `contents` is a hash of all that goes into `wrapper`, which is made only if it is new.
    fn wrap(
        &self,
        contents: Digest,
        code: &[(&Target, Digest)],
        wrapper: impl FnOnce() -> Wrapper,
    ) -> Result<Digest> {
        let context = self.context;
        let code_digest = Digest::of_all(
            code.iter().flat_map(|(target, blob)| [target.as_str().as_bytes(), blob.as_ref()]),
        );
        let step =
            Step::new("wrapper").input("its symbols", contents).input("its code", code_digest);
        let step = step.input("its compression", Digest::of([u8::from(context.request.compress)]));
        context.store.file(&step, |path| {
            let bundle = if code.is_empty() { Vec::new() } else { bundle::bundle(context, code)? };
            fs::write(path, Wrapper { bundle, ..wrapper() }.write()?).cannot("write", path)
        })
    }
}

/// The name covers what the image means and not how it was compiled, so that when two siblings
/// link the same deferred units with other flags, the host linker still keeps just one.
fn name(image: &Image, slices: &[(&Code, Vec<Compiled>)]) -> Digest {
    let mut parts: Vec<_> = image.serves.iter().map(|unit| unit.record.id.as_bytes()).collect();
    for (code, slices) in slices {
        parts.push(code.target.as_str().as_bytes());
        parts.extend(slices.iter().map(|slice| slice.ir.as_ref()));
    }
    Digest::of_all(parts.into_iter().chain([image.assumptions.as_ref()]))
}
