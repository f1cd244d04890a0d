//! The extra passes from which bindings are made. They stop before any optimisation, and nothing
//! that they make goes into the program, so asking for bindings cannot change its machine code.

use std::fs;
use std::path::{Path, PathBuf};

use super::clang::Recipe;
use super::compiler::Compiler;
use super::pass::Pass;
use super::sources::{Origin, Source};
use super::{source_paths, unity};
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::kernel_bodies;
use crate::formats::target::Target;
use crate::sys::jobs::Priority;

/// Textual IR in which debug information describes every type in full. The flags come last, and so
/// override the user's. None of them keeps clang from using a precompiled header.
pub(super) const FLAGS: [&str; 12] = [
    "-S",
    "-emit-llvm",
    "-Xclang",
    "-disable-llvm-passes",
    "-nogpulib",
    "-w",
    "-g",
    "-fstandalone-debug",
    "-gno-simple-template-names",
    "-gno-split-dwarf",
    "-gno-column-info",
    "-fdebug-compilation-dir=.",
];

/// A source that the compiler can describe.
pub(crate) struct Subject<'a> {
    source: &'a Source,
    pub module: Option<&'a str>,
    pub targets: &'a [Target],
}

/// One extra pass over a subject.
pub(crate) struct DebugPass<'a> {
    /// `None` for the host.
    pub target: Option<&'a Target>,
    /// C++ that is compiled after the source.
    pub epilogue: Option<&'a str>,
    /// A hash of the names of its kernels and variables. A kernel's body can instantiate more.
    pub symbols: Digest,
    /// Whether any other edit within a kernel's body repeats the pass too.
    pub with_bodies: bool,
    /// Makes a blob of the IR.
    pub keep: &'a dyn Fn(&str) -> Result<Digest>,
}

impl Subject<'_> {
    pub fn id(&self) -> &str {
        &self.source.id
    }

    pub fn shown(&self) -> &str {
        &self.source.shown
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }
}

impl Compiler<'_> {
    /// The library's own sources, then those of its modules. Prebuilt objects have no source.
    pub fn subjects(&self) -> Vec<Subject<'_>> {
        let own = self.sources().filter(|source| !matches!(source.origin, Origin::Prebuilt { .. }));
        let own =
            own.map(|source| Subject { source, module: None, targets: &self.context.targets });
        let modules = self.modules.iter();
        let modules = modules.map(|it| Subject {
            source: &it.source,
            module: Some(&it.module),
            targets: &it.targets,
        });
        own.chain(modules).collect()
    }

    pub fn debug_ir(&self, subject: &Subject, pass: &DebugPass) -> Result<Digest> {
        let source = &self.described(subject.source, pass)?;
        let recipe = self.recipe(source, pass.target);
        let keep = &|file: &Path| Ok(vec![(pass.keep)(&read(file)?)?]);
        let (priority, output_flags) = (Priority::Spare, &FLAGS);
        Ok(self.passes.blobs(&Pass { source, recipe, priority, output_flags, keep })?[0])
    }

    /// A path from debug information, with the name of its package in place of that one's folder.
    pub fn portable_path(&self, path: &Path) -> PathBuf {
        source_paths::portable(self.context, path)
    }

    fn recipe(&self, source: &Source, target: Option<&Target>) -> &Recipe {
        let recipes = target.map_or(&self.passes.host, |it| &self.passes.for_target(it).recipes);
        recipes.for_source(source)
    }

    fn described(&self, source: &Source, pass: &DebugPass) -> Result<Source> {
        let context = self.context;
        let (own_text, file) = match &source.origin {
            Origin::Unity { text, .. } => (*text, None),
            _ if pass.with_bodies => (context.input(&source.path)?, Some(source.path.clone())),
            _ => {
                // Hashed first, so that an edit from here on is noticed when the pass has ended.
                context.input(&source.path)?;
                let outline = kernel_bodies::remove(&read(&source.path)?);
                (Digest::of(outline), Some(source.path.clone()))
            }
        };
        let epilogue = Digest::of(pass.epilogue.unwrap_or_default());
        let origin =
            Origin::Described { text: Digest::of_all([own_text, epilogue, pass.symbols]), file };
        let path = match pass.epilogue {
            Some(text) => {
                context.store.path(context.store.put(unity::include_line(source)? + text)?)
            }
            None => source.path.clone(),
        };
        let again = if pass.with_bodies { " again" } else { "" };
        let shown = format!("{}{again} (for its bindings)", source.shown);
        Ok(Source { shown, path, origin, ..source.clone() })
    }
}

/// Neither a source nor its IR need be UTF-8.
fn read(file: &Path) -> Result<String> {
    let text = String::from_utf8(fs::read(file).cannot("read", file)?);
    Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
