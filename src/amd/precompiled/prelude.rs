//! The headers of HIP with which a source begins. Many sources begin alike, so one precompiled
//! header serves them all. This finds out which one a source can use without any change in meaning.

use std::iter;
use std::path::{Path, PathBuf};

use super::directives::{self, Kind};
use crate::sys::paths;

pub(crate) const RUNTIME_HEADER: &str = "hip/hip_runtime.h";
/// How far we follow a first include that leads to another.
const DEEPEST_INCLUDE: usize = 8;
/// How many sources must use a prelude before it saves more than it costs.
const LEAST_USERS_OF_RUNTIME: usize = 2;
const LEAST_USERS_OF_WRAPPER: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Prelude {
    /// clang's own wrapper header, which comes before every source.
    Wrapper,
    /// The wrapper and `hip_runtime.h`, for a source in which nothing comes before that include.
    Runtime,
}

impl Prelude {
    /// The preludes that save more than they cost, given the best one for each source.
    pub fn worthwhile(best: impl Iterator<Item = Self>) -> Vec<Self> {
        let (runtime, others): (Vec<_>, Vec<_>) = best.partition(|&it| it == Self::Runtime);
        let makes_runtime = runtime.len() >= LEAST_USERS_OF_RUNTIME;
        let left = others.len() + if makes_runtime { 0 } else { runtime.len() };
        let wrapper = (left >= LEAST_USERS_OF_WRAPPER).then_some(Self::Wrapper);
        wrapper.into_iter().chain(makes_runtime.then_some(Self::Runtime)).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Wrapper => "clang's HIP headers",
            Self::Runtime => RUNTIME_HEADER,
        }
    }

    pub fn text(self) -> String {
        match self {
            Self::Wrapper => "\n".to_owned(),
            Self::Runtime => format!("#include <{RUNTIME_HEADER}>\n"),
        }
    }

    /// `folders` are searched for the headers that the source begins with.
    pub fn of(source: &Path, folders: &[PathBuf]) -> Self {
        let is_runtime = |it: FirstInclude| it.name == RUNTIME_HEADER && !it.is_beside;
        if first_includes(source, folders).any(is_runtime) { Self::Runtime } else { Self::Wrapper }
    }
}

/// An `#include` before which its file does nothing, but perhaps guard itself.
pub(crate) struct FirstInclude {
    pub name: String,
    pub is_quoted: bool,
    /// Whether the macro of an include guard is defined before it.
    pub follows_guard: bool,
    /// The header, if it lies beside the including file or in one of the user's folders.
    pub path: Option<PathBuf>,
    pub is_beside: bool,
}

/// The first include of `source`, then that of the header which it names, and so on.
pub(crate) fn first_includes(
    source: &Path,
    folders: &[PathBuf],
) -> impl Iterator<Item = FirstInclude> {
    let read = move |file: &Path| {
        let include = first_include(&paths::text_in(file))?;
        let look_in = |folder: &Path| Some(folder.join(&include.name)).filter(|it| it.is_file());
        let beside = file.parent().filter(|_| include.is_quoted).and_then(look_in);
        let is_beside = beside.is_some();
        let path = beside.or_else(|| folders.iter().find_map(|folder| look_in(folder)));
        Some(FirstInclude { path, is_beside, ..include })
    };
    iter::successors(read(source), move |last| read(last.path.as_ref()?)).take(DEEPEST_INCLUDE)
}

/// Reads only the text, and leaves it to the caller to find the header's path.
fn first_include(text: &str) -> Option<FirstInclude> {
    let mut guard = None;
    for directive in directives::leading(text) {
        match (directive.kind, &directive.words[..]) {
            (Kind::PragmaOnce, _) => {}
            (_, &["ifndef", name]) if guard.is_none() && is_guard(name) => guard = Some(name),
            (_, &["define", name]) if guard == Some(name) => {}
            (Kind::Include(name), _) => {
                return Some(FirstInclude {
                    name: name.text.to_owned(),
                    is_quoted: name.is_quoted,
                    follows_guard: guard.is_some(),
                    path: None,
                    is_beside: false,
                });
            }
            _ => break,
        }
    }
    None
}

/// An include guard that no header of HIP or the system could be testing.
fn is_guard(name: &str) -> bool {
    let reserved =
        ["_", "HIP", "AMD", "ROCM", "HOST_DEFINES"].iter().any(|prefix| name.starts_with(prefix));
    !reserved
        && ["_H", "_HPP", "_CUH"].iter().any(|ending| name.trim_end_matches('_').ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its name, and whether that is in quotes.
    fn first_include(text: &str) -> Option<(String, bool)> {
        super::first_include(text).map(|include| (include.name, include.is_quoted))
    }

    #[test]
    fn only_comments_and_guards_may_precede_the_include() {
        for before in [
            "",
            "\u{feff}// a\r\n",
            "/* a\n*/ ",
            "#pragma once\n",
            "#ifndef BLUR_H\n#define BLUR_H\n",
        ] {
            let text = format!("{before}#  include<hip/hip_runtime.h>\r\n");
            assert_eq!(first_include(&text), Some((RUNTIME_HEADER.into(), false)), "{before}");
        }
        for before in [
            "#define NDEBUG\n",
            "#ifndef NDEBUG\n#define NDEBUG\n",
            "int a;\n",
            "// a \\\n",
            "#if 0\n",
            "/* ",
        ] {
            assert_eq!(
                first_include(&format!("{before}#include <hip/hip_runtime.h>\n")),
                None,
                "{before}"
            );
        }
    }

    #[test]
    fn one_line_of_code_among_any_comments_hides_the_include() {
        let mut random = fastrand::Rng::with_seed(1);
        let harmless = ["", " \t", "// int a;", "/* #define A\n*/", "// /*", "#pragma once"];
        let code = ["#define A", "#undef A", "#if 1", "/**/ int a;", "#pragma pack(1)"];
        for _ in 0..2000 {
            let mut lines: Vec<_> =
                (0..random.usize(..6)).map(|_| random.choice(harmless).unwrap()).collect();
            let has_code = random.bool();
            if has_code {
                lines.insert(random.usize(..=lines.len()), random.choice(code).unwrap());
            }
            lines.push("#include \"a.h\"");
            let text = lines.join(if random.bool() { "\n" } else { "\r\n" });
            assert_eq!(first_include(&text), (!has_code).then_some(("a.h".into(), true)), "{text}");
        }
    }
}
