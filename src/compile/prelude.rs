//! The headers of HIP with which a source begins. Many sources begin alike, so one precompiled
//! header serves them all. This finds out which one a source can use without any change in meaning.

use std::fs;
use std::path::{Path, PathBuf};

const RUNTIME_HEADER: &str = "hip/hip_runtime.h";
/// How far we follow a first include that leads to another.
const DEEPEST_INCLUDE: usize = 8;
/// How many sources must use a prelude before it saves more than it costs.
const LEAST_USERS_OF_RUNTIME: usize = 2;
const LEAST_USERS_OF_WRAPPER: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Prelude {
    /// clang's own wrapper header, which comes before every source.
    Wrapper,
    /// That and `hip_runtime.h`, for a source in which nothing comes before that include.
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
        let mut file = source.to_owned();
        for _ in 0..DEEPEST_INCLUDE {
            let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
            let Some((name, quoted)) = first_include(&text) else { break };
            let beside = file
                .parent()
                .filter(|_| quoted)
                .map(|folder| folder.join(name))
                .filter(|path| path.is_file());
            if name == RUNTIME_HEADER && beside.is_none() {
                return Self::Runtime;
            }
            let Some(next) = beside.or_else(|| {
                folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
            }) else {
                break;
            };
            file = next;
        }
        Self::Wrapper
    }
}

/// The header that `text` includes before it does anything else, and whether its name is in quotes.
fn first_include(text: &str) -> Option<(&str, bool)> {
    let (mut rest, mut guard) = (text.trim_start_matches('\u{feff}'), None);
    loop {
        rest = rest.trim_start();
        if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/")?.1;
            continue;
        }
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if line.trim_end().ends_with('\\') {
            return None;
        }
        rest = after;
        if line.starts_with("//") {
            continue;
        }
        let directive = line.strip_prefix('#')?.trim();
        match directive.split_whitespace().collect::<Vec<_>>()[..] {
            ["pragma", "once"] => {}
            ["ifndef", name] if guard.is_none() && is_guard(name) => guard = Some(name),
            ["define", name] if guard == Some(name) => {}
            _ => {
                let target = directive.strip_prefix("include")?.trim_start();
                let quoted = target.starts_with('"');
                let name = target.strip_prefix(['"', '<'])?.split(['"', '>']).next()?;
                return Some((name, quoted));
            }
        }
    }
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
            assert_eq!(first_include(&text), Some((RUNTIME_HEADER, false)), "{before}");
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
            assert_eq!(first_include(&text), (!has_code).then_some(("a.h", true)), "{text}");
        }
    }
}
