//! The extra passes from which bindings are made, as either compiler is asked for them. Nothing
//! that they make goes into the program, so asking for bindings cannot change its machine code.

use std::path::PathBuf;

use super::source::{Origin, Source};
use crate::formats::digest::Digest;
use crate::formats::target::Target;

/// A source that the compiler can describe.
pub(crate) struct Subject<'a> {
    pub source: &'a Source,
    pub module: Option<&'a str>,
    pub targets: &'a [Target],
}

/// One extra pass over a subject.
pub(crate) struct DebugPass<'a> {
    /// `None` for the host.
    pub target: Option<&'a Target>,
    /// Follows the source's name in messages. Passes that are all needed must differ in it.
    pub purpose: &'a str,
    /// Stands for the source's text and the epilogue, so the pass is repeated only if it changes.
    pub key: Digest,
    /// C++ that is compiled in place of the source's own text.
    pub text: Option<&'a str>,
    /// C++ that is compiled after it.
    pub epilogue: &'a str,
}

impl DebugPass<'_> {
    /// The source as this pass sees it. The compiler is given `path`.
    pub fn source(&self, of: &Source, path: PathBuf, stand_in: Option<PathBuf>) -> Source {
        let file = of.members().is_empty().then(|| of.path.clone());
        let origin = Origin::Described { text: self.key, file, stand_in };
        let shown = format!("{}{} (for its bindings)", of.shown, self.purpose);
        Source { shown, path, origin, ..of.clone() }
    }

    /// `text` and `epilogue` as one file, which claims to be the source.
    pub fn copy(&self, of: &Source, text: &str) -> String {
        let name = of.path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        format!("#line 1 \"{name}\"\n{}{}", text.trim_start_matches('\u{feff}'), self.epilogue)
    }
}
