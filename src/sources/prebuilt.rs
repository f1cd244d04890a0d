//! Objects and archives that another build system compiled with relocatable device code.

use std::collections::HashSet;
use std::path::Path;

use super::source::{Origin, Source, existing_file};
use crate::call::Call;
use crate::error::{CompileCause, Error, Problem, Result};
use crate::formats::archive::{self, Object};
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::sys::paths;

/// All objects and archive members, in order and without repeats.
#[derive(Default)]
pub(crate) struct Prebuilt {
    /// Those with relocatable device code.
    pub sources: Vec<Source>,
    pub plain_objects: Vec<(Source, Digest)>,
    contents: HashSet<Digest>,
    names: HashSet<String>,
}

/// Finds an object's relocatable device code for each target. A plain object has none.
pub(crate) type Finder = fn(&[u8]) -> std::result::Result<Vec<(Target, &[u8])>, Problem>;

pub(crate) fn read_all(call: Call, find: Finder) -> Result<Prebuilt> {
    let mut prebuilt = Prebuilt::default();
    for given in &call.request.sources.prebuilt {
        let path = existing_file(call, given, "object or archive")?;
        call.watch(&path);
        let mut add = |object: Object| prebuilt.add(call, &path, object, find);
        archive::for_each(&path, &call.package.show(&path), &mut add)?;
    }
    Ok(prebuilt)
}

impl Prebuilt {
    fn add(&mut self, call: Call, path: &Path, found: Object, find: Finder) -> Result<()> {
        call.watch(&paths::absolute(found.file)?);
        let bitcode = find(found.bytes).map_err(|problem| {
            let file = found.name.to_owned();
            Error::of(CompileCause::NoPrebuiltObject { file, problem })
        })?;
        let object = call.store.put(found.bytes)?;
        if !self.contents.insert(object) {
            return Ok(());
        }
        let store = |(target, bytes)| Ok((target, call.store.put(bytes)?));
        let bitcode = bitcode.into_iter().map(store).collect::<Result<Vec<_>>>()?;
        let (is_plain, shown) = (bitcode.is_empty(), self.unused_name(found.name));
        let source =
            Source::new(call.library, path.to_owned(), shown, Origin::Prebuilt { object, bitcode });
        if is_plain {
            self.plain_objects.push((source, object));
        } else {
            self.sources.push(source);
        }
        Ok(())
    }

    /// An archive may have several members of one name, and a source's id comes from its name.
    fn unused_name(&mut self, name: &str) -> String {
        let numbered = (2..).map(|number| format!("{name} #{number}"));
        let mut names = [name.to_owned()].into_iter().chain(numbered);
        names.find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }
}

/// The blob among a prebuilt source's `code` that `serves` `target`.
pub(crate) fn code_for(
    source: &Source,
    code: &[(Target, Digest)],
    target: &Target,
    serves: fn(&Target, &Target) -> bool,
) -> Result<Digest> {
    let found = code.iter().find(|(built_for, _)| serves(built_for, target));
    found.map(|&(_, blob)| blob).ok_or_else(|| {
        let has = code.iter().map(|(target, _)| target.to_string()).collect();
        let (file, target) = (source.shown.clone(), target.to_string());
        Error::of(CompileCause::PrebuiltLacksTarget { file, target, has })
    })
}
