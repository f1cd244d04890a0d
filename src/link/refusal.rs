//! Turns the planner's refusals into errors, with advice that takes a look at files.

use std::fs;
use std::path::Path;

use crate::cargo::manifest::Library;
use crate::context::Context;
use crate::error::Error;
use crate::formats::symbol_name::demangle;
use crate::plan::Problem;

pub(crate) fn refusal(context: &Context, library: &Library, problem: &Problem) -> Error {
    let symbol = problem.symbol().unwrap_or_default();
    let name = demangle(symbol);
    let error = problem.to_error(library, &name);
    let Problem::Undefined { user, .. } = problem else { return error };

    let libraries = || [library].into_iter().chain(context.received);
    let searched = libraries().filter(|library| !library.units.is_empty()).map(|library| {
        match library.units.len() {
            1 => format!("{} (1 unit)", library.label()),
            count => format!("{} ({count} units)", library.label()),
        }
    });
    let identifier = name
        .split(['(', '<'])
        .next()
        .and_then(|path| path.rsplit([':', ' ']).next())
        .unwrap_or(&name);
    let mentions = |source: &&String| {
        fs::read(source).is_ok_and(|text| String::from_utf8_lossy(&text).contains(identifier))
    };
    let members = user.record.members.iter().filter(mentions);
    let error = error
        .details(members.map(|member| format!("mentioned in {}", within(user.library, member))))
        .detail(format!("searched: {}", searched.collect::<Vec<_>>().join(", ")));
    let ordinary = libraries()
        .find_map(|library| Some((library, library.ordinary_sources.iter().find(mentions)?)));
    if symbol.contains(".static.") {
        error.help("this clang loses a static variable that a kernel uses before host code does: move the host's use above the kernel, or drop `static`")
    } else if let Some((owner, source)) = ordinary {
        error.help(format!(
            "{} compiles {} as an ordinary source; list it in `rdc_sources`",
            owner.label(),
            within(owner, source)
        ))
    } else if let Some(disabled) = libraries().find(|library| library.disabled) {
        error.help(format!(
            "`{}` was built with `enabled(false)`; enable it, or disable this crate too",
            disabled.label()
        ))
    } else if context.request.no_default_device_libs && symbol.starts_with("__oc") {
        error.help("it is in ROCm's device libraries: remove `default_device_libs(false)`, or add the library with `device_lib`")
    } else {
        let error = error.help("add the source that defines it to `rdc_sources`, or depend on a crate that has it and a `links` key");
        let dependent_may_define = context.package.has_links || !user.library.same_script(library);
        if dependent_may_define {
            error.help(format!(
                "if a dependent defines it, call `early_rdc(false)` in `{}`",
                library.label()
            ))
        } else {
            error
        }
    }
}

fn within<'a>(library: &Library, source: &'a str) -> std::path::Display<'a> {
    Path::new(source).strip_prefix(&library.root).unwrap_or(Path::new(source)).display()
}
