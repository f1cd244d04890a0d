//! clang's arguments, and what they mean for the way in which we run it.
//!
//! Each word is read here, as it is added. Other code asks [`Arguments`] and never looks at the text.

use std::path::PathBuf;

use super::source_paths::{CORRECTABLE_DEBUG, Naming};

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

/// The starts of flags under which the output must name sources by their real paths: clang or a
/// later tool opens the source again, or the user maps paths.
const NEED_REAL_PATHS: [&str; 6] = [
    "-Rpass",
    "-coverage",
    "-ftest-coverage",
    "-fcoverage-mapping",
    "-ffile-prefix-map",
    "-fdebug-prefix-map",
];

#[derive(Clone, Default)]
pub(crate) struct Arguments {
    words: Vec<Word>,
    pub saves_temporaries: bool,
    /// The output describes the preprocessing, of which a precompiled header keeps too little.
    pub describes_macros: bool,
    pub lacks_hip_headers: bool,
    optimises: bool,
    steers_optimiser: bool,
    has_users_debug: bool,
    has_correctable_debug: bool,
    needs_real_paths: bool,
    include_folders: Vec<PathBuf>,
    has_other_folders: bool,
}

#[derive(Clone)]
struct Word {
    text: String,
    kind: Kind,
    /// The word is not about macros or warnings, and holds no path. See [`Arguments::dialect`].
    is_of_dialect: bool,
}

/// The words that some runs of clang must leave out.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    SaveTemps,
    NoWarnings,
    AbsoluteFolder,
    /// `-Xarch_…`, which cannot stand without the next word.
    SideOfNext,
    Other,
}

impl Arguments {
    pub fn of(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::default().with(words)
    }

    /// These arguments, followed by `words`.
    pub fn with(&self, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut all = self.clone();
        words.into_iter().for_each(|word| all.push(word.as_ref()));
        all
    }

    fn push(&mut self, word: &str) {
        let is_among = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        let kind = match word {
            "-w" | "--no-warnings" => Kind::NoWarnings,
            _ if word.starts_with("-save-temps") => Kind::SaveTemps,
            _ if word.starts_with("-I/") => Kind::AbsoluteFolder,
            _ if word.starts_with("-Xarch_") => Kind::SideOfNext,
            _ => Kind::Other,
        };
        self.saves_temporaries |= kind == Kind::SaveTemps;
        self.describes_macros |= is_among(&["-fcoverage-mapping", "-fdebug-macro"]);
        self.lacks_hip_headers |= is_among(&["-nogpuinc", "--no-offload-inc"]);
        self.optimises = word.strip_prefix("-O").map_or(self.optimises, |level| level != "0");
        self.steers_optimiser |= is_among(&OF_THE_OPTIMISER);
        self.has_users_debug |= word.starts_with("-g") && word != "-g0";
        self.has_correctable_debug |= word == CORRECTABLE_DEBUG[0];
        self.needs_real_paths |= is_among(&NEED_REAL_PATHS);
        self.include_folders.extend(word.strip_prefix("-I").map(PathBuf::from));
        self.has_other_folders |= word == "-I" || word.starts_with("-iquote");
        let is_of_dialect = !word.contains('/') && !is_among(&["-D", "-U", "-W"]);
        self.words.push(Word { text: word.to_owned(), kind, is_of_dialect });
    }

    pub fn words(&self) -> Vec<String> {
        self.words.iter().map(|word| word.text.clone()).collect()
    }

    /// What clang is given. `-save-temps` changes how it splits its work, so only the runs that are
    /// made for that flag add it.
    pub fn to_run(&self) -> Vec<String> {
        self.without(Kind::SaveTemps)
    }

    /// The same, less the flags that switch all warnings off.
    pub fn with_warnings(&self) -> Self {
        Self::of(self.without(Kind::NoWarnings))
    }

    pub fn without_absolute_folders(&self) -> Vec<String> {
        self.without(Kind::AbsoluteFolder)
    }

    fn without(&self, unwanted: Kind) -> Vec<String> {
        let mut kept = Vec::<&Word>::new();
        for word in &self.words {
            if word.kind != unwanted {
                kept.push(word);
            } else if kept.last().is_some_and(|before| before.kind == Kind::SideOfNext) {
                kept.pop();
            }
        }
        kept.into_iter().map(|word| word.text.clone()).collect()
    }

    /// The words under which the same C++ may rightly give other code. Macros and include folders
    /// are left out: if those make two copies of a function differ, we want to find the difference.
    pub fn dialect(&self) -> impl Iterator<Item = &String> {
        self.words.iter().filter(|word| word.is_of_dialect).map(|word| &word.text)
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

    pub fn naming(&self, is_debug_build: bool) -> Naming {
        if self.needs_real_paths || self.has_users_debug && is_debug_build {
            Naming::Real
        } else if self.has_correctable_debug {
            Naming::Placeholders
        } else {
            Naming::Portable
        }
    }
}
