//! Has clang describe a source's types and functions, as debug information in IR. These passes stop
//! before any optimisation.

use std::path::PathBuf;

use super::compiler::Compiler;
use crate::cache::Blobs;
use crate::error::Result;
use crate::sources::compiled::Keep;
use crate::sources::described::DebugPass;
use crate::sources::source::Source;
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

impl Compiler<'_> {
    pub fn describe<T: Blobs>(
        &self,
        source: &Source,
        pass: &DebugPass,
        keep: Keep<T>,
    ) -> Result<T> {
        let (path, stand_in) = self.input(source, pass)?;
        let source = &pass.source(source, path, stand_in);
        let recipes = pass.target.map_or(&self.passes.host, |it| self.passes.for_target(it));
        self.passes.run(source, recipes.for_source(source), Priority::Spare, (&FLAGS, keep))
    }

    /// The file to give to clang, and perhaps another whose text clang is to read in its place.
    /// That way the source stays the main file, and can use its preamble.
    fn input(&self, source: &Source, pass: &DebugPass) -> Result<(PathBuf, Option<PathBuf>)> {
        let store = self.context.store;
        let put = |text: &[u8]| store.put(text).map(|blob| store.path(blob));
        // clang is told of the two files in one argument, with a semicolon between them.
        let text = match (pass.text, paths::text(&source.path).contains(';')) {
            (None, _) if pass.epilogue.is_empty() => return Ok((source.path.clone(), None)),
            (None, true) => {
                return Ok((put((unity::include_line(source)? + pass.epilogue).as_bytes())?, None));
            }
            (Some(text), true) => return Ok((put(pass.copy(source, text).as_bytes())?, None)),
            (None, false) => paths::read(&source.path)?,
            (Some(text), false) => text.into(),
        };
        Ok((source.path.clone(), Some(put(&[&text, pass.epilogue.as_bytes()].concat())?)))
    }
}
