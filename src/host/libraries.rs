//! The link directives: our archives, and the shared libraries that they need.

use super::archives::Archives;
use super::link_command::HostLink;
use super::loader_path;
use super::runtimes;
use crate::cargo::package::check_name;
use crate::cargo::report::Directive;
use crate::context::Context;
use crate::error::{Error, LinkCause, Result};
use crate::sys::command::Command;
use crate::sys::paths;

/// What a vendor's host objects need in the program.
pub(crate) struct Runtime {
    /// The library that loads GPU code and launches kernels, unless that is a static one in `link`.
    pub shared: Option<&'static str>,
    /// What the vendor's compiler would add to its own link.
    pub link: HostLink,
    /// A linker that can join objects.
    pub linker: Command,
}

/// `runtime` is asked for only if there are archives.
pub(crate) fn tell_cargo(
    context: &Context,
    archives: &Archives,
    runtime: impl FnOnce() -> Result<Runtime>,
) -> Result<()> {
    let mut shared = Vec::new();
    for name in &context.request.host_link.link_libs {
        shared.push(toolchain_library(context, name)?);
    }
    let runtime = (!archives.for_linker.is_empty()).then(runtime).transpose()?;
    shared.extend(runtime.as_ref().and_then(|runtime| runtime.shared));
    if shared.is_empty() && runtime.is_none() {
        return Ok(());
    }
    let mut directives = vec![Directive::LinkSearch(context.package.out_dir.clone())];
    if let Some(name) = shared.last() {
        let folder = loader_path::visible(context.call(), &context.tools.library_dir, name)?;
        directives.push(Directive::LinkSearch(folder));
    }
    for archive in &archives.for_linker {
        let file = paths::file_name(archive);
        directives
            .push(Directive::LinkArchive(file["lib".len()..file.len() - ".a".len()].to_owned()));
    }
    directives.extend(shared.into_iter().map(|name| Directive::LinkShared(name.to_owned())));
    if let Some(Runtime { link, linker, .. }) = runtime {
        directives.extend(runtimes::directives(context, &link, &linker)?);
    }
    directives.into_iter().for_each(|directive| context.report.add(directive));
    Ok(())
}

fn toolchain_library<'a>(context: &Context, name: &'a str) -> Result<&'a str> {
    check_name("the name of a library to link", name)?;
    let file = context.tools.library_dir.join(format!("lib{name}.so"));
    if file.exists() {
        return Ok(name);
    }
    Err(Error::of(LinkCause::NoToolchainLibrary { name: name.to_owned(), file }))
}
