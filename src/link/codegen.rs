//! Turns slices into machine code, and joins the slices of an image.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::remarks;
use crate::compile::LinkFlags;
use crate::context::Context;
use crate::error::{IoContext, LinkCause, Result};
use crate::formats::digest::Digest;
use crate::formats::ir::{self, Module};
use crate::formats::target::Target;
use crate::plan::{Part, Slice, Unit};
use crate::sys::command::Command;
use crate::sys::jobs::Priority;
use crate::sys::lock;
use std::collections::HashMap;

/// A slice's machine code.
#[derive(Clone, Copy)]
pub(super) struct Compiled {
    pub blob: Digest,
    /// A hash of its IR, which unlike `blob` does not depend on the linking crate's flags.
    pub ir: Digest,
}

/// Names a set of units in a message.
pub(super) fn describe(units: &[&Unit]) -> String {
    match units {
        [] => String::new(),
        [only] => only.record.source.clone(),
        [first, rest @ ..] => format!("{} and {} more", first.record.source, rest.len()),
    }
}

pub(super) struct Codegen<'a> {
    context: &'a Context<'a>,
    pub flags: &'a LinkFlags,
    imported: Mutex<HashMap<Digest, Arc<Module>>>,
}

impl<'a> Codegen<'a> {
    pub fn new(context: &'a Context<'a>, flags: &'a LinkFlags) -> Self {
        Self { context, flags, imported: Mutex::default() }
    }

    /// All the code of `units` for one target, as one bitcode file.
    pub fn bitcode(&self, units: &[Unit], target: &Target) -> Result<Digest> {
        let (context, library) = (self.context, self.context.library.name.clone());
        let parts: Vec<_> =
            units.iter().filter_map(|it| Some((it, it.variant(target)?.0.ir))).collect();
        let step = context
            .step(format!("emitted the bitcode of {library} for {target}"))
            .input("its device code", Digest::of_all(parts.iter().map(|(_, ir)| ir)));
        context.store.blob(&step, || {
            let scratch = context.store.scratch()?;
            let modules =
                parts.iter().map(|&(unit, ir)| read_ir(unit, ir)).collect::<Result<Vec<_>>>()?;
            let command = self.assemble(&scratch, &modules)?;
            context.run(&step, &command, |failure| LinkCause::Bitcode { library, failure })?;
            context.store.put_file(&scratch.join("linked.bc"))
        })
    }

    /// A code object if the slice is `alone` in its image, and otherwise an object to join.
    pub(super) fn compile(&self, slice: &Slice, target: &Target, alone: bool) -> Result<Compiled> {
        let (context, name) = (self.context, describe(&slice.serves));
        let modules = OnceCell::new();
        let modules = || modules.get_or_init(|| self.modules(slice)).as_ref().map_err(Clone::clone);
        // If a unit changed but not in what this slice takes from it, the work ends here.
        let choice = Digest::of_all(slice.parts.iter().map(digest_of));
        let extraction =
            context.step(format!("extracted {name} for {target}")).shared().input("a unit", choice);
        let ir = context.store.value(&extraction, || Ok(Digest::of_all(modules()?)))?;

        let flags = self.flags.for_target(context, target)?;
        let step = (context.step(format!("linked {name} for {target}")).shared())
            .input("a flag", Digest::of_all(&flags))
            .input("the sharing of its image", Digest::of([u8::from(alone)]))
            .input("its device code", ir);
        let blobs = context.store.blobs(&step, || {
            let scratch = context.store.scratch()?;
            let assemble = self.assemble(&scratch, modules()?)?;
            let link = context
                .toolchain
                .tool("lld")
                .in_folder(&scratch)
                .args(&flags)
                .args(["--threads=1", "linked.bc"]);
            // With no ThinLTO input, this option makes lld stop after generating code.
            let link = link.args(if alone {
                ["-o", "code"]
            } else {
                ["--thinlto-index-only", "--lto-obj-path=code"]
            });
            let blame = |failure| LinkCause::Codegen {
                what: name.clone(),
                target: target.to_string(),
                failure,
            };
            let printed = context.perform(&step, Priority::Critical, || {
                assemble.run(blame)?;
                link.run(blame)
            })?;
            let code = context.store.put_file(&scratch.join("code"))?;
            Ok(vec![code, context.store.put(remarks::with_warnings(printed, &name, target))?])
        })?;
        context.replay_warnings(blobs[1])?;
        Ok(Compiled { blob: blobs[0], ir })
    }

    /// The command that makes `linked.bc` in `scratch` from modules of textual IR.
    pub(super) fn assemble(
        &self,
        scratch: &crate::cache::Scratch,
        modules: &[String],
    ) -> Result<Command> {
        let names: Vec<_> = (0..modules.len()).map(|index| format!("{index}.ll")).collect();
        names
            .iter()
            .zip(modules)
            .try_for_each(|(name, text)| scratch.write(name, text).map(drop))?;
        let command =
            self.context.toolchain.tool("llvm-link").in_folder(scratch).args(["-o", "linked.bc"]);
        command.response_file(&scratch.join("inputs"), &names)
    }

    /// The code object made of an image's slices for one target.
    pub(super) fn join(
        &self,
        serves: &[&Unit],
        target: &Target,
        slices: &[Compiled],
    ) -> Result<Digest> {
        let context = self.context;
        if let [only] = slices {
            return Ok(only.blob);
        }
        let objects: Vec<_> = slices.iter().map(|slice| slice.blob.to_string()).collect();
        let step = context
            .step(format!("joined {} for {target}", describe(serves)))
            .input("a slice", Digest::of_all(&objects));
        context.store.explained_file(&step, |output: &Path| {
            let scratch = context.store.scratch()?;
            let command = context.toolchain.tool("lld").in_folder(context.store.folder());
            let command =
                command.args(["-flavor", "gnu", "-shared", "--no-undefined", "-o"]).path(output);
            let blame = |failure| LinkCause::Codegen {
                what: describe(serves),
                target: target.to_string(),
                failure,
            };
            context
                .run(&step, &command.response_file(&scratch.join("inputs"), &objects)?, blame)
                .map(drop)
        })
    }

    /// The IR that goes into a slice, as one module of text for each of its parts.
    pub fn modules(&self, slice: &Slice) -> Result<Vec<String>> {
        slice.parts.iter().map(|part| self.extract(slice, part)).collect()
    }

    fn extract(&self, slice: &Slice, part: &Part) -> Result<String> {
        let known = lock(&self.imported).get(&part.variant.ir).cloned();
        let module = match known {
            Some(module) => module,
            None => Arc::new(Module::parse(read_ir(part.unit, part.variant.ir)?)),
        };
        // Many slices import one library, but a served unit is needed once.
        if !slice.serves.iter().any(|unit| std::ptr::eq(*unit, part.unit)) {
            lock(&self.imported).insert(part.variant.ir, Arc::clone(&module));
        }
        Ok(ir::extract(&module, &part.unit.record.id, &part.symbols))
    }
}

pub(super) fn read_ir(unit: &Unit, ir: Digest) -> Result<String> {
    let path = unit.library.blob(ir);
    fs::read_to_string(&path).cannot("read", &path)
}

fn digest_of(part: &Part) -> Digest {
    let symbols = part.symbols.iter().map(|(name, role)| format!("{}{name}", *role as u8));
    Digest::of_all(
        [part.variant.ir.to_string(), part.unit.record.id.clone()].into_iter().chain(symbols),
    )
}
