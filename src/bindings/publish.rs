//! Puts the bindings into the output folder, and keeps the package's own copy in step.

use std::fs;
use std::path::PathBuf;

use super::write::{Files, WITHOUT_CODE, tables_file};
use crate::call::Call;
use crate::context::BuiltFor;
use crate::error::{BindingsCause, Error, IoContext, Result};
use crate::formats::digest::Digest;
use crate::formats::target::Target;
use crate::sys::paths;

pub(super) fn archs_file(library: &str) -> String {
    format!("{library}.archs")
}

pub(super) fn generated(call: Call, built_for: BuiltFor, files: Digest) -> Result<PathBuf> {
    let Files { rust, tables } = call.store.read_json(files)?;
    if let Some(copy) = checked_in(call)? {
        let (new, old) = (&rust, &fs::read_to_string(&copy).unwrap_or_default());
        if call.env.switch("HIP_BUILD_UPDATE_BINDINGS")?.unwrap_or(false) {
            if new != old {
                let folder = copy.parent().unwrap_or(&copy);
                fs::create_dir_all(folder)
                    .and_then(|()| fs::write(&copy, new))
                    .cannot("write", &copy)?;
            }
        } else if !code(new).eq(code(old)) {
            call.report.warn(format!(
                "hip-build: {} is out of date: build once with HIP_BUILD_UPDATE_BINDINGS=1",
                call.package.show(&copy)
            ));
        }
    }
    let archs = Vec::from_iter(built_for.targets.iter().map(Target::as_str)).join(", ");
    publish(call, rust.as_bytes(), &archs, &tables.text(&archs, built_for.toolchains))
}

/// Git and editors may change a copy's line endings.
fn code(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().map(str::trim)
}

/// The bindings of a skipped build.
pub(crate) fn without_compiler(call: Call) -> Result<Option<PathBuf>> {
    const NO_COPY: &str = "this build has no compiler, so the bindings are empty: \
        to use them, call `checked_in_bindings` in the build script, and build once with \
        HIP_BUILD_UPDATE_BINDINGS=1 on a machine that has one";
    if !call.request.bindings.wanted {
        return Ok(None);
    }
    let text = match checked_in(call)? {
        Some(copy) if copy.is_file() => paths::read(&copy)?,
        Some(copy) => return Err(Error::of(BindingsCause::NoCheckedInBindings(copy))),
        None => {
            call.report.warn(format!("hip-build: {NO_COPY}"));
            format!("// hip-build: {NO_COPY}.\n").into()
        }
    };
    publish(call, &text, "", WITHOUT_CODE).map(Some)
}

fn checked_in(call: Call) -> Result<Option<PathBuf>> {
    let copy = call.request.bindings.checked_in.as_deref().map(paths::absolute).transpose()?;
    Ok(copy.inspect(|copy| call.watch(copy)))
}

fn publish(call: Call, rust: &[u8], archs: &str, tables: &str) -> Result<PathBuf> {
    let (folder, name) = (&call.package.out_dir, &call.library.name);
    let (archs_file, path) = (archs_file(name), folder.join(format!("{name}.rs")));
    call.store.publish(call.store.put(tables)?, &folder.join(tables_file(&archs_file)))?;
    call.store.publish(call.store.put(archs)?, &folder.join(archs_file))?;
    call.store.publish(call.store.put(rust)?, &path).map(|()| path)
}
