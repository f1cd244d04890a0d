//! Keeps the host's headers out of a precompiled header if they run code before `main`.
//!
//! C++ initialises a source's global variables in the order of their definitions. clang loses that
//! order for the variables in a precompiled header, so one of them could be read while it is still
//! zero. Its warning about *global constructors* names exactly those variables.
//!
//! That warning costs nothing while the header is made, where any warning rejects it. Only if it
//! could be hidden there do the headers have to be parsed once more.

use super::pch::{HAS_INITIALISER, INITIALISER_WARNING, Wanted};
use super::preprocessed::{Piece, pieces};

use crate::amd::clang::run::Compile;
use crate::cache::Task;
use crate::error::Result;
use crate::sources::search::Search;
use crate::sys::os;

pub(crate) const WARNING_FLAGS: [&str; 2] =
    ["-Wglobal-constructors", "-Wno-error=global-constructors"];

/// A variable that must get the warning. If it does not, something has turned the warning off.
const CONTROL: &str = "int hip_build_function(); int hip_build_variable = hip_build_function();";
/// The name of the file in which that variable seems to be.
const CONTROL_FILE: &str = "hip-build-control";

/// The headers of the C library that HIP code commonly includes. C has no such variables.
const C_HEADERS: &str = "assert.h complex.h ctype.h errno.h float.h inttypes.h limits.h math.h \
    stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h unistd.h";
/// A part of the path of every header of libstdc++ and libc++. Their few global variables do not
/// depend on any other, so the order cannot matter.
const IN_STANDARD_LIBRARY: &str = "/include/c++/";

/// Why the header must not be precompiled, in the cases where making it would give no warning.
/// `preprocessed` is its code, from `-E`.
pub(crate) fn hidden_obstacle(wanted: &Wanted, preprocessed: &str) -> Result<Option<&'static str>> {
    // As in `#pragma clang diagnostic ignored "-Wglobal-constructors"`.
    let silencers = ["\"-Wglobal-constructors\"", "\"-Weverything\""];
    if silencers.iter().any(|name| os::contains(preprocessed, name)) {
        return Ok(Some(HAS_INITIALISER));
    }
    let search = wanted.compile.search;
    if !search.hides_warnings && system_includes(preprocessed).all(|it| is_known(it, search)) {
        return Ok(None);
    }
    let warnings = probe(wanted)?;
    let variables = warnings.lines().filter(|line| line.contains(INITIALISER_WARNING));
    let (control, others): (Vec<_>, Vec<_>) = variables.partition(|it| it.contains(CONTROL_FILE));
    Ok(if control.is_empty() {
        Some("clang does not say whether it initialises variables")
    } else {
        others.iter().any(|line| !line.contains(IN_STANDARD_LIBRARY)).then_some(HAS_INITIALISER)
    })
}

/// clang's warnings about the variables in all headers and in [`CONTROL`]. Empty if clang fails.
fn probe(wanted: &Wanted) -> Result<String> {
    let arguments = &wanted.compile.arguments.with_warnings();
    let command = Compile { arguments, ..*wanted.compile }.command();
    let command = command.args(["-fsyntax-only", "-Wno-everything", "-Wsystem-headers"]);
    let text = format!("{}\n#line 1 \"{CONTROL_FILE}\"\n{CONTROL}\n", wanted.texts[0]);
    let probed = wanted.probe(Task::FindInitialisers, command.args(WARNING_FLAGS), &text)?;
    Ok(probed.map(|(read, _)| read.warnings).unwrap_or_default())
}

/// The files at which other code leads into system headers, where clang gives no warnings.
fn system_includes(preprocessed: &str) -> impl Iterator<Item = &str> {
    let mut was_in_system = false;
    pieces(preprocessed).filter_map(move |Piece { file, is_system, .. }| {
        let is_in_system = is_system && file != "<built-in>";
        (!std::mem::replace(&mut was_in_system, is_in_system) && is_in_system).then_some(file)
    })
}

/// Whether a system header belongs to C, C++ or HIP itself, so that the order cannot matter.
fn is_known(header: &str, search: &Search) -> bool {
    let is_known_name = |name: &str| {
        ["hip/", "__clang_", "cuda_wrappers/"].iter().any(|start| name.starts_with(start))
            || C_HEADERS.split(' ').any(|known| known == name)
    };
    search.is_toolchain_header(header)
        && (header.contains(IN_STANDARD_LIBRARY) || search.names_of(header).any(is_known_name))
}

#[cfg(test)]
mod tests {
    use super::system_includes;

    #[test]
    fn system_header_counts_only_where_other_code_leads_into_it() {
        let preprocessed = r#"# 1 "a.hip"
# 1 "<built-in>" 3
# 1 "/clang/wrapper.h" 1 3
# 1 "/usr/include/inner.h" 1 3
# 3 "/clang/wrapper.h" 2 3
# 3 "a.hip" 2
# 1 "/3/says_so_itself.h" 1
# 2 "/3/says_so_itself.h" 3
"#;
        let found = Vec::from_iter(system_includes(preprocessed));
        assert_eq!(found, ["/clang/wrapper.h", "/3/says_so_itself.h"]);
    }
}
