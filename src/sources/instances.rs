//! The instances of templates that the build script asks for. A source that is to have some is
//! compiled through a generated file, which includes it and then takes their addresses.

use std::fmt::Write;

use super::source::Source;
use super::unity;
use crate::error::{BindingsCause, Error, Result};
use crate::formats::digest::Digest;
use crate::runner::Runner;
use crate::settings::bindings::check_cpp_name;
use crate::settings::request::Request;
use crate::sys::paths;

/// Gives the library's own sources their instances. The script may name a module's source too.
pub(crate) fn add_to_all(
    runner: &Runner,
    request: &Request,
    sources: Vec<Source>,
) -> Result<Vec<Source>> {
    let in_modules = request.modules.iter().flat_map(|module| {
        module.sources.iter().chain(module.arch_sources.iter().map(|it| &it.value))
    });
    let all: Vec<_> = sources.iter().map(|source| &source.path).chain(in_modules).collect();
    for (path, name) in &request.bindings.instances {
        check_cpp_name("instantiate", name)?;
        if !all.iter().any(|source| paths::is_same(source, path)) {
            return Err(Error::of(BindingsCause::InstanceForNoSource(path.clone())));
        }
    }
    sources.into_iter().map(|source| add(runner, request, source)).collect()
}

/// The C++ that goes after the source.
pub(crate) fn epilogue(request: &Request, source: &Source) -> String {
    let instances = request.bindings.instances.iter();
    let mut text = String::new();
    for (_, name) in instances.filter(|(path, _)| paths::is_same(path, &source.path)) {
        // The sources of a unity build are one text, so each function needs a name of its own.
        let number = Digest::of_all([&source.id, &text]).short();
        _ = writeln!(
            text,
            "\n#line 1 \"instantiate({name})\"\n__attribute__((used)) static const void* \
             hip_build_instance_{number:x}() {{ return (const void*)&{name}; }}"
        );
    }
    text
}

/// Gives the source back as it is, unless it is to have instances.
pub(super) fn add(runner: &Runner, request: &Request, source: Source) -> Result<Source> {
    let epilogue = epilogue(request, &source);
    if epilogue.is_empty() {
        return Ok(source);
    }
    let text = unity::include_line(&source)? + &epilogue;
    let name = format!("{}-{}", source.id, paths::file_name(&source.path));
    let (path, origin) = unity::generate(runner, &name, &text, vec![source.clone()])?;
    Ok(Source { path, origin, ..source })
}
