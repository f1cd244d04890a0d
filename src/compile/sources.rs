//! The library's sources, each once, with the names that they keep from build to build.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::cargo::manifest::Identity;
use crate::context::Context;
use crate::error::{CompileCause, Error, IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::host_symbols;
use crate::formats::target::Target;
use crate::settings::request::FileFlag;
use crate::sys::paths;

#[derive(Clone)]
pub(super) enum Origin {
    File,
    /// A generated file that includes these sources.
    Unity {
        members: Vec<Source>,
        text: Digest,
    },
    /// An object from another build system, with its bitcode for each target.
    Prebuilt {
        object: Digest,
        bitcode: Vec<(Target, Digest)>,
    },
}

#[derive(Clone)]
pub(super) struct Source {
    pub path: PathBuf,
    /// What messages call it. It is the same in every checkout.
    pub shown: String,
    /// Unique in a program. It is clang's `-cuid`, which names static variables and kernels.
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
    /// The sources that it includes, if it is a unity file.
    pub fn members(&self) -> &[Source] {
        match &self.origin {
            Origin::Unity { members, .. } => members,
            _ => &[],
        }
    }

    pub fn new(library: &Identity, path: PathBuf, shown: String, origin: Origin) -> Self {
        let id = format!("{:016x}", Digest::of_all([&library.id, &shown]).short());
        let symbol = host_symbols::image(library.label(), &shown, &id);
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

pub(super) fn list(context: &Context) -> Result<Vec<Source>> {
    let request = context.request;
    let (mut sources, mut positions) = (Vec::<Source>::new(), HashMap::new());
    for file in &request.sources {
        let path = existing_file(context, &file.path, "source")?;
        let position =
            *positions.entry(path.canonicalize().cannot("read", &path)?).or_insert(sources.len());
        if position == sources.len() {
            let size = path.metadata().cannot("read", &path)?.len();
            let shown = context.package.show(&path);
            sources.push(Source {
                relocatable: false,
                size,
                ..Source::new(context.library, path, shown, Origin::File)
            });
        }
        sources[position].relocatable |= request.is_relocatable(file);
    }
    for FileFlag { source, flag } in &request.file_flags {
        let position = source.canonicalize().ok().and_then(|path| positions.get(&path));
        let position =
            position.ok_or_else(|| Error::of(CompileCause::FlagForNoSource(source.clone())))?;
        super::flags::check(flag, "`file_flag`")?;
        sources[*position].flags.push(flag.clone());
    }
    Ok(sources)
}

pub(super) fn existing_file(
    context: &Context,
    given: &Path,
    what: &'static str,
) -> Result<PathBuf> {
    let path = if given.as_os_str().is_empty() {
        context.package.root.clone()
    } else {
        paths::absolute(given)?
    };
    if path.is_file() {
        return Ok(path);
    }
    let (given, is_folder) = (given.to_owned(), path.is_dir());
    Err(Error::of(CompileCause::NoSuchFile { what, given, absolute: path, is_folder }))
}
