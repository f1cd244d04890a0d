//! Objects and archives that another build system compiled with `-fgpu-rdc`.

use std::collections::HashSet;
use std::path::Path;

use super::sources::{Origin, Source, existing_file};
use crate::cache::Step;
use crate::cargo::manifest::Library;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::archive::{self, Object};
use crate::formats::digest::Digest;
use crate::formats::elf;
use crate::formats::target::Target;
use crate::link::archives::Member;
use crate::sys::paths;

/// The members with relocatable device code, and the plain ones, in order and without repeats.
pub(super) fn read_all(context: &Context, library: &Library) -> Result<(Vec<Source>, Vec<Member>)> {
    let (mut sources, mut plain) = (Vec::new(), Vec::new());
    let (mut contents, mut names) = (HashSet::new(), HashSet::new());
    for given in &context.request.prebuilt {
        let path = existing_file(context, given, "object or archive")?;
        context.watch(&path);
        archive::for_each(
            &path,
            &context.package.show(&path),
            &mut |Object { name, file, bytes }| {
                context.watch(&paths::absolute(file)?);
                let bitcode = elf::embedded_bitcode(bytes).map_err(|problem| {
                    archive::unreadable(name, problem).help(
                        "give an x86-64 object or static archive, compiled with `-fgpu-rdc -c`",
                    )
                })?;
                let object = context.store.put(bytes)?;
                if !contents.insert(object) {
                    return Ok(());
                }
                let numbered = (2..).map(|number| format!("{name} #{number}"));
                let name = [name.to_owned()]
                    .into_iter()
                    .chain(numbered)
                    .find(|name| names.insert(name.clone()))
                    .unwrap_or_default();
                let stored = bitcode
                    .into_iter()
                    .map(|(target, bytes)| Ok((target, context.store.put(bytes)?)));
                let bitcode = stored.collect::<Result<Vec<_>>>()?;
                let is_plain = bitcode.is_empty();
                let source =
                    Source::new(library, path.clone(), name, Origin::Prebuilt { object, bitcode });
                if is_plain {
                    plain.push(Member::new(&source.shown, &source.id, object))
                } else {
                    sources.push(source)
                }
                Ok(())
            },
        )?;
    }
    Ok((sources, plain))
}

/// The IR of a bitcode file that came from elsewhere.
pub(super) fn disassemble(
    context: &Context,
    step: &Step,
    bitcode: &Path,
    shown: &str,
) -> Result<String> {
    let command = context.toolchain.print_bitcode(bitcode);
    let printed = context.run(
        step,
        &command,
        ErrorKind::Input,
        &format!("cannot read the bitcode in {shown}"),
    );
    let advice = || {
        format!(
            "it is damaged, or a newer compiler made it: compile it with {}",
            context.toolchain.description()
        )
    };
    Ok(printed.map_err(|error| error.help(advice()))?.stdout)
}

/// Gives the blobs that `keep` makes of the IR for `target`.
pub(super) fn device_code(
    context: &Context,
    source: &Source,
    bitcode: &[(Target, Digest)],
    target: &Target,
    keep: impl FnOnce(&str) -> Result<Vec<Digest>>,
) -> Result<Vec<Digest>> {
    let Some(&(_, blob)) = bitcode.iter().find(|(built_for, _)| built_for.fits(target)) else {
        let has: Vec<_> = bitcode.iter().map(|(target, _)| target.as_str()).collect();
        return Err(Error::new(
            ErrorKind::Architecture,
            format!("{} has no code for {target}, only for {}", source.shown, has.join(", ")),
        )
        .help(format!(
            "compile it with --offload-arch={target}, or build for a target that it has"
        )));
    };
    let step =
        context.step(format!("read {} for {target}", source.shown)).input("the object", blob);
    context.store.blobs(&step, || {
        keep(&disassemble(context, &step, &context.store.path(blob), &source.shown)?)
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
