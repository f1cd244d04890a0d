//! Objects and archives that another build system compiled with `-fgpu-rdc`.

use std::collections::HashSet;
use std::path::Path;

use super::sources::{Origin, Source, existing_file};
use crate::context::Context;
use crate::error::{CompileCause, Error, Result};
use crate::formats::archive::{self, Object};
use crate::formats::digest::Digest;
use crate::formats::elf;
use crate::formats::target::Target;
use crate::sys::paths;

/// All objects and archive members, in order and without repeats.
#[derive(Default)]
pub(super) struct Prebuilt {
    /// Those with relocatable device code.
    pub sources: Vec<Source>,
    pub plain_objects: Vec<PlainObject>,
    contents: HashSet<Digest>,
    names: HashSet<String>,
}

/// An object without relocatable device code, which is linked as it is.
#[derive(Clone)]
pub(super) struct PlainObject {
    pub id: String,
    pub shown: String,
    pub blob: Digest,
}

pub(super) fn read_all(context: &Context) -> Result<Prebuilt> {
    let mut prebuilt = Prebuilt::default();
    for given in &context.request.prebuilt {
        let path = existing_file(context, given, "object or archive")?;
        context.watch(&path);
        let mut add = |object: Object| prebuilt.add(context, &path, object);
        archive::for_each(&path, &context.package.show(&path), &mut add)?;
    }
    Ok(prebuilt)
}

impl Prebuilt {
    fn add(&mut self, context: &Context, path: &Path, found: Object) -> Result<()> {
        context.watch(&paths::absolute(found.file)?);
        let bitcode = elf::embedded_bitcode(found.bytes).map_err(|problem| {
            let file = found.name.to_owned();
            Error::of(CompileCause::NoPrebuiltObject { file, problem })
        })?;
        let object = context.store.put(found.bytes)?;
        if !self.contents.insert(object) {
            return Ok(());
        }
        let store = |(target, bytes)| Ok((target, context.store.put(bytes)?));
        let bitcode = bitcode.into_iter().map(store).collect::<Result<Vec<_>>>()?;
        let (is_plain, shown) = (bitcode.is_empty(), self.unused_name(found.name));
        let source = Source::new(
            context.library,
            path.to_owned(),
            shown,
            Origin::Prebuilt { object, bitcode },
        );
        if is_plain {
            self.plain_objects.push(PlainObject {
                id: source.id,
                shown: source.shown,
                blob: object,
            });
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

/// Gives the blobs that `keep` makes of the bitcode for `target`.
pub(super) fn device_code(
    context: &Context,
    source: &Source,
    bitcode: &[(Target, Digest)],
    target: &Target,
    keep: impl FnOnce(&Path) -> Result<Vec<Digest>>,
) -> Result<Vec<Digest>> {
    let Some(&(_, blob)) = bitcode.iter().find(|(built_for, _)| built_for.fits(target)) else {
        return Err(Error::of(CompileCause::PrebuiltLacksTarget {
            file: source.shown.clone(),
            target: target.to_string(),
            has: bitcode.iter().map(|(target, _)| target.to_string()).collect(),
        }));
    };
    let step =
        context.step(format!("read {} for {target}", source.shown)).input("the object", blob);
    context.store.blobs(&step, || {
        let file = context.store.path(blob);
        context.explain(|| format!("{} in its object: {}", step.label(), context.store.why(&step)));
        keep(&file)
    })
}

/// Gives the blobs that `keep` makes of the object.
pub(super) fn host_object(
    context: &Context,
    source: &Source,
    object: Digest,
    keep: impl FnOnce(&Path) -> Result<Vec<Digest>>,
) -> Result<Vec<Digest>> {
    let step = context
        .step(format!("read {} for host", source.shown))
        .input("the object", object)
        .input("its name", Digest::of(&source.symbol));
    context.store.blobs(&step, || keep(&context.store.path(object)))
}
