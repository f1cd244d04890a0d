//! What clang's flags mean for the way in which we run it.

use std::path::PathBuf;

use super::flags;

/// The starts of flags that add to clang's passes, change them or report on them. `lld` would not
/// hear of these, so a source with any of them is optimised by clang.
const OF_THE_OPTIMISER: [&str; 16] = [
    "-fsanitize",
    "-fprofile",
    "-fcs-profile",
    "-fcoverage",
    "--coverage",
    "-finstrument",
    "-fpass-plugin",
    "-fsave-optimization-record",
    "-Rpass",
    "-save-temps",
    "--save-temps",
    "-fno-unroll",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-tree-",
    "-disable-llvm",
];

#[derive(Clone, Default)]
pub(crate) struct Effects {
    pub saves_temporaries: bool,
    /// The output describes the preprocessing, of which a precompiled header keeps too little.
    pub describes_macros: bool,
    pub lacks_hip_headers: bool,
    optimises: bool,
    steers_optimiser: bool,
    include_folders: Vec<PathBuf>,
    has_other_folders: bool,
}

impl Effects {
    /// These effects, followed by those of `words`.
    pub fn with(mut self, words: &[String]) -> Self {
        for word in words {
            let is_among = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
            self.saves_temporaries |= flags::is_save_temps(word);
            self.describes_macros |= is_among(&["-fcoverage-mapping", "-fdebug-macro"]);
            self.lacks_hip_headers |= is_among(&["-nogpuinc", "--no-offload-inc"]);
            self.steers_optimiser |= is_among(&OF_THE_OPTIMISER);
            self.has_other_folders |= word == "-I" || word.starts_with("-iquote");
            self.include_folders.extend(word.strip_prefix("-I").map(PathBuf::from));
            self.optimises = word.strip_prefix("-O").map_or(self.optimises, |level| level != "0");
        }
        self
    }

    /// Whether `lld` can run clang's passes on each slice, to the same effect. clang then runs only
    /// its front end, so that an edit costs only the kernels that it changes.
    pub fn can_optimise_later(&self) -> bool {
        self.optimises && !self.steers_optimiser
    }

    /// The folders that are searched first, in order. Empty unless the flags show them plainly.
    pub fn first_folders(&self) -> &[PathBuf] {
        if self.has_other_folders { &[] } else { &self.include_folders }
    }
}
