//! The library's sources, each once, with the names that they keep from build to build.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::cargo::manifest::Library;
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::host_symbols;
use crate::formats::target::Target;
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
    pub shown: String,
    /// Unique in a program. It is clang's `-cuid`, which names static variables and kernels.
    pub id: String,
    /// What its host object calls its image.
    pub symbol: String,
    /// The symbol of the object that claims its library's strong definitions.
    pub definitions: String,
    pub rdc: bool,
    pub flags: Vec<String>,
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

    pub fn new(library: &Library, path: PathBuf, shown: String, origin: Origin) -> Self {
        let id = format!("{:016x}", Digest::of_all([&library.id, &shown]).short());
        let symbol = host_symbols::image(library.label(), &shown, &id);
        let definitions = host_symbols::definitions(&library.id);
        Self { path, shown, id, symbol, definitions, rdc: true, flags: Vec::new(), size: 0, origin }
    }
}

pub(super) fn list(context: &Context, library: &Library) -> Result<Vec<Source>> {
    let request = context.request;
    let (mut sources, mut positions) = (Vec::<Source>::new(), HashMap::new());
    for (given, rdc) in &request.sources {
        let path = existing_file(context, given, "source")?;
        let position =
            *positions.entry(path.canonicalize().cannot("read", &path)?).or_insert(sources.len());
        if position == sources.len() {
            let size = path.metadata().cannot("read", &path)?.len();
            let shown = context.package.show(&path);
            sources.push(Source {
                rdc: false,
                size,
                ..Source::new(library, path, shown, Origin::File)
            });
        }
        sources[position].rdc |= *rdc || request.all_rdc || request.device_only;
    }
    for (path, flag) in &request.file_flags {
        let position =
            path.canonicalize().ok().and_then(|path| positions.get(&path)).ok_or_else(|| {
                Error::input(format!(
                    "`file_flag` names {}, which is not one of the sources",
                    path.display()
                ))
                .help("give it the same path as `source` or `rdc_source`")
            })?;
        super::flags::check(flag, "`file_flag`")?;
        sources[*position].flags.push(flag.clone());
    }
    Ok(sources)
}

pub(super) fn existing_file(context: &Context, given: &Path, what: &str) -> Result<PathBuf> {
    let path = if given.as_os_str().is_empty() {
        context.package.root.clone()
    } else {
        paths::absolute(given)?
    };
    if path.is_file() {
        return Ok(path);
    }
    let problem = if path.is_dir() { "is a folder, not a file" } else { "does not exist" };
    Err(Error::input(format!("the {what} {} {problem}", given.display()))
        .detail(format!("looked for {}", path.display()))
        .help(
            "correct the path in the build script; a relative one starts at the package's folder",
        ))
}
