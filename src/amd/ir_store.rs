//! Keeps the IR of units: its bitcode, its text and its summary. Each distinct one is read once.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::amd::clang::arguments::Arguments;
use crate::amd::clang::driver::{INTERNALISE, LinkFlags, optimising_flag};
use crate::amd::clang::ptx;
use crate::amd::context::Context;
use crate::cache::{Step, Task, blobs};
use crate::cargo::manifest::{Identity, Unit, Variant};
use crate::device::machine_code::no_code_object;
use crate::device::visible;
use crate::error::{CompileCause, Error, FormatCause, IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::ir::{self, Module, Summary};
use crate::formats::json;
use crate::formats::target::Target;
use crate::sources::assembler_files::AssemblerFiles;
use crate::sys::jobs::Priority;
use crate::sys::once::Once;
use crate::sys::paths;

/// A module with this many bytes of text stays in memory from its compile to its link. Keeping all
/// the small ones of a large program would take hundreds of megabytes and save little.
const WORTH_KEEPING: usize = 256 << 10;

pub(crate) struct IrStore<'a> {
    pub context: &'a Context<'a>,
    pub link_flags: LinkFlags,
    /// By the digests of their text and summary.
    modules: Once<[Digest; 2], Result<Arc<Module>>>,
}

/// What a device pass has just made, or what a prebuilt object holds.
#[derive(Clone, Copy)]
pub(super) struct NewIr<'s> {
    pub unit_id: &'s str,
    pub shown: &'s str,
    pub target: &'s Target,
    /// It is an ordinary source's text: if that cannot be cut, the source is compiled again.
    /// Otherwise it is bitcode, which is kept, because only that is sure to link.
    pub self_contained: bool,
    pub unoptimised: bool,
    /// A hash of the toolchain and of the flags that can change a function's unoptimised IR. Two
    /// units' copies of a function are comparable only if this is equal: see [`ir::add_wordings`].
    pub dialect: Digest,
}

impl<'s> NewIr<'s> {
    /// For optimised bitcode that no pass of this build has made.
    pub fn of_bitcode(unit_id: &'s str, shown: &'s str, target: &'s Target) -> Self {
        let dialect = Digest::default();
        Self { unit_id, shown, target, self_contained: false, unoptimised: false, dialect }
    }
}

/// IR in the store.
pub(super) struct Kept {
    /// The blob of its [`Variant`].
    pub variant: Digest,
    /// The blobs that the variant names, which a cache must keep along with it.
    parts: Vec<Digest>,
}
blobs!(Kept { variant, parts });

impl<'a> IrStore<'a> {
    pub(super) fn new(context: &'a Context<'a>, device_flags: Arguments) -> Result<Self> {
        let link_flags = LinkFlags { device_flags, known: Once::default() };
        let store = Self { context, link_flags, modules: Once::default() };
        for (library, unit) in visible::received_records(context) {
            unit.variants.iter().try_for_each(|it| store.renew_summary(library, unit, it))?;
        }
        Ok(store)
    }

    /// `assembler_files` are those that the IR's assembly reads when it is linked.
    pub(super) fn keep(
        &self,
        new: NewIr,
        file: &Path,
        assembler_files: &AssemblerFiles,
    ) -> Result<Kept> {
        let (store, comments) = (self.context.store, self.assembler_comments(assembler_files)?);
        let put_text = |text: String| {
            let text = [ir::without_source_name(&text), &comments].concat();
            store.put(&text).map(|blob| (blob, text))
        };
        let own_text = || put_text(fs::read_to_string(file).cannot("read", file)?);
        let text = new.self_contained.then(own_text).transpose()?;
        let code = text.as_ref().map_or_else(|| store.put_file(file), |(blob, _)| Ok(*blob))?;
        // After an edit of host code, a device pass gives the IR that it gave before.
        let step = self.reading(new, code, &comments);
        if let Some(kept) = store.lookup(&step)? {
            self.context
                .explain(|| format!("kept the device code of {} for {}", new.shown, new.target));
            return Ok(kept);
        }
        let print = || self.context.toolchain.print_bitcode(&store.path(code), new.shown);
        let printed = || put_text(self.context.jobs.with_slot(Priority::Critical, print)?);
        let bitcode = Some(code).filter(|_| !new.self_contained);
        let variant = self.read(new, text.map_or_else(printed, Ok)?, bitcode)?;
        let parts = [variant.ir, variant.summary].into_iter().chain(variant.bitcode).collect();
        let kept = Kept { variant: store.put(json(&variant))?, parts };
        // The outline of IR that is not understood also depends on the flags of a link.
        if self.context.own_summary(&variant)?.not_understood.is_none() {
            store.record(&step, &kept)?;
        }
        Ok(kept)
    }

    pub(super) fn variant(&self, new: NewIr, kept: Kept) -> Result<Variant> {
        let variant: Variant = self.context.store.read_json(kept.variant)?;
        // The store forgets whatever a build does not ask for. Asking keeps the record by which
        // `keep` will recognise this IR after an edit.
        let step = self.reading(new, variant.bitcode.unwrap_or(variant.ir), "");
        self.context.store.lookup::<Kept>(&step)?;
        // Reading the summary now lets those of unchanged sources be read while an edited source
        // still compiles.
        self.context.own_summary(&variant).map(|_| variant)
    }

    /// The step that turns what clang wrote, the blob `code`, into a [`Variant`].
    fn reading(&self, new: NewIr, code: Digest, assembler_comments: &str) -> Step {
        (self.context.step(Task::ReadDeviceCode, &[&new.unit_id, &new.target]))
            .input("its device code", code)
            .input("a flag", Digest::of([u8::from(new.unoptimised)]))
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
        new: NewIr,
        (text_blob, text): (Digest, String),
        bitcode: Option<Digest>,
    ) -> Result<Variant> {
        let (store, length, self_contained) = (self.context.store, text.len(), new.self_contained);
        let (mut summary, module) = match (summarise(text, new), bitcode) {
            (Ok((summary, module)), _) => (summary, Some(module)),
            (Err(why), None) => (Summary { not_understood: Some(why), ..Summary::default() }, None),
            (Err(why), Some(bitcode)) => {
                (self.outline(new, &store.path(bitcode), &store.read_text(text_blob)?, why)?, None)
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
        self.context.summaries.get(variant.summary, || Ok(Arc::new(summary)))?;
        if let Some(module) = module.filter(|_| length >= WORTH_KEEPING) {
            self.modules.get([variant.ir, variant.summary], || Ok(Arc::new(module)))?;
        }
        Ok(variant)
    }

    /// Compiles a unit on its own, to learn its symbols without understanding its IR.
    fn outline(&self, new: NewIr, bitcode: &Path, text: &str, why: String) -> Result<Summary> {
        const OF_A_WHOLE_LINK: [&str; 3] = ["-shared", "--no-undefined", INTERNALISE];
        let (context, scratch) = (self.context, self.context.store.scratch()?);
        let mut flags = self.link_flags.for_target(context, new.target)?;
        flags.retain(|flag| !OF_A_WHOLE_LINK.contains(&&**flag));
        flags.extend(new.unoptimised.then(|| optimising_flag(&flags)));
        let object = &scratch.join("unit.o");
        let command = context.toolchain.tool("lld").args(flags).args(["-r", "-o"]).path(object);
        let sources = [new.shown.into()].into_iter();
        let blame = |failure| ptx::link_failure(context, new.shown, sources, new.target, failure);
        context.jobs.with_slot(Priority::Critical, || command.path(bitcode).run(blame))?;
        let outline = ir::outline(&paths::read(object)?, text, new.unit_id, why);
        outline.map_err(|problem| no_code_object(&context.tools, new.target, problem))
    }

    /// Summarises a variant afresh if it is from manifest format 1.
    fn renew_summary(&self, library: &Identity, unit: &Unit, variant: &Variant) -> Result<()> {
        let (context, store) = (self.context, self.context.store);
        let Some(name) = unit.renewed_summary(variant) else { return Ok(()) };
        let step = context.step(Task::SummariseOldUnit, &[&unit.source, &library.id]);
        let blob = store.remember(&step.input("its device code", variant.ir), || {
            let new = NewIr::of_bitcode(&unit.id, &unit.source, &variant.target);
            let text = self.text(library, variant)?;
            store.put(json(&match summarise(text.clone(), new) {
                Ok((summary, _)) => summary,
                Err(why) => {
                    self.outline(new, &self.bitcode(library, unit, variant)?, &text, why)?
                }
            }))
        })?;
        context.summaries.get(name, || store.read_json(blob).map(Arc::new)).map(drop)
    }

    /// The file with a variant's bitcode. Manifest format 1 has only text, which is assembled here.
    pub fn bitcode(&self, library: &Identity, unit: &Unit, variant: &Variant) -> Result<PathBuf> {
        if let Some(blob) = variant.bitcode {
            return Ok(self.file(library, blob));
        }
        let context = self.context;
        let step = context.step(Task::AssembleOldUnit, &[&unit.source]);
        let step = step.input("its device code", variant.ir);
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
        let (key, path) = ([variant.ir, variant.summary], || self.file(library, variant.ir));
        let read = || {
            // Its summary was made from this text, so only damage can keep it from being read.
            let module = Module::parse(self.text(library, variant)?, variant.self_contained);
            module.map(Arc::new).map_err(|_| Error::of(FormatCause::DamagedRecord { path: path() }))
        };
        if keep || self.modules.has(&key) { self.modules.get(key, read) } else { read() }
    }
}

/// An error says what is not understood.
fn summarise(text: String, new: NewIr) -> std::result::Result<(Summary, Module), String> {
    let module = Module::parse(text, new.self_contained).map_err(|why| why.to_string())?;
    Ok((ir::summarise(&module, new.unit_id).map_err(|why| why.to_string())?, module))
}
