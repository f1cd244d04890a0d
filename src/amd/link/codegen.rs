//! Turns slices into machine code, and joins the slices of an image.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::remarks;
use crate::amd::clang::driver::{INTERNALISE, optimising_flag};
use crate::amd::clang::ptx;
use crate::amd::context::Context;
use crate::amd::ir_store::IrStore;
use crate::cache::{Scratch, Step, Task, Warned, blobs};
use crate::device::machine_code::{Attempt, Rejection, describe, no_code_object};
use crate::device::refusal;
use crate::error::{Error, IoContext, LinkCause, Result, ToolFailure};
use crate::formats::digest::Digest;
use crate::formats::ir;
use crate::formats::target::Target;
use crate::plan::{Part, Slice, Uncut, Unit};
use crate::sys::command::Command;
use crate::sys::jobs::Priority;
use crate::sys::{os, paths};

/// A slice's machine code.
#[derive(Clone, Copy)]
pub(crate) struct Compiled {
    pub blob: Digest,
    /// A hash of its IR, which unlike `blob` does not depend on the linking crate's flags.
    pub ir: Digest,
}

/// The outcome of giving cut code to LLVM.
struct Tried {
    /// Its warnings, or why it rejected the code.
    printed: Digest,
    code: Option<Digest>,
}
blobs!(Tried { printed, code });

pub(crate) struct Codegen<'a> {
    pub context: &'a Context<'a>,
    pub ir: &'a IrStore<'a>,
}

fn describe_slice(slice: &Slice) -> String {
    match slice.share {
        Some(share) => format!("{} ({share})", describe(&slice.serves)),
        None => describe(&slice.serves),
    }
}

impl<'a> Codegen<'a> {
    /// A code object if the slice is `alone` in its image, and otherwise an object to join.
    pub fn compile(
        &self,
        slice: &Slice,
        target: &Target,
        alone: bool,
    ) -> Result<Attempt<Compiled>> {
        if let Some(uncut) = &slice.uncut {
            return self.compile_uncut(slice, uncut, target).map(Ok);
        }
        let (context, name) = (self.context, describe_slice(slice));
        let extracts = OnceCell::new();
        let extracts = || {
            let extract = || slice.parts.iter().map(|part| self.extract(slice, part)).collect();
            let extracts: &Result<Vec<_>> = extracts.get_or_init(extract);
            extracts.as_ref().map_err(Clone::clone)
        };
        // An edit elsewhere in a unit leaves this slice's extract as it was, and the cache then has
        // its machine code.
        let choice = Digest::of_all(slice.parts.iter().map(digest_of));
        let extraction = context.step(Task::Extract, &[&name, &target]).shared();
        let hash = || Ok(Digest::of_all(extracts()?.iter().map(Digest::of)));
        let ir = context.store.value(&extraction.input("a unit", choice), hash)?;
        let flags = self.link_flags(slice, target)?;
        let step = self.link_step(slice, target, &flags, alone, ir);
        // A slice that will be joined with others must stay an object. When no input is ThinLTO,
        // `--thinlto-index-only` makes lld stop as soon as it has generated that object.
        let output =
            if alone { ["-o", "code"] } else { ["--thinlto-index-only", "--lto-obj-path=code"] };
        let code = self.attempt(&step, &name, target, |scratch| {
            self.commands_for_text(scratch, extracts()?, self.lld(&flags).args(output))
        })?;
        Ok(code.map(|blob| Compiled { blob, ir }))
    }

    /// The commands that assemble modules of text and give them to `lld`.
    fn commands_for_text(
        &self,
        scratch: &Scratch,
        modules: &[String],
        lld: Command,
    ) -> Result<Vec<Command>> {
        let mut names = Vec::new();
        for (number, text) in modules.iter().enumerate() {
            names.push(format!("{number}.ll"));
            scratch.write(&names[number], text)?;
        }
        let assemble = self.context.toolchain.tool("llvm-link").args(["-o", "linked.bc"]);
        let assemble = assemble.response_file(&scratch.join("inputs"), &names)?;
        Ok([assemble, lld.arg("linked.bc")].map(|command| command.in_folder(scratch)).to_vec())
    }

    /// A slice's machine code as text. It comes from the same input and flags as the code itself.
    pub fn assembly(&self, slice: &Slice, target: &Target) -> Result<Attempt<Digest>> {
        let (name, flags) = (describe_slice(slice), self.link_flags(slice, target)?);
        let is_cut = Digest::of([u8::from(slice.uncut.is_none())]);
        let code = Digest::of_all(slice.parts.iter().map(digest_of).chain([is_cut]));
        let step = (self.context.step(Task::ListAssembly, &[&name, &target]))
            .input("a flag", Digest::of_all(&flags))
            .input("its device code", code);
        let listed = self.attempt(&step.shared(), &name, target, |scratch| {
            // Newer versions of lld add this ending to the name of the output.
            let (code, longer) = (scratch.join("code"), scratch.join("code.lto.s"));
            os::symlink(&code, &longer).cannot("create", &longer)?;
            let lld = self.lld(&flags).args(["--lto-emit-asm", "-o", "code"]);
            if slice.uncut.is_some() {
                return Ok(vec![with_inputs(lld, scratch, self.bitcode_files(slice))?]);
            }
            let modules = slice.parts.iter().map(|part| self.extract(slice, part));
            self.commands_for_text(scratch, &modules.collect::<Result<Vec<_>>>()?, lld)
        })?;
        match (listed, &slice.uncut) {
            // There is nothing to fall back on for uncut code. Compiling it again gives the error
            // its proper words.
            (Err(Rejection(problem)), Some(uncut)) => {
                self.compile_uncut(slice, uncut, target)?;
                Err(no_code_object(&self.context.tools, target, problem))
            }
            (listed, _) => Ok(listed),
        }
    }

    fn bitcode_files(&self, slice: &Slice) -> impl Iterator<Item = Result<PathBuf>> {
        slice.parts.iter().map(|it| self.ir.bitcode(it.unit.library, it.unit.record, it.variant))
    }

    /// Gives `lld` the bitcode that clang made, as clang's own link does.
    fn compile_uncut(&self, slice: &Slice, uncut: &Uncut, target: &Target) -> Result<Compiled> {
        let context = self.context;
        if let Some((unit, why)) = &uncut.cause {
            context.explain(|| format!("uncut {}: {why}", unit.record.source));
        }
        let ir = Digest::of_all(slice.parts.iter().map(|part| part.variant.ir));
        let flags = self.link_flags(slice, target)?;
        let step = self.link_step(slice, target, &flags, true, ir);
        let linked = context.store.remember(&step, || {
            let scratch = context.store.scratch()?;
            let lld = self.lld(&flags).args(["-o", "code"]);
            let link = with_inputs(lld, &scratch, self.bitcode_files(slice))?;
            let source =
                |part: &Part| Path::new(&part.unit.library.root).join(&part.unit.record.source);
            let (what, sources) = (&describe(&slice.serves), slice.parts.iter().map(source));
            let blame = |failure: ToolFailure| {
                let undefined =
                    refusal::undefined(context.call(), uncut, &undefined_names(&failure));
                undefined
                    .unwrap_or_else(|| ptx::link_failure(context, what, sources, target, failure))
            };
            let warnings = remarks::with_warnings(context.run(&step, &link, blame)?, what, target);
            let made = context.store.put_file(&scratch.join("code"))?;
            Ok(Warned { warnings: context.store.put(warnings)?, made })
        })?;
        Ok(Compiled { blob: context.replay_warnings(linked)?, ir })
    }

    fn link_flags(&self, slice: &Slice, target: &Target) -> Result<Vec<String>> {
        let mut flags = self.ir.link_flags.for_target(self.context, target)?;
        if slice.parts.iter().any(|part| part.variant.unoptimised) {
            flags.push(optimising_flag(&flags));
        }
        // This pass would drop a constant that the host registers and no kernel reads. A cut marks
        // such constants as used, but uncut code is not ours to change.
        if slice.uncut.is_some() && self.context.toolchain.registers_unmarked_constants() {
            flags.retain(|flag| flag != INTERNALISE);
        }
        Ok(flags)
    }

    fn link_step(
        &self,
        slice: &Slice,
        target: &Target,
        flags: &[String],
        alone: bool,
        ir: Digest,
    ) -> Step {
        (self.context.step(Task::Link, &[&describe_slice(slice), &target]).shared())
            .input("a flag", Digest::of_all(flags))
            .input("the sharing of its image", Digest::of([u8::from(alone)]))
            .input("its device code", ir)
    }

    /// We run many links at once, so each gets one thread.
    fn lld(&self, flags: &[String]) -> Command {
        self.context.toolchain.tool("lld").args(flags).arg("--threads=1")
    }

    /// Runs `commands`, which leave the file `code` in their scratch folder, unless `step` has run
    /// before. A rejection is remembered too, so that each build does not try again.
    fn attempt(
        &self,
        step: &Step,
        what: &str,
        target: &Target,
        commands: impl FnOnce(&Scratch) -> Result<Vec<Command>>,
    ) -> Result<Attempt<Digest>> {
        let (context, store) = (self.context, self.context.store);
        let Tried { printed, code } = store.remember(step, || {
            let scratch = store.scratch()?;
            let commands = commands(&scratch)?;
            context.perform(step, Priority::Critical, || {
                let mut warnings = String::new();
                for command in commands {
                    match command.try_run()? {
                        Ok(printed) => warnings = remarks::with_warnings(printed, what, target),
                        Err(failure) => {
                            let printed = store.put(first_complaint(step, failure)?)?;
                            return Ok(Tried { printed, code: None });
                        }
                    }
                }
                let code = Some(store.put_file(&scratch.join("code"))?);
                Ok(Tried { printed: store.put(warnings)?, code })
            })
        })?;
        match code {
            Some(made) => context.replay_warnings(Warned { warnings: printed, made }).map(Ok),
            None => Ok(Err(Rejection(store.read_text(printed)?))),
        }
    }

    /// The code object made of an image's slices for one target.
    pub fn join(
        &self,
        serves: &[&Unit],
        target: &Target,
        slices: &[Compiled],
    ) -> Result<Attempt<Digest>> {
        if let [only] = slices {
            return Ok(Ok(only.blob));
        }
        let context = self.context;
        let step = context
            .step(Task::JoinSlices, &[&describe(serves), &target])
            .input("a slice", Digest::of_all(slices.iter().map(|slice| slice.blob)));
        let mut rejection = None;
        // The file is named after the step, since hashing a large image would slow every edit.
        let joined = context.store.file(&step, |output: &Path| {
            let scratch = context.store.scratch()?;
            let name = |it: &Compiled| paths::file_name(&context.store.path(it.blob)).to_owned();
            let objects: Vec<_> = slices.iter().map(name).collect();
            let command = context.toolchain.tool("lld").in_folder(context.store.folder());
            let command =
                command.args(["-flavor", "gnu", "-shared", "--no-undefined", "-o"]).path(output);
            let command = command.response_file(&scratch.join("inputs"), &objects)?;
            let blame = |failure: ToolFailure| {
                rejection =
                    (!failure.is_the_machines_fault()).then(|| Rejection(failure.first_line()));
                LinkCause::Codegen { what: describe(serves), target: target.to_string(), failure }
            };
            context.run(&step, &command, blame).map(drop)
        });
        rejection.map_or(joined.map(Ok), |rejection| Ok(Err(rejection)))
    }

    /// All the code of `units` for one target, as one bitcode file.
    pub fn bitcode(&self, units: &[Unit], target: &Target) -> Result<Digest> {
        let (context, library) = (self.context, self.context.library.name.clone());
        let variants = || units.iter().filter_map(|unit| Some((unit, unit.variant(target)?)));
        let step = context
            .step(Task::EmitBitcode, &[&library, &target])
            .input("its device code", Digest::of_all(variants().map(|(_, variant)| variant.ir)));
        context.store.remember(&step, || {
            let scratch = context.store.scratch()?;
            let files = variants().map(|(unit, it)| self.ir.bitcode(unit.library, unit.record, it));
            let link = context.toolchain.tool("llvm-link").args(["-o", "linked.bc"]);
            let link = with_inputs(link, &scratch, files)?;
            context.run(&step, &link, |failure| LinkCause::Bitcode { library, failure })?;
            context.store.put_file(&scratch.join("linked.bc"))
        })
    }

    fn extract(&self, slice: &Slice, part: &Part) -> Result<String> {
        let is_served = slice.serves.iter().any(|unit| std::ptr::eq(*unit, part.unit));
        let others_need_it = !is_served || slice.share.is_some();
        let module = self.ir.module(part.unit.library, part.variant, others_need_it)?;
        Ok(ir::extract(&module, &part.unit.record.id, &part.symbols))
    }
}

/// The symbols that `lld` found no definition for.
fn undefined_names(failure: &ToolFailure) -> Vec<&str> {
    let complaints = failure.printed.lines().filter(|line| line.contains("error: undefined "));
    complaints.filter_map(|line| Some(line.split_once("symbol: ")?.1)).collect()
}

/// What LLVM said of cut code. A failure that says nothing about the code is an error.
fn first_complaint(step: &Step, failure: ToolFailure) -> Result<String> {
    if failure.is_the_machines_fault() {
        return Err(Error::of(LinkCause::Interrupted { step: step.label(), failure }));
    }
    Ok(failure.first_line())
}

/// Adds any number of files to a command, under short names that need no quoting.
fn with_inputs(
    command: Command,
    scratch: &Scratch,
    files: impl Iterator<Item = Result<PathBuf>>,
) -> Result<Command> {
    let mut names = Vec::new();
    for (number, file) in files.enumerate() {
        names.push(format!("{number}.bc"));
        let link = scratch.join(&names[number]);
        os::symlink(&file?, &link).cannot("create", &link)?;
    }
    command.in_folder(scratch).response_file(&scratch.join("inputs"), &names)
}

fn digest_of(part: &Part) -> Digest {
    let symbols = part.symbols.iter().map(|(name, role)| format!("{}{name}", *role as u8));
    let unit = [part.variant.ir, part.variant.summary].map(|digest| digest.to_string());
    Digest::of_all(unit.into_iter().chain([part.unit.record.id.clone()]).chain(symbols))
}
