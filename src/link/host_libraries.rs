//! The link directives: our archives, and the shared libraries that they need.

use super::archives::Archives;
use super::{loader_path, runtimes};
use crate::cargo::package::check_name;
use crate::cargo::report::Directive;
use crate::context::Context;
use crate::error::{Error, LinkCause, Result};
use crate::sys::paths;

/// The library that loads GPU code and launches kernels.
const HIP_RUNTIME: &str = "amdhip64";

pub(crate) fn tell_cargo(context: &Context, archives: &Archives) -> Result<()> {
    let mut shared = Vec::new();
    for name in &context.request.link_libs {
        shared.push(rocm_library(context, name)?);
    }
    if !archives.for_linker.is_empty() {
        shared.push(HIP_RUNTIME);
    }
    if shared.is_empty() {
        return Ok(());
    }
    let mut directives = vec![Directive::LinkSearch(context.package.out_dir.clone())];
    let rocm = loader_path::visible(context, context.toolchain.library_dir(), HIP_RUNTIME)?;
    directives.push(Directive::LinkSearch(rocm));
    for archive in &archives.for_linker {
        let file = paths::file_name(archive);
        directives
            .push(Directive::LinkArchive(file["lib".len()..file.len() - ".a".len()].to_owned()));
    }
    directives.extend(shared.into_iter().map(|name| Directive::LinkShared(name.to_owned())));
    if !archives.for_linker.is_empty() {
        directives.extend(runtimes::directives(context)?);
    }
    directives.into_iter().for_each(|directive| context.report.add(directive));
    Ok(())
}

fn rocm_library<'a>(context: &Context, name: &'a str) -> Result<&'a str> {
    check_name("the name of a library to link", name)?;
    let file = context.toolchain.library_dir().join(format!("lib{name}.so"));
    if file.exists() {
        return Ok(name);
    }
    Err(Error::of(LinkCause::NoRocmLibrary { name: name.to_owned(), file }))
}
