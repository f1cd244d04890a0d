//! The library's sources, each once, with the names that they keep from build to build.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::call::Call;
use crate::cargo::manifest::Identity;
use crate::error::{CompileCause, Error, IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::host_symbols;
use crate::formats::target::Target;
use crate::runner::Runner;
use crate::settings::language::Language;
use crate::settings::options::FileFlag;
use crate::settings::request::SourceFile;
use crate::sys::paths;

/// The side of the passes that make host code.
pub(crate) const HOST: &str = "host";

#[derive(Clone)]
pub(crate) enum Origin {
    File,
    /// A generated file that includes these sources.
    Unity {
        members: Vec<Source>,
        text: Digest,
    },
    /// Another source as a pass for bindings sees it. `text` stands for all in `file` that matters.
    Described {
        text: Digest,
        file: Option<PathBuf>,
        /// A file whose text the compiler reads in place of the source's own.
        stand_in: Option<PathBuf>,
    },
    /// An object from another build system, with its device code for each target.
    Prebuilt {
        object: Digest,
        bitcode: Vec<(Target, Digest)>,
    },
}

#[derive(Clone)]
pub(crate) struct Source {
    pub path: PathBuf,
    /// What messages call it. It is the same in every checkout.
    pub shown: String,
    /// Unique in a program. The compiler makes the names of static variables and kernels from it.
    pub id: String,
    /// What its host object calls its image.
    pub symbol: String,
    /// The symbol of the object that claims its library's strong definitions.
    pub definitions: String,
    pub relocatable: bool,
    pub flags: Vec<String>,
    /// In bytes. Large sources start first.
    pub size: u64,
    pub origin: Origin,
}

impl Source {
    /// Whether the compiler is given the user's own file, and not a generated one that includes it.
    pub fn is_users_file(&self) -> bool {
        match &self.origin {
            Origin::File => true,
            Origin::Described { file, .. } => file.as_ref() == Some(&self.path),
            Origin::Unity { .. } | Origin::Prebuilt { .. } => false,
        }
    }

    pub fn is_prebuilt(&self) -> bool {
        matches!(self.origin, Origin::Prebuilt { .. })
    }

    /// A hash of its text, and the user's file that holds that, if one does.
    pub fn text(&self, runner: &Runner) -> Result<(Digest, Option<PathBuf>)> {
        Ok(match &self.origin {
            Origin::Unity { text, .. } => (*text, None),
            Origin::Described { text, file, .. } => (*text, file.clone()),
            _ => (runner.input(&self.path)?, Some(self.path.clone())),
        })
    }

    /// The sources that it includes, if it is a unity file.
    pub fn members(&self) -> &[Source] {
        match &self.origin {
            Origin::Unity { members, .. } => members,
            _ => &[],
        }
    }

    /// The user's file at `given`, as a relocatable source. `suffix` follows its name in messages.
    pub fn of_file(call: Call, given: &Path, suffix: &str) -> Result<Self> {
        let path = existing_file(call, given, "source")?;
        let size = path.metadata().cannot("read", &path)?.len();
        let shown = call.package.show(&path) + suffix;
        Ok(Self { size, ..Self::new(call.library, path, shown, Origin::File) })
    }

    /// Tells a file that is listed twice, in whatever way, from two files.
    pub fn real_path(&self) -> Result<PathBuf> {
        self.path.canonicalize().cannot("read", &self.path)
    }

    pub fn new(library: &Identity, path: PathBuf, shown: String, origin: Origin) -> Self {
        let id = format!("{:016x}", Digest::of_all([&library.id, &shown]).short());
        let symbol = host_symbols::image(library.package_or_name(), &shown, &id);
        let definitions = host_symbols::definitions(&library.id);
        Self {
            path,
            shown,
            id,
            symbol,
            definitions,
            relocatable: true,
            flags: Vec::new(),
            size: 0,
            origin,
        }
    }
}

/// Turns the flags that a method gave to one source into a vendor's arguments. It is also told
/// the method's name, for errors.
pub(crate) type Wording<'a> = &'a dyn Fn(&[String], &str) -> Result<Vec<String>>;

pub(crate) fn list(call: Call, word: Wording) -> Result<Vec<Source>> {
    let request = call.request;
    let (mut sources, mut positions) = (Vec::<Source>::new(), HashMap::new());
    let mut files = request.sources.files.clone();
    for folder in &request.sources.folders {
        files.extend(
            in_folder(call, folder)?.into_iter().map(|path| SourceFile { path, rdc: false }),
        );
    }
    for file in &files {
        let source = Source::of_file(call, &file.path, "")?;
        let position = *positions.entry(source.real_path()?).or_insert(sources.len());
        if position == sources.len() {
            if Language::of(&source.path) == Some(Language::C) {
                call.report.warn(format!(
                    "hip-build: {} is compiled as HIP, which is C++, so its names are mangled. \
                     To compile it as C, use `host_source`",
                    source.shown
                ));
            }
            sources.push(Source { relocatable: false, ..source });
        }
        sources[position].relocatable |= request.is_relocatable(file);
    }
    for FileFlag { source, flag } in &request.flags.by_file {
        let position = source.canonicalize().ok().and_then(|path| positions.get(&path));
        match position {
            Some(&position) => sources[position].flags.push(flag.clone()),
            None if request.sources.is_host(source) => {}
            None => return Err(Error::of(CompileCause::FlagForNoSource(source.clone()))),
        }
    }
    for source in sources.iter_mut().filter(|source| !source.flags.is_empty()) {
        source.flags = word(&source.flags, "`file_flag`")?;
    }
    Ok(sources)
}

/// The HIP files that lie directly in a folder, by name. Cargo watches the folder for new ones.
fn in_folder(call: Call, given: &Path) -> Result<Vec<PathBuf>> {
    const ENDINGS: [&str; 3] = [".hip", ".cu", ".hip.cpp"];
    let folder = paths::absolute(&call.package.root.join(given))?;
    call.watch(&folder);
    let mut files = paths::entries(&folder);
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        // Editors leave hidden files with the same ending.
        !name.starts_with('.') && ENDINGS.iter().any(|it| name.ends_with(it)) && file.is_file()
    });
    if files.is_empty() {
        return Err(Error::of(CompileCause::NoSourceInFolder(folder)));
    }
    Ok(files)
}

pub(crate) fn existing_file(call: Call, given: &Path, what: &'static str) -> Result<PathBuf> {
    let path = paths::absolute(&call.package.root.join(given))?;
    if path.is_file() {
        return Ok(path);
    }
    let (given, is_folder) = (given.to_owned(), path.is_dir());
    Err(Error::of(CompileCause::NoSuchFile { what, given, absolute: path, is_folder }))
}
