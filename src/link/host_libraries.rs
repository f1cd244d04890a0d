//! The link directives: our archives, and the shared libraries that they need.

use std::fs;
use std::path::{Path, PathBuf};

use super::archives::Archives;
use crate::cargo::package::check_name;
use crate::cargo::report::Directive;
use crate::context::Context;
use crate::error::{Error, IoContext, LinkCause, Result};
use crate::settings::env::Env;
use crate::sys::os;
use crate::sys::paths;

/// The dynamic loader searches these by itself.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];

pub(crate) fn tell_cargo(context: &Context, archives: &Archives) -> Result<()> {
    let mut shared = Vec::new();
    for name in &context.request.link_libs {
        shared.push(rocm_library(context, name)?);
    }
    if !archives.for_linker.is_empty() {
        let flags = [
            &context.request.flags,
            &context.request.host_flags,
            &context.env.words("HIP_BUILD_FLAGS")?,
        ];
        let libcxx = flags.into_iter().flatten().any(|flag| flag == "-stdlib=libc++");
        shared.extend(["amdhip64", if libcxx { "c++" } else { "stdc++" }]);
    }
    if shared.is_empty() {
        return Ok(());
    }
    let mut directives = vec![Directive::LinkSearch(context.package.out_dir.clone())];
    directives.push(Directive::LinkSearch(library_dir(context)?));
    for archive in &archives.for_linker {
        let file = paths::file_name(archive);
        directives
            .push(Directive::LinkArchive(file["lib".len()..file.len() - ".a".len()].to_owned()));
    }
    directives.extend(shared.into_iter().map(|name| Directive::LinkShared(name.to_owned())));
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

/// `cargo run` and `cargo test` give the loader only those search paths that lie in the target
/// folder, so ROCm's is named through a link from there.
fn library_dir(context: &Context) -> Result<PathBuf> {
    let folder = context.toolchain.library_dir();
    if SYSTEM_FOLDERS.iter().any(|system| folder == Path::new(system)) {
        return Ok(folder.to_owned());
    }
    let link = context.package.work_dir().join("rocm-lib");
    fs::remove_file(&link).ok();
    os::symlink(folder, &link).cannot("create", &link)?;
    let Some(out_dir) = &context.package.cargo_out_dir else { return Ok(link) };
    match programs_folder(context.env, out_dir) {
        Some(programs) if link.starts_with(&programs) => Ok(link),
        // With `build.build-dir`, OUT_DIR lies elsewhere. Cargo compares only the start of a path.
        Some(programs) => {
            let depth = programs.canonicalize().cannot("read", &programs)?.iter().skip(1).count();
            Ok(programs.join("../".repeat(depth)).join(link.strip_prefix("/").unwrap_or(&link)))
        }
        None => {
            context.report.warn(format!(
                "hip-build: `cargo run` and `cargo test` may not find libamdhip64: if so, add {} to LD_LIBRARY_PATH",
                folder.display()
            ));
            Ok(link)
        }
    }
}

/// The folder in which Cargo puts finished programs, such as `target/debug`. No variable names it,
/// but the loader's path of a build script has the one for the host.
fn programs_folder(env: &Env, out_dir: &Path) -> Option<PathBuf> {
    let profile_dir = out_dir.ancestors().find(|folder| folder.ends_with("build"))?.parent()?;
    let profile = profile_dir.file_name()?;
    let mut loader_path = std::env::split_paths(env.unwatched("LD_LIBRARY_PATH")?);
    let for_host = loader_path.find(|folder| folder.ends_with(profile))?;
    // `--target` adds a level to both folders.
    match env.unwatched("TARGET").filter(|target| profile_dir.with_file_name("").ends_with(target))
    {
        Some(target) if for_host != profile_dir => {
            Some(for_host.with_file_name(target).join(profile))
        }
        _ => Some(for_host),
    }
}
