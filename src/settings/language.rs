//! Tells the language of a file that is no HIP by its extension.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    C,
    Cpp,
    /// Assembly that goes through the C preprocessor first.
    PreprocessedAssembly,
    Assembly,
}

impl Language {
    /// As for gcc, `.C` is C++ and `.S` is preprocessed. Elsewhere, letter case does not matter.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?;
        Some(match (extension, extension.to_ascii_lowercase().as_str()) {
            ("c", _) => Self::C,
            ("s", _) => Self::Assembly,
            (_, "c" | "cc" | "cp" | "cpp" | "cxx" | "c++") => Self::Cpp,
            (_, "s" | "sx") => Self::PreprocessedAssembly,
            _ => return None,
        })
    }

    pub fn is_assembly(self) -> bool {
        matches!(self, Self::Assembly | Self::PreprocessedAssembly)
    }

    /// What the compiler's `-x` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cpp => "c++",
            Self::PreprocessedAssembly => "assembler-with-cpp",
            Self::Assembly => "assembler",
        }
    }
}
