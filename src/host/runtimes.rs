//! Links what host code needs beside HIP: the C++ library, and the runtimes that its flags call for.

use std::fs;
use std::path::{Path, PathBuf};

use super::link_command::{HostLibrary, HostLink};
use super::loader_path;
use super::wrapper::Wrapper;
use crate::cache::{Step, Task};
use crate::cargo::package::check_name;
use crate::cargo::report::Directive;
use crate::context::Context;
use crate::error::{Error, FlagCause, IoContext, Result};
use crate::formats::archive_writer::write_archive;
use crate::formats::digest::Digest;
use crate::settings::request::CppLibrary;
use crate::sys::command::Command;
use crate::sys::{os, paths};

const CPP_LIBRARIES: [&str; 2] = ["stdc++", "c++"];

/// `linker` is one that can join objects.
pub(super) fn directives(
    context: &Context,
    link: &HostLink,
    linker: &Command,
) -> Result<Vec<Directive>> {
    let mut runtimes = Runtimes { context, linker, folders: &link.folders, directives: Vec::new() };
    if !link.required_symbols.is_empty() {
        runtimes.require(&link.required_symbols)?;
    }
    // clang lists a sanitiser's core before the parts that use it. We link them only as needed, and
    // then a linker wants each archive after its users.
    let (whole, others): (Vec<_>, Vec<_>) =
        link.libraries.iter().partition(|it| matches!(it, HostLibrary::File { whole: true, .. }));
    let mut compilers_cpp_library = None;
    for library in whole.into_iter().rev().chain(others) {
        match library {
            HostLibrary::Named { name, is_static } if CPP_LIBRARIES.contains(&&**name) => {
                compilers_cpp_library = Some((name.as_str(), *is_static));
            }
            HostLibrary::Named { name, is_static } => runtimes.named(name, *is_static)?,
            HostLibrary::File { path, whole } => runtimes.file(path, *whole)?,
        }
    }
    if let Some((name, is_static)) = cpp_library(context, compilers_cpp_library) {
        runtimes.named(name, is_static)?;
    }
    Ok(runtimes.directives)
}

/// The C++ library's name, and whether it is static. As in `cc`, the script wins over `CXXSTDLIB`.
fn cpp_library<'a>(
    context: &'a Context,
    compilers: Option<(&'a str, bool)>,
) -> Option<(&'a str, bool)> {
    let from_variable = context.env.for_target("CXXSTDLIB");
    let chosen = match &context.request.host_link.cpp_library {
        CppLibrary::Default => from_variable.or(compilers.map(|(name, _)| name))?,
        CppLibrary::Named(name) => name,
        CppLibrary::None => return None,
    };
    // It may be written as for rustc: `static=stdc++`.
    let (kind, name) = chosen.trim_matches(['"', '\'']).rsplit_once('=').unwrap_or(("", chosen));
    let is_static = kind.starts_with("static")
        || context.request.host_link.static_cpp_library
        || compilers.is_some_and(|(_, is_static)| is_static);
    Some((name.trim_matches(['"', '\'', ' ']), is_static))
}

struct Runtimes<'a> {
    context: &'a Context<'a>,
    linker: &'a Command,
    /// Where the compiler's own link would look.
    folders: &'a [PathBuf],
    directives: Vec<Directive>,
}

impl Runtimes<'_> {
    fn find(&self, file: &str) -> Option<PathBuf> {
        paths::folder_with(file, self.folders).map(|folder| folder.join(file))
    }

    fn named(&mut self, name: &str, is_static: bool) -> Result<()> {
        check_name("the name of a library to link", name)?;
        let shared = self.find(&format!("lib{name}.so")).filter(|_| !is_static);
        match shared.or_else(|| self.find(&format!("lib{name}.a"))) {
            // The system's compiler finds its own C++ library.
            Some(_) if name == "stdc++" && !is_static => {}
            Some(path) => return self.file(&path, false),
            None if is_static => {
                let (name, tried) = (name.to_owned(), self.folders.to_vec());
                return Err(Error::of(FlagCause::NoStaticLibrary { name, tried }));
            }
            // The script may tell Cargo of another folder.
            None => {}
        }
        self.directives.push(Directive::LinkShared(name.to_owned()));
        Ok(())
    }

    fn file(&mut self, path: &Path, whole: bool) -> Result<()> {
        if !path.is_file() {
            return Err(Error::of(FlagCause::NoRuntimeLibrary(path.to_owned())));
        }
        let context = self.context;
        let file = paths::file_name(path);
        let file = file.strip_prefix("lib").unwrap_or(file);
        if let Some(name) = file.strip_suffix(".so") {
            check_name("the name of a library to link", name)?;
            let folder = loader_path::visible(context.call(), &path.with_file_name(""), name)?;
            self.directives
                .extend([Directive::LinkSearch(folder), Directive::LinkShared(name.into())]);
            return Ok(());
        }
        context.watch(path);
        let (name, ours) = self.own_name(file.trim_end_matches(".a"))?;
        if whole {
            context.store.publish(self.as_one_member(path)?, &ours)?;
        } else {
            os::symlink(path, &ours).cannot("create", &ours)?;
        }
        self.directives.push(Directive::LinkAsNeeded(name));
        Ok(())
    }

    /// A name and an unused path for an archive. rustc refuses to be told of one static library
    /// twice, so each call of `compile` needs its own name for it.
    fn own_name(&mut self, name: &str) -> Result<(String, PathBuf)> {
        check_name("the name of a library to link", name)?;
        let folder = self.context.package.work_dir();
        let name = format!("{}-{name}", self.context.library.id);
        let path = folder.join(format!("lib{name}.a"));
        fs::remove_file(&path).ok();
        self.directives.push(Directive::LinkSearch(folder));
        Ok((name, path))
    }

    /// The archive with all its members joined into one. A linker then takes all of it or nothing,
    /// and takes it once. If it were linked whole, two crates with the same flags would collide.
    fn as_one_member(&self, path: &Path) -> Result<Digest> {
        let context = self.context;
        let step = context.step(Task::JoinRuntime, &[&paths::file_name(path)]);
        let step = step.input("the library", context.input(path)?);
        context.store.file(&step, |archive| {
            let scratch = context.store.scratch()?;
            let joined = scratch.join("runtime.o");
            let command = self.linker.clone().args(["-r", "--whole-archive"]);
            let blame = |failure| FlagCause::UnusableRuntimeLibrary { path: path.into(), failure };
            context.run(&step, &command.path(path).arg("-o").path(&joined), blame)?;
            write_archive(archive, &["runtime.o".into()], &|_| fs::read(&joined))
        })
    }

    /// Does what the linker's `-u` does, which a library cannot pass on to its dependents.
    fn require(&mut self, symbols: &[String]) -> Result<()> {
        let step = Step::new(Task::RequireSymbols, &[]).input("a symbol", Digest::of_all(symbols));
        let blob = self.context.store.file(&step, |archive| {
            let object = Wrapper { needs: symbols.to_vec(), ..Wrapper::default() }.write()?;
            write_archive(archive, &["required.o".into()], &|_| Ok(object.clone()))
        })?;
        let (name, path) = self.own_name("required")?;
        self.directives.push(Directive::LinkArchive(name));
        self.context.store.publish(blob, &path)
    }
}
