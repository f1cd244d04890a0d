//! The extra passes from which bindings are made. They stop before any optimisation, and nothing
//! that they make goes into the program, so asking for bindings cannot change its machine code.

use std::fs;
use std::path::{Path, PathBuf};

use super::compiler::Compiler;
use super::pass::{Output, Pass};
use crate::amd::clang::run::Recipe;
use crate::amd::clang::source_paths;
use crate::error::{IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::kernel_bodies;
use crate::formats::target::Target;
use crate::sources::source::{Origin, Source};
use crate::sources::unity;
use crate::sys::jobs::Priority;
use crate::sys::paths;

/// Textual IR in which debug information describes every type in full. The flags come last, and so
/// override the user's. None may keep clang from using a precompiled header, as `-nogpulib` would.
pub(super) const FLAGS: [&str; 11] = [
    "-S",
    "-emit-llvm",
    "-Xclang",
    "-disable-llvm-passes",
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
        let keep = &|output: &Output| Ok(vec![(pass.keep)(&read(output.file)?)?]);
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
        let text = Digest::of_all([own_text, epilogue, pass.symbols]);
        let (path, stand_in) = match pass.epilogue {
            Some(epilogue) => self.with_epilogue(source, epilogue)?,
            None => (source.path.clone(), None),
        };
        let origin = Origin::Described { text, file, stand_in };
        let again = if pass.with_bodies { " again" } else { "" };
        let shown = format!("{}{again} (for its bindings)", source.shown);
        Ok(Source { shown, path, origin, ..source.clone() })
    }

    /// The file to give to clang, and perhaps another whose text clang is to read in its place.
    /// That way the source stays the main file, and can use its preamble.
    fn with_epilogue(&self, source: &Source, epilogue: &str) -> Result<(PathBuf, Option<PathBuf>)> {
        let store = self.context.store;
        // clang is told of the two files in one argument, with a semicolon between them.
        if paths::text(&source.path).contains(';') {
            return Ok((store.path(store.put(unity::include_line(source)? + epilogue)?), None));
        }
        let code = fs::read(&source.path).cannot("read", &source.path)?;
        let longer = store.put([&code, &b"\n\n"[..], epilogue.as_bytes()].concat())?;
        Ok((source.path.clone(), Some(store.path(longer))))
    }
}

/// Neither a source nor its IR need be UTF-8.
fn read(file: &Path) -> Result<String> {
    let text = String::from_utf8(fs::read(file).cannot("read", file)?);
    Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
