//! Keeps the IR of units: its bitcode, its text and its summary. Each distinct one is read once.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use crate::amd::clang::driver::{LinkFlags, optimising_flag};
use crate::amd::clang::ptx;
use crate::amd::context::Context;
use crate::cache::{Step, Task, blobs};
use crate::cargo::manifest::{Identity, Unit, Variant};
use crate::device::summaries::Summaries;
use crate::error::{CompileCause, Error, FormatCause, IoContext, LinkCause, Result};
use crate::formats::digest::Digest;
use crate::formats::ir::{self, Module, Summary};
use crate::formats::json;
use crate::formats::target::Target;
use crate::sources::assembler_files::AssemblerFiles;
use crate::sys::jobs::Priority;
use crate::sys::lock;

/// A module with this many bytes of text stays in memory from its compile to its link. Keeping all
/// the small ones of a large program would take hundreds of megabytes and save little.
const WORTH_KEEPING: usize = 256 << 10;

type SharedModule = Arc<OnceLock<Result<Arc<Module>>>>;

pub(crate) struct IrStore<'a> {
    context: &'a Context<'a>,
    link_flags: Arc<LinkFlags>,
    summaries: Summaries,
    /// By the digests of their text and summary.
    modules: Mutex<HashMap<[Digest; 2], SharedModule>>,
}

/// What a device pass has just made, or what a prebuilt object holds.
pub(super) struct NewIr<'s> {
    pub unit_id: &'s str,
    pub shown: &'s str,
    pub target: &'s Target,
    pub form: IrForm<'s>,
    pub unoptimised: bool,
    /// A hash of the toolchain and of the flags that can change a function's unoptimised IR. Two
    /// units' copies of a function are comparable only if this is equal: see [`ir::add_wordings`].
    pub dialect: Digest,
    /// The files that its assembly reads. They are opened only when the IR is linked.
    pub assembler_files: &'s AssemblerFiles,
}

/// IR in the store.
pub(super) struct Kept {
    /// The blob of its [`Variant`].
    pub variant: Digest,
    /// The blobs that the variant names, which a cache must keep along with it.
    parts: Vec<Digest>,
}
blobs!(Kept { variant, parts });

#[derive(Clone, Copy)]
pub(super) enum IrForm<'s> {
    /// A relocatable source's bitcode. It is kept, because only bitcode is sure to link.
    Bitcode(&'s Path),
    /// An ordinary source's text. If that cannot be cut, the source is simply compiled again.
    SelfContainedText(&'s Path),
}

impl<'a> IrStore<'a> {
    pub(super) fn new(context: &'a Context<'a>, link_flags: Arc<LinkFlags>) -> Self {
        Self { context, link_flags, summaries: Summaries::default(), modules: Mutex::default() }
    }

    pub(super) fn keep(&self, new: NewIr) -> Result<Kept> {
        let store = self.context.store;
        let comments = self.assembler_comments(new.assembler_files)?;
        let with_comments = |text: String| [ir::without_source_name(&text), &comments].concat();
        let (code, text) = match new.form {
            IrForm::Bitcode(file) => (store.put_file(file)?, None),
            IrForm::SelfContainedText(file) => {
                let text = with_comments(fs::read_to_string(file).cannot("read", file)?);
                (store.put(&text)?, Some(text))
            }
        };
        // After an edit of host code, a device pass gives the IR that it gave before.
        let step = self.reading(new.unit_id, new.target, code, new.unoptimised, &comments);
        if let Some(kept) = store.lookup(&step)? {
            let (shown, target) = (new.shown, new.target);
            self.context.explain(|| format!("kept the device code of {shown} for {target}"));
            return Ok(kept);
        }
        let variant = match text {
            Some(text) => self.read(&new, text, code, None)?,
            None => {
                let text = with_comments(self.print(&store.path(code), new.shown)?);
                let text_blob = store.put(&text)?;
                self.read(&new, text, text_blob, Some(code))?
            }
        };
        let parts = [variant.ir, variant.summary].into_iter().chain(variant.bitcode).collect();
        let kept = Kept { variant: store.put(json(&variant))?, parts };
        // The outline of IR that is not understood also depends on the flags of a link.
        if self.own_summary(&variant)?.not_understood.is_none() {
            store.record(&step, &kept)?;
        }
        Ok(kept)
    }

    /// Keeps the record by which a later [`Self::keep`] recognises `variant`. The store forgets
    /// whatever a build does not ask for, and a build in which the source is unchanged would not
    /// ask for this.
    pub(super) fn keep_known(&self, unit_id: &str, variant: &Variant) -> Result<()> {
        let code = variant.bitcode.unwrap_or(variant.ir);
        let step = self.reading(unit_id, &variant.target, code, variant.unoptimised, "");
        self.context.store.lookup::<Kept>(&step).map(drop)
    }

    /// The step that turns what clang wrote, the blob `code`, into a [`Variant`].
    fn reading(
        &self,
        unit_id: &str,
        target: &Target,
        code: Digest,
        unoptimised: bool,
        assembler_comments: &str,
    ) -> Step {
        (self.context.step(Task::ReadDeviceCode, &[&unit_id, &target]))
            .input("its device code", code)
            .input("a flag", Digest::of([u8::from(unoptimised)]))
            .input("a file that assembly reads", Digest::of(assembler_comments))
    }

    /// Comments to add to the IR, with a hash of each file that its assembly reads. A link runs
    /// again only when the IR changes, so the IR must change with these files.
    fn assembler_comments(&self, files: &AssemblerFiles) -> Result<String> {
        let mut comments = String::new();
        for file in &files.paths {
            comments += &format!("; assembly reads {}\n", self.context.input(file)?);
        }
        if files.has_unknown {
            comments += &format!("; assembly reads some file as of {:?}\n", SystemTime::now());
        }
        Ok(comments)
    }

    /// Summarises IR that is stored already.
    fn read(
        &self,
        new: &NewIr,
        text: String,
        text_blob: Digest,
        bitcode: Option<Digest>,
    ) -> Result<Variant> {
        let store = self.context.store;
        let (length, self_contained) = (text.len(), bitcode.is_none());
        let read = parse(text, self_contained)
            .and_then(|module| Ok((ir::summarise(&module, new.unit_id)?, module)));
        let (mut summary, module) = match (read, new.form) {
            (Ok((summary, module)), _) => (summary, Some(module)),
            (Err(why), IrForm::Bitcode(file)) => {
                (self.outline(file, &store.read_text(text_blob)?, new, why.to_string())?, None)
            }
            (Err(why), _) => {
                (Summary { not_understood: Some(why.to_string()), ..Summary::default() }, None)
            }
        };
        if let Some(module) = module.as_ref().filter(|_| new.unoptimised && !self_contained) {
            ir::add_wordings(module, &mut summary, new.dialect);
        }
        // A bitcode library is no unit, and has no host code.
        if self.context.toolchain.registers_unmarked_constants() && !new.unit_id.is_empty() {
            summary.register_external_constants();
        }
        let variant = Variant {
            target: new.target.clone(),
            ir: text_blob,
            summary: store.put(json(&summary))?,
            wavefront: module.as_ref().and_then(|it| it.wavefront(new.target.processor())),
            code_object_version: module.as_ref().and_then(Module::code_object_version),
            unoptimised: new.unoptimised,
            self_contained,
            bitcode,
            device_libs: Vec::new(),
        };
        self.summaries.insert(variant.summary, summary);
        if let Some(module) = module.filter(|_| length >= WORTH_KEEPING) {
            let ready = OnceLock::from(Ok(Arc::new(module)));
            lock(&self.modules).insert([variant.ir, variant.summary], Arc::new(ready));
        }
        Ok(variant)
    }

    fn print(&self, bitcode: &Path, shown: &str) -> Result<String> {
        let command = self.context.toolchain.print_bitcode(bitcode);
        let (file, toolchain) = (shown.to_owned(), self.context.tools.name.clone());
        let run =
            || command.run(|failure| CompileCause::UnreadableBitcode { file, toolchain, failure });
        Ok(self.context.jobs.with_slot(Priority::Critical, run)?.stdout)
    }

    /// Compiles a unit on its own, to learn its symbols without understanding its IR.
    fn outline(&self, bitcode: &Path, text: &str, new: &NewIr, why: String) -> Result<Summary> {
        let (context, target) = (self.context, new.target.to_string());
        let mut flags = self.link_flags.for_target(context, new.target)?;
        flags.retain(|flag| {
            !["-shared", "--no-undefined", "-plugin-opt=-amdgpu-internalize-symbols"]
                .contains(&&**flag)
        });
        flags.extend(new.unoptimised.then(|| optimising_flag(&flags)));
        let scratch = context.store.scratch()?;
        let object = scratch.join("unit.o");
        let command = context
            .toolchain
            .tool("lld")
            .args(flags)
            .args(["-r", "-o"])
            .path(&object)
            .path(bitcode);
        let blame = |failure| LinkCause::Codegen {
            what: new.shown.to_owned(),
            target: target.clone(),
            failure: ptx::with_lines(context, [new.shown.into()].into_iter(), new.target, failure),
        };
        context.jobs.with_slot(Priority::Critical, || command.run(blame))?;
        ir::outline(&fs::read(&object).cannot("read", &object)?, text, new.unit_id, why).map_err(
            |problem| {
                let (toolchain, problem) = (context.tools.name.clone(), problem.to_string());
                Error::of(LinkCause::NoCodeObject { toolchain, target, problem })
            },
        )
    }

    /// The summary of a variant that this build made.
    pub(super) fn own_summary(&self, variant: &Variant) -> Result<Arc<Summary>> {
        self.summaries.read(variant.summary, &self.context.store.path(variant.summary))
    }

    pub fn summary(
        &self,
        library: &Identity,
        unit: &Unit,
        variant: &Variant,
    ) -> Result<Arc<Summary>> {
        if variant.bitcode.is_some() || variant.self_contained {
            return self.summaries.read(variant.summary, &self.file(library, variant.summary));
        }
        // A summary of manifest format 1 leaves out too much, so a new one is made from the text.
        let step = self.context.step(Task::SummariseOldUnit, &[&unit.source, &library.id]);
        let blob =
            self.context.store.remember(&step.input("its device code", variant.ir), || {
                let module = Module::parse(self.text(library, variant)?);
                let summary = match module.and_then(|module| ir::summarise(&module, &unit.id)) {
                    Ok(summary) => summary,
                    Err(why) => {
                        let file = &self.bitcode(library, unit, variant)?;
                        let (unit_id, shown, target) = (&unit.id, &unit.source, &variant.target);
                        let new = NewIr {
                            unit_id,
                            shown,
                            target,
                            form: IrForm::Bitcode(file),
                            unoptimised: false,
                            dialect: Digest::default(),
                            assembler_files: &AssemblerFiles::default(),
                        };
                        self.outline(file, &self.text(library, variant)?, &new, why.to_string())?
                    }
                };
                self.context.store.put(json(&summary))
            })?;
        self.summaries.read(blob, &self.context.store.path(blob))
    }

    /// The file with a variant's bitcode. Manifest format 1 has only text, which is assembled here.
    pub fn bitcode(&self, library: &Identity, unit: &Unit, variant: &Variant) -> Result<PathBuf> {
        if let Some(blob) = variant.bitcode {
            return Ok(self.file(library, blob));
        }
        let context = self.context;
        let step = context
            .step(Task::AssembleOldUnit, &[&unit.source])
            .input("its device code", variant.ir);
        let blob = context.store.file(&step, |output| {
            let command = context.toolchain.tool("llvm-link").path(&self.file(library, variant.ir));
            let (file, toolchain) = (unit.source.clone(), context.tools.name.clone());
            let blame = |failure| CompileCause::UnreadableBitcode { file, toolchain, failure };
            context.run(&step, &command.arg("-o").path(output), blame).map(drop)
        })?;
        Ok(context.store.path(blob))
    }

    fn file(&self, library: &Identity, blob: Digest) -> PathBuf {
        self.context.store.path_in(&library.blobs, blob)
    }

    fn text(&self, library: &Identity, variant: &Variant) -> Result<String> {
        let path = self.file(library, variant.ir);
        fs::read_to_string(&path).cannot("read", &path)
    }

    /// A variant's text, ready to be cut. With `keep`, it stays in memory for other slices.
    pub fn module(&self, library: &Identity, variant: &Variant, keep: bool) -> Result<Arc<Module>> {
        let key = [variant.ir, variant.summary];
        let shared = match lock(&self.modules) {
            mut modules if keep => Arc::clone(modules.entry(key).or_default()),
            modules => modules.get(&key).cloned().unwrap_or_default(),
        };
        let read = || {
            // Its summary was made from this text, so only damage can keep it from being read.
            let damaged =
                |_| Error::of(FormatCause::DamagedRecord { path: self.file(library, variant.ir) });
            parse(self.text(library, variant)?, variant.self_contained)
                .map(Arc::new)
                .map_err(damaged)
        };
        shared.get_or_init(read).clone()
    }
}

fn parse(text: String, self_contained: bool) -> std::result::Result<Module, ir::NotUnderstood> {
    let module = Module::parse(text)?;
    Ok(if self_contained { module.into_self_contained() } else { module })
}
